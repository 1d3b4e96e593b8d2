"""Run a command as a weaker kernel would: `weaker_kernel.py landlock|none COMMAND...`.

Docker's default filter refuses `unshare` in the same way.
"""

import errno
import os
import sys

from seccompy import Action, Filter

tier, *command = sys.argv[1:]
calls = Filter(default=Action.ALLOW)
calls.errno("unshare", errno.EPERM)
calls.errno("pidfd_getfd", errno.EPERM)
if tier == "none":
    calls.errno("landlock_create_ruleset", errno.ENOSYS)
calls.load()
os.execvp(command[0], command)

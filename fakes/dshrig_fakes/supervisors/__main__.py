"""`python -m dshrig_fakes.supervisors KIND STATE_DIR [GRACE_MS COMMAND...]`. With no command it reclaims."""

import os
import sys
from pathlib import Path

from dshrig_fakes.supervisors.faults import SUPERVISORS

kind, state_dir, *rest = sys.argv[1:]
supervisor = SUPERVISORS[kind](Path(state_dir))
if rest:
    # A thread may still be reading stdin.
    os._exit(supervisor.supervise(rest[1:], int(rest[0])))
supervisor.reclaim()

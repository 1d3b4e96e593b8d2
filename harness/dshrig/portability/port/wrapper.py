"""What the wrapper in a port's folder runs."""

from pathlib import Path

from dshrig.base.progress import Progress
from dshrig.portability.port.launch import launch
from dshrig.portability.port.plan import read_plan
from dshrig.portability.standalone import cached_standalone
from dshrig.reference.adapter.command import say
from dshrig.reference.adapter.served_plugin import ServedPlugin

WRAPPER_FILE = "serve.py"
WRAPPER = '''"""Serve the plugin that port.json names. A package is built without this file."""

from pathlib import Path

from dshrig.portability.port.wrapper import serve_port

serve_port(Path(__file__).parent)
'''


def port_standalone(folder: Path, progress: Progress) -> tuple[Path, ServedPlugin]:
    plan = read_plan(folder)
    return cached_standalone(plan.plugin, plan.host, plan.settings(), progress)


def serve_port(folder: Path) -> None:
    launch(lambda: port_standalone(folder, say))

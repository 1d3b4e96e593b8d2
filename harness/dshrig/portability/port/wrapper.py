"""What the wrapper in a port's folder runs."""

from pathlib import Path

from dshrig.base.progress import Progress
from dshrig.portability.kit import cached_kit
from dshrig.portability.port.launch import launch
from dshrig.portability.port.plan import read_plan
from dshrig.reference.adapter.command import say
from dshrig.reference.adapter.kit_file import Kit

WRAPPER_FILE = "serve.py"
WRAPPER = '''"""Serve the plugin that port.json names. A package is built without this file."""

from pathlib import Path

from dshrig.portability.port.wrapper import serve_port

serve_port(Path(__file__).parent)
'''


def port_kit(folder: Path, progress: Progress) -> tuple[Path, Kit]:
    plan = read_plan(folder)
    return cached_kit(plan.plugin, plan.host, plan.settings(), progress)


def serve_port(folder: Path) -> None:
    launch(lambda: port_kit(folder, say))

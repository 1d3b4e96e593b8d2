"""Windows paths as a WSL distribution names them."""

from dshrig.reference.wsl.paths.roots import UntranslatablePath, translate_path
from dshrig.reference.wsl.paths.script import MAX_CHARACTERS, MAX_NESTED_SHELLS, translate_command

__all__ = ["MAX_CHARACTERS", "MAX_NESTED_SHELLS", "UntranslatablePath", "translate_command", "translate_path"]

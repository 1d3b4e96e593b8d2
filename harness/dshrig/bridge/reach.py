"""What a host may use while it runs a project's tests."""

import fnmatch
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import dshrig_fakes
import dshrig_fixtures
from dshrig.plugins.secrets import SECRET_FILES
from dshrig.plugins.user_profile import dsh_home
from dshrig.trial.confinement import Reach

# Deep enough for a package in a monorepo.
_SEARCHED_LEVELS = 4


def reach_of_tests(projects: Iterable[Path], temp: Path) -> Reach:
    """The project less its secrets, the tests' temp folders, and the Python that they may have it start."""
    folders = [folder for folder in projects if not Path.home().is_relative_to(folder)]
    shipped = (Path(package.__path__[0]) for package in (dshrig_fakes, dshrig_fixtures))
    return Reach(
        readable=(*folders, *shipped, Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable)),
        writable=(temp,),
        hidden=(dsh_home(), *(secret for folder in folders for secret in _secrets_in(folder))),
    )


def _secrets_in(project: Path) -> Iterator[Path]:
    for at, folders, files in os.walk(project):
        secrets = {name for pattern in SECRET_FILES for name in fnmatch.filter(folders + files, pattern)}
        yield from (Path(at, name) for name in secrets)
        is_last = "pyvenv.cfg" in files or len(Path(at).parts) - len(project.parts) >= _SEARCHED_LEVELS
        folders[:] = [] if is_last else set(folders) - secrets - {"node_modules"}

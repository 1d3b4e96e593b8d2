"""`dshrig bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.base.errors import InputError
from dshrig.cli import options
from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging
from dshrig.cli.outputs import Outputs


@grouped
def bisect(
    good: Annotated[
        str, typer.Option("--good", metavar="HOST", help="Where it works. With --repo, a commit.")
    ],
    bad: Annotated[str, typer.Option("--bad", metavar="HOST", help="Where it fails. With --repo, a commit.")],
    plugin: Annotated[
        str | None, typer.Argument(metavar="PLUGIN", help=options.PLUGIN_FORMS, show_default=False)
    ] = None,
    requirement: Annotated[
        str | None, typer.Option("--requirement", metavar="ID", help="Follow a requirement of replay.")
    ] = None,
    test: Annotated[
        str | None, typer.Option("--test", metavar="PYTEST_NODE", help="Follow a test that uses dsh_host.")
    ] = None,
    finding: Annotated[
        str | None,
        typer.Option(
            "--finding", metavar="NUMBER_OR_TEXT", help="Which failure to follow. Default: the first."
        ),
    ] = None,
    repo: Annotated[
        Path | None, typer.Option("--repo", metavar="DIR", help="Search the commits of this DSH checkout.")
    ] = None,
    build: Annotated[
        str | None, typer.Option("--build", metavar="CMD", help="The shell command that builds a commit.")
    ] = None,
    first_parent: Annotated[
        bool, typer.Option("--first-parent", help="Stop at a merge, without searching its branch.")
    ] = False,
    json_file: options.JsonFile = None,
    *,
    judging: Judging,
) -> None:
    """Find the first release or commit of DSH that breaks a plugin, a requirement or a test."""
    outputs = Outputs(json_file)
    outputs.claim([judging.config_file, plugin, test and test.partition("::")[0]])
    if sum(one is not None for one in (plugin, requirement, test)) != 1:
        raise InputError("Name one thing to follow: a plugin, --requirement ID or --test PYTEST_NODE.")
    if (repo is not None or build is not None or first_parent) and not (repo and build and build.strip()):
        raise InputError("A search of commits takes both --repo DIR and --build CMD.")
    if plugin is None and judging != Judging():
        raise InputError("--config, --timeout, --allow-scripts, --rerun and --no-* apply only to a plugin.")

    from dshrig.bisect.check import Check
    from dshrig.bisect.commits import Commits
    from dshrig.bisect.plugin_check import PluginCheck
    from dshrig.bisect.pytest_check import PytestCheck
    from dshrig.bisect.releases import Releases
    from dshrig.bisect.requirement_check import RequirementCheck
    from dshrig.bisect.run import run_bisect
    from dshrig.bisect.terminal import show_bisection
    from dshrig.cli.display import progress_display

    with progress_display() as progress:
        check: Check
        if plugin is not None:
            check = PluginCheck(judging.request([plugin], None, outputs), progress)
        else:
            check = PytestCheck(test) if test is not None else RequirementCheck(requirement or "")
        history = (
            Commits(repo, build, good, bad, progress) if repo and build else Releases(good, bad, progress)
        )
        found = run_bisect(history, check, progress, finding=finding, first_parent=first_parent)
    outputs.deliver(found, show_bisection)

"""`dshrig bisect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from dshrig.base.errors import InputError
from dshrig.cli import options
from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging
from dshrig.cli.outputs import Outputs

_NAME_ONE = "Name one thing to follow: a plugin, --profile NAME, --requirement ID or --test PYTEST_NODE."


@dataclass(frozen=True)
class _Judging(Judging):
    # Here `--build` is the command that builds DSH.
    build: Annotated[
        bool, typer.Option("--build-plugins", help="Build the plugins that need it, as `gate --build` does.")
    ] = False


@grouped
def bisect(
    good: Annotated[
        str, typer.Option("--good", metavar="HOST", help="Where it works. With --repo, a commit.")
    ],
    bad: Annotated[str, typer.Option("--bad", metavar="HOST", help="Where it fails. With --repo, a commit.")],
    plugin: Annotated[
        str | None, typer.Argument(metavar="PLUGIN", help=options.PLUGIN_FORMS, show_default=False)
    ] = None,
    profile: options.Profile = None,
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
    command: Annotated[
        str | None, typer.Option("--build", metavar="CMD", help="The shell command that builds a commit.")
    ] = None,
    first_parent: Annotated[
        bool, typer.Option("--first-parent", help="Stop at a merge, without searching its branch.")
    ] = False,
    json_file: options.JsonFile = None,
    *,
    judging: _Judging,
) -> None:
    """Find the first release or commit of DSH that breaks a plugin, a profile, a requirement or a test."""
    outputs = Outputs(json_file)
    outputs.claim([judging.config_file, plugin, test and test.partition("::")[0]])
    is_gate = plugin is not None or profile is not None
    if sum([is_gate, requirement is not None, test is not None]) > 1:
        raise InputError(_NAME_ONE)
    if (repo is not None or command is not None or first_parent) and not (
        repo and command and command.strip()
    ):
        hint = "" if repo or first_parent else " To build a plugin, give --build-plugins."
        raise InputError(f"A search of commits takes both --repo DIR and --build CMD.{hint}")
    request = None
    if requirement is None and test is None:
        request = judging.request(None if plugin is None else [plugin], profile, outputs)
        if not is_gate and request.profile is None:
            raise InputError(_NAME_ONE)
    elif judging != _Judging():
        raise InputError(
            "--config, --timeout, --allow-scripts, --build-plugins, --rerun and --no-* "
            "apply only to a plugin or a profile."
        )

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
        if request:
            check = PluginCheck(request, progress)
        else:
            check = PytestCheck(test) if test is not None else RequirementCheck(requirement or "")
        history = (
            Commits(repo, command, good, bad, progress) if repo and command else Releases(good, bad, progress)
        )
        found = run_bisect(history, check, progress, finding=finding, first_parent=first_parent)
    outputs.deliver(found, show_bisection)

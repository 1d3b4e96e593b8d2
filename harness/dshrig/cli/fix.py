"""`dshrig fix`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging, between
from dshrig.cli.outputs import Outputs


@grouped
def fix(
    plugin: Annotated[str, typer.Argument(metavar="PLUGIN", help="The folder of a plugin's source.")] = ".",
    baseline: Annotated[
        str | None, typer.Option("--from", metavar="HOST", help="The DSH it works on. Default: installed.")
    ] = None,
    target: Annotated[
        str | None, typer.Option("--to", metavar="HOST", help="The DSH to mend it for. Default: latest.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Also apply the patch to the folder.")] = False,
    drop_baseline: Annotated[
        bool, typer.Option("--drop-baseline", help="Allow a simpler patch that works on the target alone.")
    ] = False,
    brief_file: Annotated[
        Path | None, typer.Option("--brief", metavar="FILE", help="Write what is left here, as Markdown.")
    ] = None,
    *,
    judging: Judging,
) -> None:
    """Print a patch for what is mechanical, proven by the gate, and a brief of the rest."""
    from dshrig.cli.display import progress_display
    from dshrig.fix import patch
    from dshrig.fix.run import folder_of, repair_of, run_fix
    from dshrig.reports import fix as words
    from dshrig.reports.files import claim_paths, write_atomically
    from dshrig.reports.inert import exact_line

    request = between(judging.request([plugin], None, Outputs()), baseline, target)
    claim_paths([brief_file] if brief_file else [])
    folder = folder_of(plugin, to_write=write)
    with progress_display() as progress:
        outcome, upgrade = run_fix(request, folder, not drop_baseline, progress)
    draft, repair = outcome.proof.draft, repair_of(outcome, upgrade, request)
    text = patch.patch_of(draft)
    if sys.stdout.isatty():
        typer.echo("\n".join(map(exact_line, text.decode(errors="replace").splitlines())))
    else:
        typer.echo(text, nl=False)
    if brief_file:
        write_atomically(brief_file, words.brief(repair).encode())
    elif not repair.is_whole:
        typer.echo(words.brief(repair), err=True)
    typer.echo("\n".join(words.summary(repair)), err=True)
    if write and draft.changed:
        undo = patch.write(draft)
        typer.echo(
            f"Written. `git apply {undo.name}` in its folder undoes that." if undo else "Written.", err=True
        )
    raise typer.Exit(0 if repair.is_whole else 1)

from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.javascript.packages import split_specifier
from dshrig.trial.observation import BrokenImport, Row

_ADD_TO_FILES = 'Add it to "files" in package.json.'


def is_packaging_fault(broken: BrokenImport) -> bool:
    """Whether the plugin's own package is at fault, whichever host it runs on."""
    return broken.path is not None or not (broken.symbol or broken.specifier.startswith("@deepseek-ai/"))


def _inspect(case: Case) -> Iterator[Problem]:
    plugin = case.plugin
    if plugin.lacks_bundle:
        yield Problem(
            subject="dsh.bundle",
            message='package.json has no "dsh.bundle.patch", so installing it mounts nothing.',
            advice="Ship a cordis.patch.yml that inserts its row, and name it there.",
            place=("package.json", plugin.manifest_line("dsh") or 1),
        )
    if case.left_out:
        yield from _patch_problems(case)
    for row in case.rows:
        for broken in filter(is_packaging_fault, row.broken_imports):
            yield _import_problem(case, row, broken)


def _patch_problems(case: Case) -> Iterator[Problem]:
    plugin = case.plugin
    for patch in plugin.patch_problems if plugin.bundles else ():
        if patch.problem:
            message, place = f"{patch.file} {patch.problem}.", (patch.file, patch.line)
            yield Problem(subject=patch.file, message=message, advice="Repair the file.", place=place)
        else:
            yield Problem(
                subject=patch.file,
                message=f"The package lacks its patch, {patch.file}.",
                advice=_ADD_TO_FILES if plugin.omits(patch.file) else "Create it, or correct the path.",
                place=("package.json", plugin.manifest_line("dsh", "patch")),
            )
    if not plugin.manifest:
        for bundle in (name for name in plugin.bundles if name not in case.trial.host.packages):
            yield Problem(
                subject=bundle,
                message=f"The profile lists the bundle {bundle}, which {case.host_name} does not have.",
                advice='Remove it from "dsh.profile.bundles".',
                lacking=(bundle,),
            )


def _import_problem(case: Case, row: Row, broken: BrokenImport) -> Problem:
    package = split_specifier(broken.specifier)[0]
    if broken.path:
        file = case.plugin.own_file(broken.path) or broken.path
        message = f"The package lacks {file}, which it loads."
        advice = _ADD_TO_FILES if case.plugin.omits(file) else "Build it before packing, or correct the path."
    elif broken.missing == "file":
        message = f"{package} does not offer {broken.specifier}."
        advice = 'Add it to "exports" in that package, or correct the name.'
    elif broken.at is None:
        message = f'Row "{row.id}" names {package}, which is not installed.'
        advice = f'Name {case.plugin.name} there, or add {package} to "dependencies".'
    else:
        message = f"It imports {package}, which is not installed."
        scoped = f"@deepseek-ai/{package}"
        is_hosts = scoped in case.trial.host.packages
        advice = (
            f"Import {scoped}, the host's own."
            if is_hosts
            else 'Add it to "dependencies": DSH installs no peers.'
        )
    return Problem(
        subject=(broken.at, broken.specifier),
        message=message,
        advice=advice,
        place=case.import_place(row, broken),
    )


RULE = Rule("packaging", "The packed plugin holds all that it loads", _inspect)

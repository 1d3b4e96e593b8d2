from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.javascript.packages import HOST_SCOPE, split_specifier
from dshrig.trial.observation import BrokenImport, Row


def is_packaging_fault(broken: BrokenImport) -> bool:
    """Whether the plugin's own package is at fault, whichever host it runs on."""
    return broken.path is not None or not (broken.symbol or broken.specifier.startswith(HOST_SCOPE))


def _inspect(case: Case) -> Iterator[Problem]:
    plugin = case.plugin
    if plugin.lacks_bundle:
        yield Problem(
            subject="dsh.bundle",
            cause=Cause("no-bundle"),
            remedy=Remedy("add-patch"),
            place=("package.json", plugin.manifest_line("dsh") or 1),
            is_certain=True,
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
            yield Problem(
                subject=patch.file,
                cause=Cause("bad-patch", file=patch.file, error=Quote(patch.problem)),
                remedy=Remedy("repair"),
                place=(patch.file, patch.line),
                is_certain=True,
            )
        else:
            yield Problem(
                subject=patch.file,
                cause=Cause("no-patch", file=patch.file),
                remedy=Remedy("add-to-files" if plugin.omits(patch.file) else "create"),
                place=("package.json", plugin.manifest_line("dsh", "patch")),
                is_certain=True,
            )
    if not plugin.manifest:
        for bundle in (name for name in plugin.bundles if name not in case.boot.host.packages):
            yield Problem(
                subject=bundle,
                cause=Cause("unknown-bundle", missing="package", host=version(case), module=bundle),
                remedy=Remedy("remove-bundle"),
                lacking=(bundle,),
                is_certain=True,
            )


def _import_problem(case: Case, row: Row, broken: BrokenImport) -> Problem:
    module, package = broken.specifier, split_specifier(broken.specifier)[0]
    if broken.path:
        file = case.plugin.own_file(broken.path) or broken.path
        cause = Cause("no-file", file=file)
        remedy = Remedy("add-to-files" if case.plugin.omits(file) else "build")
    elif broken.missing == "file":
        cause, remedy = Cause("not-offered", package=package, module=module), Remedy("add-to-exports")
    elif broken.at is None:
        cause = Cause("row-not-installed", row=row.id, package=package, module=module)
        remedy = Remedy("correct-row", name=case.plugin.name, package=package)
    else:
        cause, remedy = Cause("not-installed", package=package, module=module), Remedy("add-dependency")
        if (scoped := HOST_SCOPE + package) in case.boot.host.packages:
            remedy = Remedy("use-hosts", package=scoped)
    return Problem(
        subject=(broken.at, broken.specifier),
        cause=cause,
        remedy=remedy,
        place=case.import_place(row, broken),
        is_certain=True,
    )


RULE = Rule("packaging", "The packed plugin holds all that it loads", _inspect)

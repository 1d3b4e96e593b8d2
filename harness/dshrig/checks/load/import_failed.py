from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.load.packaging import is_packaging_fault
from dshrig.checks.load.second_copy import usurpers
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described, essence, listed
from dshrig.javascript.packages import split_specifier
from dshrig.trial.observation import BrokenImport, Row


def _inspect(case: Case) -> Iterator[Problem]:
    copies = tuple(f"{place}/" for place in usurpers(case))
    for row in case.rows:
        if row.stage != "import" or not row.fault:
            continue
        for broken in row.broken_imports:
            # What is wrong inside a second copy of a host package goes away with the copy.
            if not is_packaging_fault(broken) and not (broken.at and broken.at.path.startswith(copies)):
                yield _explained(case, row, broken)
        if not row.broken_imports:
            yield Problem(
                subject=(row.module, essence(row.fault)),
                message=f"{row.module} fails to load: {described(row.fault)}",
                advice="Repair the module: it throws before the plugin can start.",
                place=case.place(row.fault, row.id),
                lacking=tuple(name for name in case.trial.host.unshipped if f"'{name}'" in row.fault.message),
            )


def _explained(case: Case, row: Row, broken: BrokenImport) -> Problem:
    if broken.symbol:
        message = f"{broken.specifier} has no export named {broken.symbol} on {case.host_name}."
        advice = "Stop using it, or import the whole namespace and test for it."
    else:
        message = f"{case.host_name} has no {broken.specifier}."
        advice = "Stop using it, or load it with import() and handle its absence."
    if broken.found_in:
        moves = [f"{symbol} from {' or '.join(packages)}" for symbol, packages in broken.found_in.items()]
        advice = f"Import {listed(moves)}, which exports it on this host."
    return Problem(
        subject=(broken.at, broken.specifier, broken.symbol),
        message=message,
        advice=advice,
        place=case.import_place(row, broken),
        lacking=(split_specifier(broken.specifier)[0],) if broken.missing == "package" else (),
        is_certain=True,
    )


RULE = Rule("import-failed", "Every module, package and export that it imports exists", _inspect)

from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.load.packaging import is_packaging_fault
from dshrig.checks.load.second_copy import usurpers
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import essence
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
                cause=Cause("throws", name=row.module, error=quote(row.fault)),
                remedy=Remedy("repair"),
                place=case.place(row.fault, row.id),
                lacking=tuple(name for name in case.boot.host.unshipped if f"'{name}'" in row.fault.message),
            )


def _explained(case: Case, row: Row, broken: BrokenImport) -> Problem:
    host, module = version(case), broken.specifier
    if broken.symbol:
        cause = Cause("no-export", missing="export", host=host, module=module, symbol=broken.symbol)
    else:
        cause = Cause("no-module", missing="module", host=host, module=module)
    remedy = Remedy("drop-export" if broken.symbol else "drop-module")
    return Problem(
        subject=(broken.at, broken.specifier, broken.symbol),
        cause=cause,
        remedy=Remedy("move-import", moves=tuple(broken.found_in.items())) if broken.found_in else remedy,
        place=case.import_place(row, broken),
        lacking=(split_specifier(broken.specifier)[0],) if broken.missing == "package" else (),
        is_certain=True,
    )


RULE = Rule("import-failed", "Every module, package and export that it imports exists", _inspect)

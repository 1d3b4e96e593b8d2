from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule
from dshrig.javascript.packages import split_specifier
from dshrig.plugins.closure import usurping

# These hold services, symbols and classes that must exist once in a process.
STATEFUL = ("@deepseek-ai/dsh", "@deepseek-ai/cordis")


def usurpers(case: Case) -> list[str]:
    return usurping(case.plugin, case.boot.control.seen.active_modules)


def _inspect(case: Case) -> Iterator[Problem]:
    plugin, host = case.plugin, case.boot.host
    direct = plugin.manifest.names("dependencies", "optionalDependencies") if plugin.manifest else []
    places = usurpers(case)
    for place, copy in plugin.packages.items():
        is_direct = copy.name in direct and copy.name.startswith(STATEFUL)
        is_usurper = place in places
        if copy.name not in host.packages or not (is_direct or is_usurper):
            continue
        # The same code may well do the same. Where it does not, a row or the turn fails.
        is_same = copy.version == host.packages[copy.name].version and not case.boot.damage
        replaces = is_usurper and not is_same
        remedy = Remedy("make-peer" if is_direct else "drop-dependency", package=copy.name)
        where = "package.json", plugin.manifest_line("dependencies", *([copy.name] if is_direct else []))
        yield Problem(
            subject=copy.name,
            severity="error" if replaces else "note",
            cause=Cause(
                "replaces" if is_usurper else "beside",
                package=copy.name,
                actual=copy.version,
                expected=host.packages[copy.name].version,
            ),
            remedy=remedy,
            place=where,
            is_certain=replaces,
        )
        for row in case.boot.damage:
            if is_usurper and split_specifier(row.module)[0] == copy.name:
                error = quote(row.fault) if row.fault else None
                cause = Cause("breaks-row", package=copy.name, row=row.id, error=error)
                yield Problem(subject=(copy.name, row.id), cause=cause, remedy=remedy, place=where)


RULE = Rule("second-copy", "It installs no second copy of a host package", _inspect)

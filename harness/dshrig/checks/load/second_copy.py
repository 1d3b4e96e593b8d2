from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described
from dshrig.javascript.packages import split_specifier

# These hold services, symbols and classes that must exist once in a process.
_STATEFUL = ("@deepseek-ai/dsh", "@deepseek-ai/cordis")


def usurpers(case: Case) -> list[str]:
    """Where its copies lie that run in place of the host's, which looks its rows up in the profile first."""
    rows = [row for row in case.trial.control.seen.rows if row.state == "active"]
    places = {f"node_modules/{split_specifier(row.module)[0]}" for row in rows}
    return [place for place in case.plugin.packages if place in places and f"{place}/" != case.plugin.folder]


def _inspect(case: Case) -> Iterator[Problem]:
    plugin, host = case.plugin, case.trial.host
    direct = plugin.manifest.names("dependencies", "optionalDependencies") if plugin.manifest else []
    usurping = usurpers(case)
    for place, copy in plugin.packages.items():
        is_direct = copy.name in direct and copy.name.startswith(_STATEFUL)
        if copy.name not in host.packages or not (is_direct or place in usurping):
            continue
        advice = 'Move it to "peerDependencies".' if is_direct else "Drop the dependency that brings it in."
        where = "package.json", plugin.manifest_line("dependencies", *([copy.name] if is_direct else []))
        relation = "in place of" if place in usurping else "beside"
        hosts_version = host.packages[copy.name].version
        yield Problem(
            subject=copy.name,
            severity="error" if place in usurping else "note",
            message=f"Its own {copy.name} {copy.version} runs {relation} the host's {hosts_version}.",
            advice=advice,
            place=where,
        )
        for row in case.trial.damage:
            if place in usurping and split_specifier(row.module)[0] == copy.name:
                cause = described(row.fault) if row.fault else "the host refuses that version"
                message = f'Its copy of {copy.name} breaks the host\'s own row "{row.id}": {cause}'
                yield Problem(subject=(copy.name, row.id), message=message, advice=advice, place=where)


RULE = Rule("second-copy", "It installs no second copy of a host package", _inspect)

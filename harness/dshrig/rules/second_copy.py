from collections.abc import Iterator

from dshrig.javascript.packages import split_specifier
from dshrig.rules.case import Case
from dshrig.rules.rule import Problem, Rule
from dshrig.rules.wording import described

# These hold services, symbols and classes that must exist once in a process.
_STATEFUL = ("@deepseek-ai/dsh", "@deepseek-ai/cordis")


def _inspect(case: Case) -> Iterator[Problem]:
    plugin, host = case.plugin, case.trial.host
    direct = plugin.manifest.names("dependencies", "optionalDependencies") if plugin.manifest else []
    running = {
        split_specifier(row.module)[0] for row in case.trial.control.seen.rows if row.state == "active"
    }
    for place, copy in plugin.packages.items():
        if copy.name == plugin.name or copy.name not in host.packages or not copy.name.startswith(_STATEFUL):
            continue
        # The host looks its rows up in the profile first, so a copy at the top runs in place of its own.
        replaces_row = place == f"node_modules/{copy.name}" and copy.name in running
        if not replaces_row and copy.name not in direct:
            continue
        broken = [row for row in case.trial.damage if split_specifier(row.module)[0] == copy.name]
        message = (
            f"It installs {copy.name} {copy.version} beside the host's {host.packages[copy.name].version}"
        )
        if broken:
            cause = described(broken[0].fault) if broken[0].fault else "the host does not start it"
            message += f', and breaks the host\'s own row "{broken[0].id}": {cause}'
        else:
            message += ", and the host runs that copy in place of its own." if replaces_row else "."
        yield Problem(
            subject=(copy.name, bool(broken)),
            severity="error" if replaces_row else "note",
            message=message,
            advice='Move it to "peerDependencies".'
            if copy.name in direct
            else "Drop the dependency that brings it.",
            place=("package.json", plugin.manifest_line("dependencies", *{copy.name}.intersection(direct))),
        )


RULE = Rule("second-copy", "It installs no second copy of a host package", _inspect)

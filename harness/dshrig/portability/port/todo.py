"""What is left for the author to do, as Markdown."""

from collections.abc import Iterator

from dshrig.portability.port.launch import variable_named
from dshrig.portability.port.leaks import config_leaks
from dshrig.portability.port.plan import Plan
from dshrig.portability.port.seams import described
from dshrig.portability.port.smoke import Offer, PortFailed
from dshrig.portability.scan import PackageScan
from dshrig.reports.inert import one_line


def todo_list(plan: Plan, package: PackageScan, outcome: Offer | PortFailed) -> str:
    items = "".join(f"- [ ] {item}\n" for item in _items(plan, package, outcome))
    return f"# To do for {plan.name}\n\n{_code(package.name)} is {package.status}.\n\n{items}"


def _items(plan: Plan, package: PackageScan, outcome: Offer | PortFailed) -> Iterator[str]:
    if isinstance(outcome, PortFailed):
        yield f"Get the server to work: {_code(' '.join([str(outcome), *outcome.details[-1:]]))}"
    for seam in package.unsupported:
        yield f"Remove this, or accept its loss with `--allow-partial`: {_code(described(seam))}"
    if bridged := sorted({seam.name for seam in package.seams if seam.support == "host-bridged"}):
        names = ", ".join(map(_code, bridged))
        yield f"Unless the client is CLAT, add `--project DIR` to the arguments in mcp.json, for {names}."
    for tool, hint in plan.tool_hints.items():
        if hint == "destructive":
            yield f"In port.json, mark {_code(tool)} as read-only, network or write, if that is all it does."
    for leak in config_leaks(plan.config):
        yield f"Keep this out of the package: {_code(leak)}"
    for name in sorted({*plan.env, *_variables_in(plan.config)}):
        yield f"Set {_code(name)} in the client, under the server's `env`."
    yield "Run `dshrig port test`, and call each tool from a client: a listing proves no behaviour."
    yield "Check that the licences of the plugin and its dependencies let you pass them on."


def _variables_in(config: object) -> Iterator[str]:
    if name := variable_named(config):
        yield name
    elif isinstance(config, dict | list):
        for item in config.values() if isinstance(config, dict) else config:
            yield from _variables_in(item)


def _code(text: str) -> str:
    return "`" + one_line(text).replace("`", "'") + "`"

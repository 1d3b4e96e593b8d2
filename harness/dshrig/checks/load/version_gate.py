import re
from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.rule import Problem, Rule, version

_REQUIREMENT = re.compile(r'"([^"]+)":"([^"]*)"')


def _inspect(case: Case) -> Iterator[Problem]:
    if not case.refusal or not (manifest := case.plugin.manifest):
        return
    unmet = _REQUIREMENT.findall(case.refusal.reason)
    host, name = version(case), str(case.refusal.incompatible)
    if unmet:
        (package, wanted), *others = unmet
        cause = Cause("unmet", host=host, name=name, package=package, expected=wanted, more=len(others))
    else:
        cause = Cause("refused", host=host, name=name, error=Quote(case.refusal.reason))
    peers = ["peerDependencies", *(peer for peer, _ in unmet[:1])]
    keys = ["engines", "dsh"] if manifest.get("engines", "dsh") else peers
    yield Problem(
        subject=case.plugin.name,
        cause=cause,
        remedy=Remedy("admit", host=host, name=name),
        place=("package.json", case.plugin.manifest_line(*keys)),
        is_certain=True,
    )


RULE = Rule("version-gate", "The host's own version gate accepts the plugin", _inspect)

import re
from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule

_REQUIREMENT = re.compile(r'"([^"]+)":"([^"]*)"')


def _inspect(case: Case) -> Iterator[Problem]:
    if not case.refusal or not (manifest := case.plugin.manifest):
        return
    unmet = _REQUIREMENT.findall(case.refusal.reason)
    if unmet:
        more = f" and {len(unmet) - 1} more that the host does not meet" if unmet[1:] else ""
        why = f"{case.refusal.incompatible} asks for {' '.join(unmet[0])}{more}."
    else:
        why = case.refusal.reason
    peers = ["peerDependencies", *(name for name, _ in unmet[:1])]
    keys = ["engines", "dsh"] if manifest.get("engines", "dsh") else peers
    yield Problem(
        subject=case.plugin.name,
        message=f"{case.host_name} starts without it: {why}",
        advice='Once it works there, admit that version in "engines.dsh". '
        f"To let it through: dsh plugin --profile NAME allow-version {case.refusal.incompatible} "
        f"--dsh-version {case.trial.host.version} --accept-risk",
        place=("package.json", case.plugin.manifest_line(*keys)),
    )


RULE = Rule("version-gate", "The host's own version gate accepts the plugin", _inspect)

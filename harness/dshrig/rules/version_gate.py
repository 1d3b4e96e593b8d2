from collections.abc import Iterator

from dshrig.rules.case import Case
from dshrig.rules.rule import Problem, Rule


def _inspect(case: Case) -> Iterator[Problem]:
    if not case.refusal or not (manifest := case.plugin.manifest):
        return
    if manifest.get("engines", "dsh"):
        keys = ["engines", "dsh"]
    else:
        peers = [name for name in manifest.names("peerDependencies") if f'"{name}"' in case.refusal.reason]
        keys = ["peerDependencies", *peers[:1]]
    yield Problem(
        subject=case.plugin.name,
        # The rest is the host's standard warning.
        message=f"The host skips it and starts without it. {case.refusal.reason.partition('}.')[0]}}}",
        advice=f'Once it works on {case.host_name}, admit that version in "engines.dsh". '
        "Until then, `dsh plugin allow-version` lets it through.",
        place=("package.json", case.plugin.manifest_line(*keys)),
    )


RULE = Rule("version-gate", "The host's own version gate accepts the plugin", _inspect)

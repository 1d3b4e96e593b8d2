"""Why a verdict is not sure, in words."""

from dshrig.checks.inquiry import Doubt
from dshrig.checks.wording import listed

_CORRECT = "{quote}Correct the scenario, or remove it."
_SENTENCES = {
    "host-fails-empty": "DSH {host} now fails even with no plugin. Check this machine's memory and disk.",
    "host-keeps-dying": "DSH {host} failed to start in several trials and not in others, "
    "and no plugin could be shown to be the cause. Run the command again.",
    "needs-stopper": "It needs {plugins}, with which the host does not start.",
    "needs-refused": "It needs {plugins}, which DSH {host} refuses and dshrig let through.",
    "needs-unshipped": "It needs {name}, which this build of DSH {host} lacks. Try npm:{host}.",
    "needs-service": 'It needs "{name}", a service that {plugins} fails to give on DSH {host}.',
    "beside-guilty": "It fails beside {plugins}, and not apart. "
    "Deal with that first, and run the command again.",
    "part-untried": "A part of it runs only beside other plugins, and {plugins} could not be there.",
    "unattributed": "On DSH {host}, something was written or left behind that could not be traced to a line.",
    "rows-disabled": "Its rows are all disabled, so its code never ran. "
    "Enable one in a profile, and use --profile.",
    "check-omitted": "The {name} check could not run: {quote}",
    "withheld": "It fails on DSH {host}, where dshrig denied it {name}. {quote}",
    "unsteady": "Repeated trials on DSH {host} did not all show the same.",
    "never-loads": "It loads on neither host, so nothing of it was compared.",
    "admitted-works": "Let through the version gate, it loads with no error.",
    "admitted-fails": "Let through the version gate, it fails as well.",
    "stopped-reopening": "DSH {host} stopped while it was reopening a conversation.",
    "answer-unconfirmed": "A scenario's answer changed, and the trials that should confirm it failed. "
    "Run it again.",
    "call-skipped": "The {name} did not run on DSH {host}: {quote}",
    "call-not-run": "The {name} could not run on DSH {host}.",
    "call-not-its": f"The {{name}} was not called: {{plugins}} does not have it. {_CORRECT}",
    "call-of-nobody": f"The {{name}} was not called: no plugin has it. {_CORRECT}",
    "call-unreached": "The {name} did not run: no trial got that far with all that it needs.",
}


def said(doubt: Doubt | None) -> str | None:
    if doubt is None:
        return None
    return _SENTENCES[doubt.kind].format_map(
        vars(doubt) | {"plugins": doubt.plugins and listed(doubt.plugins)}
    )


def ran_beside(needed: list[str]) -> str | None:
    return f"It ran beside {listed(needed)}, which it needs." if needed else None

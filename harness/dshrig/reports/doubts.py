"""Why a verdict is not sure, in words."""

from dshrig.checks.inquiry import Doubt
from dshrig.checks.surface import Surface
from dshrig.checks.wording import listed
from dshrig.reports.model import SurfaceUse
from dshrig.reports.sentences import filled, templates

_SENTENCES = {
    "host-fails-empty": "DSH {{ host }} now fails even with no plugin. Check this machine's memory and disk.",
    "host-keeps-dying": "DSH {{ host }} failed to start in several trials and not in others, "
    "and no plugin could be shown to be the cause. Run the command again.",
    "needs-stopper": "It needs {{ plugins | listed }}, with which the host does not start.",
    "needs-refused": "It needs {{ plugins | listed }}, which DSH {{ host }} refuses and dshrig let through.",
    "needs-unshipped": "It needs {{ name }}, which this build of DSH {{ host }} lacks. Try npm:{{ host }}.",
    "needs-service": 'It needs "{{ name }}", a service that {{ plugins | listed }} fails to give '
    "on DSH {{ host }}.",
    "needs-peer": 'It waits for "{{ name }}", a service that may come from its peer {{ plugins | listed }}. '
    "Name that beside it.",
    "needs-password": "It puts a login page before the web UI, so nothing behind that was tried.",
    "beside-guilty": "It fails beside {{ plugins | listed }}, and not apart. "
    "Deal with that first, and run the command again.",
    "part-untried": "A part of it runs only beside other plugins, "
    "and {{ plugins | listed }} could not be there.",
    "unattributed": "On DSH {{ host }}, something was written or left behind "
    "that could not be traced to a line.",
    "rows-disabled": "Its rows are all disabled, so its code never ran. "
    "Enable one in a profile, and use --profile.",
    "no-effect": "Its patch changes only rows that DSH {{ host }} does not have, so it had no effect. "
    "Name the plugin that brings them beside it.",
    "nothing-used": "Nothing that it contributes could be used. "
    "In dshrig.toml, give it a scenario, or name those surfaces under `exclude`.",
    "check-omitted": "The {{ name }} check could not run: {{ quote }}",
    "withheld": "It fails on DSH {{ host }}, perhaps because dshrig denied it {{ name }}.",
    "unsteady": "Repeated trials on DSH {{ host }} did not all show the same.",
    "never-loads": "It loads on neither host, so nothing of it was compared.",
    "admitted-works": "Let through the version gate, it shows no error.",
    "admitted-fails": "Let through the version gate, it fails as well.",
}


def said(doubt: Doubt | None) -> str | None:
    of_checks = {
        kind: text for words in templates().values() for kind, text in words.get("doubt", {}).items()
    }
    return filled((_SENTENCES | of_checks)[doubt.kind], doubt) if doubt else None


def use_of(surface: Surface) -> SurfaceUse:
    reasons = {kind: text for words in templates().values() for kind, text in words.get("unused", {}).items()}
    unused = surface.unused and filled(reasons[surface.unused], surface)
    return SurfaceUse(kind=surface.kind, name=surface.name, unused=unused)


def ran_beside(needed: list[str]) -> str | None:
    return f"It ran beside {listed(needed)}, which it needs." if needed else None

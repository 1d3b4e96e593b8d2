"""The user's own conversations. No word of them, nor of the host's errors about them, leaves the trial."""

import json
from pathlib import Path

from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.inquiry import Doubt, Inquiry, Visit
from dshrig.checks.rule import Problem, Rule, version
from dshrig.trial.setup import WAITING_CONVERSATIONS

RULE = Rule("stored-conversation", "A sample of the home's conversations reopens")
_MODULE = Path(__file__).resolve().with_name("reopen.mjs")
_TRIES = 2


def follow_up(inquiry: Inquiry) -> None:
    stored = inquiry.cases[0].plugin.home.conversations
    if not (folders := tuple(stored)):
        return None
    settings = {
        "from": WAITING_CONVERSATIONS,
        "folders": [f"{folder.parent.name}/{folder.name}" for folder in folders],
        # So that what is stored of this boot does not outlast them.
        "changed": list(stored.values()),
    }
    visit = Visit(RULE.id, _MODULE, json.dumps(settings), folders)

    def opened(side: int) -> list[bool] | None:
        tries = (inquiry.visit_among_all(side, visit, attempt) for attempt in range(_TRIES))
        return next((found for seen in tries if (found := seen.stage(RULE.id, list[bool]))), None)

    *before, after = inquiry.each(opened, range(len(inquiry.cases)))
    host = version(inquiry.cases[-1])
    if after is None or None in before:
        return inquiry.doubt(Doubt("stopped-reopening", version(inquiry.cases[-1 if after is None else 0])))
    worked = next(iter(before), None) or [True] * len(after)
    lost = [one.name for one, old, new in zip(folders, worked, after, strict=True) if old and not new]
    never = [one.name for one, old, new in zip(folders, worked, after, strict=True) if not (old or new)]
    place = ("$DSH_HOME/sessions", None)
    if lost:
        cause = Cause("does-not-reopen", host=host, names=tuple(lost), company=len(folders))
        inquiry.report(-1, RULE, Problem(subject="lost", cause=cause, remedy=Remedy("export"), place=place))
    if never:
        cause = Cause("reopens-on-neither", names=tuple(never), company=len(folders))
        note = Problem(subject="never", severity="note", cause=cause, remedy=Remedy("none"), place=place)
        inquiry.report(-1, RULE, note)
    return None

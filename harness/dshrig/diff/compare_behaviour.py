"""What two hosts did under the same contracts."""

import json
from collections.abc import Iterator

from dshrig.diff.model import Change, Gap
from dshrig.replay.behaviour import Behaviour
from dshrig.seams.basics import Json

_ABSENT = "absent"


def compare_behaviour(
    old: dict[str, Behaviour], new: dict[str, Behaviour], versions: tuple[str, str]
) -> Iterator[Change | Gap]:
    for name in sorted(old.keys() & new.keys()):
        before, after = old[name], new[name]
        if "skip" in (before.result, after.result):
            version, skipped = (versions[0], before) if before.result == "skip" else (versions[1], after)
            yield Gap(name, f"It was skipped on DSH {version}: {_first_line(skipped)}")
            continue
        # A requirement that fails may stop before it has recorded everything.
        shared = sorted(before.observed.keys() & after.observed.keys())
        facts = [
            fact for key in shared for fact in _differences(key, before.observed[key], after.observed[key])
        ]
        if before.result != after.result:
            outcome = f"Now fails: {_first_line(after)}" if after.result == "fail" else "Now holds."
            facts.insert(0, outcome)
        if facts:
            is_lost = (before.result, after.result) == ("pass", "fail")
            detail = "\n".join([before.statement, *facts])
            yield Change(
                subject="behaviour", action="removed" if is_lost else "changed", name=name, detail=detail
            )


def _first_line(behaviour: Behaviour) -> str:
    return behaviour.message.strip().partition("\n")[0]


def _differences(path: str, old: Json, new: Json) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            if key in old and key in new:
                yield from _differences(f"{path}.{key}", old[key], new[key])
            else:
                was, now = (_shown(side[key]) if key in side else _ABSENT for side in (old, new))
                yield f"{path}.{key}: {was} -> {now}"
    elif old != new:
        yield f"{path}: {_shown(old)} -> {_shown(new)}"


def _shown(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)

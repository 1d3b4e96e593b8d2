"""Find the first of a line of versions that works, in few tries."""

from collections.abc import Mapping, Sequence

from dshrig.reports.model import Outcome


def first_working(line: Sequence[str], known: Mapping[str, Outcome], blind: int) -> str | None:
    """The answer if `known` holds it, or else the version to try next. None where the search is over.

    It tries both ends, and then places spread between them, `blind` in all. Once one works, it halves the
    stretch back to the last that does not.
    """
    line = [version for version in line if known.get(version) != "unavailable"]
    for index, version in enumerate(line):
        if known.get(version) == "works":
            start = max((place + 1 for place in range(index) if line[place] in known), default=0)
            return line[(start + index) // 2]
    if not line or sum(version in known for version in line) >= blind:
        return None
    spread = [round(step * (len(line) - 1) / max(blind - 1, 1)) for step in range(blind)]
    return next((line[place] for place in (0, spread[-1], *spread) if line[place] not in known), None)

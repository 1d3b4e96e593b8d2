"""The members that one class or service has lost or gained."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from dshrig.diff.model import Action, Change
from dshrig.diff.successors import successors
from dshrig.diff.surface import Member

Members = dict[str, Member]
# Others start with an underscore, or are marks that cannot be written after a dot.
_PUBLIC_NAME = re.compile(r"(?!_)[\w$]+")


def member_changes(holder: Change, old: Members, new: Members, private: frozenset[str]) -> Iterator[Change]:
    """`holder` gives each change its subject and place, and the start of its name."""
    both = new | old

    def is_private(name: str) -> bool:
        parent, _, last = name.rpartition(".")
        hidden = not _PUBLIC_NAME.fullmatch(last) or f"{both[name].declared_by}.{last}" in private
        return hidden or (parent in both and is_private(parent))

    def change(action: Action, name: str, detail: str) -> Change:
        return replace(
            holder,
            action=action,
            name=f"{holder.name}.{name}",
            member=name,
            detail=f"static {detail}" if holder.static else detail,
            private=is_private(name),
        )

    added = [name for name in new if _is_missing(name, old, new)]
    for name, member in old.items():
        if _is_missing(name, new, old):
            alike = successors(name, (other for other in added if not is_private(other)))
            found = tuple(f"{holder.name}.{other}" for other in alike)
            yield replace(change("removed", name, member.form), successors=found)
        # A field can hold a function, so only this pair proves that callers must change.
        elif name in new and {member.form, new[name].form} == {"method", "accessor"}:
            yield change("changed", name, f"{member.form} -> {new[name].form}")
    for name in added:
        yield change("added", name, new[name].form)


def _is_missing(name: str, members: Members, others: Members) -> bool:
    """A member one level down counts only where its parent could be looked into."""
    parent = name.rpartition(".")[0]
    is_visible = parent not in others or (parent in members and members[parent].form == "object")
    return name not in members and is_visible

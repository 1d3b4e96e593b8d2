"""From a member of an object or a class to the places that read it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from dshrig.javascript.syntax import ACCESSES, FUNCTIONS, has_token, text
from dshrig.portability.scan.flow.calls import callee_of
from dshrig.portability.scan.flow.held import CONTEXT, Held
from dshrig.portability.scan.source import At
from dshrig.portability.scan.values.kinds import Foreign, Instance, Value

if TYPE_CHECKING:
    from dshrig.portability.scan.flow import Flow


class Fields:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._values = flow.values

    def define(self, member: At, held: Held) -> None:
        """A member of an object or a class, as it is written, has this value."""
        holder, above = (member.to(node) for node in member.source.ancestors(member.node)[:2])
        for key in self._values.keys(member):
            self.store(holder if holder.node.type == "object" else Instance(above), key, held, member)

    def assign_member(self, access: At, held: Held) -> None:
        for owner in self._values.of(access.field("object")) or [None]:
            for key in self._values.keys(access):
                self.store(owner, key, held, access)
                for member in self._values.members([owner], key or ""):
                    if isinstance(member, At) and has_token(member.node, "set"):
                        self._flow.calls.enter(member, 0, held)

    def store(self, owner: Value, key: str | None, held: Held, at: At) -> None:
        owner = owner.of if isinstance(owner, Instance) else owner
        if key is None or key == "__proto__" or not isinstance(owner, At) or owner.node.type in FUNCTIONS:
            self._flow.lost("escape", held, at, "is kept where the scan does not follow it")
        elif self._flow.is_new(owner, key, held):
            if owner.node.type == "object":
                self._flow.follow(owner, held.inside(key))
                for word in owner.source.words("this", owner.node):
                    if self._values.owner_of_this(owner.to(word)) == owner:
                        self._flow.follow(owner.to(word), held.inside(key))
                # A function that is written elsewhere may be one of its methods.
                for word in owner.source.words(key):
                    for reader, subject in _readers(owner.to(word)):
                        if (
                            subject
                            and text(subject.node) == "this"
                            and not self._values.owner_of_this(reader)
                        ):
                            self._flow.follow(subject, held.inside(key))
            else:
                self._read_field(owner, key, held)

    def _read_field(self, owner: At, key: str, held: Held) -> None:
        """Instances are not followed: a read of this name on anything may be a read of the field."""
        is_private = key.startswith("#") or any(
            word.parent and text(word.parent).startswith("private ")
            for word in owner.source.words(key, owner.node)
        )
        for source in [owner.source] if is_private else self._flow.program.sources:
            for word in source.words(key, owner.node if is_private else None):
                for reader, subject in _readers(At(source, word)):
                    if not self._may_be(subject, owner):
                        continue
                    if reader.node.type in ACCESSES:
                        self._flow.follow(reader, held)
                    else:
                        self._flow.destructure(reader, held.inside(key))
        for word in owner.source.words("this", owner.node) if held == CONTEXT and not is_private else ():
            above = word.parent
            if above and above.type == "arguments" and above.parent:
                receivers = self._values.of(callee_of(owner.to(above.parent)))
                if any(isinstance(each, Foreign) and each.module for each in receivers):
                    self._flow.lost(
                        "escape", held, owner.to(word), "is in an object that another package is given"
                    )

    def _may_be(self, subject: At | None, owner: At) -> bool:
        if subject is None:
            return True
        for value in self._values.of(subject) or [None]:
            actual = value.of if isinstance(value, Instance) else value
            if actual is None or (
                isinstance(actual, At)
                and (
                    owner in self._values.objects.lineage(actual)
                    or actual in self._values.objects.lineage(owner)
                )
            ):
                return True
        return False


def _readers(word: At) -> Iterator[tuple[At, At | None]]:
    """The access or the pattern's member that reads a property by this word, with what it is read from."""
    for node in (word.node, *word.source.ancestors(word.node)[:2]):
        if node.type in ACCESSES and not _is_within(word.node, node.child_by_field_name("object")):
            yield word.to(node), word.to(node).field("object")
            return
        pattern = node.parent
        if pattern and pattern.type == "object_pattern":
            yield word.to(node), word.to(pattern.parent or pattern).field("value")
            return
        if node != word.node and node.type != "string":
            return


def _is_within(node: Node, outer: Node | None) -> bool:
    return outer is not None and outer.start_byte <= node.start_byte < outer.end_byte

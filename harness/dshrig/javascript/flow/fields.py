"""From a member of an object or a class to the places that read it."""

from functools import cache
from typing import TYPE_CHECKING

from dshrig.javascript.flow.calls import callee_of
from dshrig.javascript.flow.held import CONTEXT, Held
from dshrig.javascript.flow.reads import readers, unnamed_reads
from dshrig.javascript.source import At
from dshrig.javascript.syntax import ACCESSES, FUNCTIONS, has_token, text
from dshrig.javascript.values.kinds import Foreign, Instance, Value

if TYPE_CHECKING:
    from dshrig.javascript.flow import Flow


class Fields:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._values = flow.values
        self._unnamed_reads = cache(unnamed_reads)

    def define(self, member: At, held: Held) -> None:
        """A member of an object or a class, as it is written, has this value."""
        holder, above = (member.to(node) for node in member.source.ancestors(member.node)[:2])
        for key in self._values.keys(member):
            self.store(holder if holder.node.type == "object" else Instance(above), key, held, member)

    def assign_member(self, access: At, held: Held) -> None:
        # A member of the host's that is put back after it was wrapped goes nowhere new.
        if len(held.path) > 1 and access.node in self._flow.calls.host_members:
            return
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
                    for reader, subject in readers(owner.to(word)):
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
                for reader, subject in readers(At(source, word)):
                    subjects = self._values.of(subject) or [None]
                    is_known = any(self._is_of(each, owner) for each in subjects)
                    if not is_known and None not in subjects:
                        continue
                    found = held if is_known else self._flow.presumed(held)
                    if reader.node.type in ACCESSES:
                        self._flow.follow(reader, found)
                    else:
                        self._flow.destructure(reader, found.inside(key))
        if not key.startswith("#"):
            self._read_unnamed(owner, held.inside(key))
        for word in owner.source.words("this", owner.node) if held == CONTEXT and not is_private else ():
            above = word.parent
            if above and above.type == "arguments" and above.parent:
                receivers = self._values.of(callee_of(owner.to(above.parent)))
                if any(isinstance(each, Foreign) and each.module for each in receivers):
                    self._flow.lost(
                        "escape", held, owner.to(word), "is in an object that another package is given"
                    )

    def _read_unnamed(self, owner: At, instance: Held) -> None:
        """A read that names no member counts only on what is known to be an instance."""
        for source in list(self._flow.program.sources):
            for at in self._unnamed_reads(source):
                pattern = at.node.parent
                if pattern and pattern.type == "object_pattern":
                    if any(
                        self._is_of(each, owner) for each in self._values.variables.given_to(at.to(pattern))
                    ):
                        self._flow.destructure(at, instance)
                elif any(self._is_of(each, owner) for each in self._values.of(at)):
                    self._flow.follow(at, instance)

    def _is_of(self, value: Value, owner: At) -> bool:
        actual = value.of if isinstance(value, Instance) else value
        lineage = self._values.objects.lineage
        return isinstance(actual, At) and (owner in lineage(actual) or actual in lineage(owner))

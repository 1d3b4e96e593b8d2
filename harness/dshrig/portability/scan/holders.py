"""An instance that keeps something of the host's in a field gives that away wherever it goes."""

from collections.abc import Callable, Iterator

from dshrig.javascript.flow import Flow
from dshrig.javascript.flow.fields import Fields
from dshrig.javascript.flow.held import Held
from dshrig.javascript.source import At
from dshrig.javascript.syntax import ACCESSES, CLASSES
from dshrig.javascript.values.kinds import Instance, Value

HOLDER = "<holder>"


class HoldingFields(Fields):
    """`Fields` finds the reads that name a field. Here each instance is followed too, to see who gets it."""

    def __init__(self, flow: Flow, matters: Callable[[tuple[str, ...]], bool]) -> None:
        super().__init__(flow)
        self._matters = matters

    def store(self, owner: Value, key: str | None, held: Held, at: At) -> None:
        super().store(owner, key, held, at)
        owner = owner.of if isinstance(owner, Instance) else owner
        if not (isinstance(owner, At) and owner.node.type in CLASSES and key and not key.startswith("#")):
            return
        if self._matters(held.path) and self._flow.is_new(HOLDER, owner):
            for instance in self._instances(owner):
                self._flow.follow(instance, Held((HOLDER,)))

    def _instances(self, owner: At) -> Iterator[At]:
        for source in list(self._flow.program.sources):
            for word in (*source.words("new"), *source.words("this")):
                above = word.parent or word
                if word.type == "new" and above.type == "new_expression":
                    at = At(source, above)
                elif word.type == "this" and above.type not in ACCESSES:
                    at = At(source, word)
                else:
                    continue
                if any(
                    isinstance(each, Instance) and self._is_of(each, owner) for each in self._values.of(at)
                ):
                    yield at

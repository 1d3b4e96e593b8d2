"""What a check may ask of the gate when one trial on each host does not settle a question."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec import Struct

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.config.model import Config
from dshrig.trial.observation import Observation

Item = TypeVar("Item")
Result = TypeVar("Result")


class Doubt(Struct, frozen=True):
    """Why a plugin may have more faults than were found. A check words its own kinds under `[RULE.doubt]`."""

    kind: str
    host: str = ""
    plugins: tuple[str, ...] = ()
    # The service, check or scenario that it is about.
    name: str = ""
    # Another's words, such as an error's.
    quote: str = ""


@dataclass(frozen=True)
class Visit:
    """A stage that gets a boot of its own, which is no trial of the plugins."""

    name: str
    module: Path
    # JSON.
    settings: str
    # The user's own, to be copied into the trial. Nothing but the stage's result then leaves it.
    conversations: tuple[Path, ...] = ()


class Inquiry(Protocol):
    """About one plugin. A `side` is an index into `cases`.

    A check's `follow_up(inquiry)` must be pure. Where it asks for a trial that has yet to run, it is broken
    off, and called afresh once that is there.
    """

    config: Config
    # The trial that speaks for it on each host, the target's last.
    cases: Sequence[Case]
    # The same for every plugin that is being judged.
    everyone: Sequence[Sequence[Case]]

    def is_faulty(self, side: int) -> bool: ...

    def again(self, side: int, attempt: int) -> Case:
        """In the company that it has on every host."""

    def apart(self, side: int) -> Case:
        """With only the plugins that it needs."""

    def visit(self, side: int, visit: Visit, attempt: int, *, with_plugin: bool) -> Observation: ...

    def visit_among_all(self, side: int, visit: Visit, attempt: int) -> Observation:
        """With every plugin that leaves the host whole."""

    def each(self, step: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The trials that the steps ask for run side by side."""

    def report(self, side: int, rule: Rule, problem: Problem, *, is_steady: bool = True) -> None: ...

    def doubt(self, doubt: Doubt) -> None: ...

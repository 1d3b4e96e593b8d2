"""Things that a plugin sets up, and how each is undone."""

import asyncio
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import Future
from typing import Any

from dshrig.seams.basics import Disposer, SeamError, in_background
from dshrig.seams.context import Effect
from dshrig_fakes.host.log import Log
from dshrig_fakes.host.turns import Steps, Turns, failures_of, promised


def gather_disposers(
    turns: Turns, effect: Effect, keep: Callable[[Disposer], None], is_wanted: Callable[[], bool]
) -> Future[None] | None:
    """Hands each disposer of an effect to `keep`. There is a Future if some are still to come."""

    def take(disposer: object) -> None:
        if callable(disposer):
            keep(disposer)
        elif disposer is not None:
            raise SeamError("Invalid effect")

    def take_later(future: Future[Any]) -> Steps[None]:
        take((yield future))

    async def take_each(disposers: AsyncIterator[object]) -> None:
        async for disposer in disposers:
            with turns:
                take(disposer)
                if not is_wanted():
                    return

    def each_of(result: object) -> Iterator[object]:
        if isinstance(result, Generator):
            # What a generator returns is a disposer too.
            yield (yield from result)
        else:
            yield from result if isinstance(result, list | tuple) else [result]

    effect = promised(effect)
    if isinstance(effect, Future):
        return turns.start(take_later(effect))
    if isinstance(effect, AsyncIterator):
        return in_background(lambda: asyncio.run(take_each(effect)))
    for disposer in each_of(effect):
        take(disposer)
    return None


class OwnedEffect:
    """One `ctx.effect`. Calling it undoes it, once."""

    def __init__(self, turns: Turns, log: Log, owned: dict[Disposer, None]) -> None:
        self._turns = turns
        self._log = log
        self._owned = owned
        self._disposers: list[Disposer] = []
        self._setup: Future[None] | None = None
        self._is_live = True
        self.undoing: Future[None] | None = None

    def set_up(self, setup: Callable[[], Effect]) -> None:
        self._owned[self] = None
        try:
            self._setup = gather_disposers(self._turns, setup(), self._keep, lambda: self._is_live)
        except Exception:
            self()
            raise
        if self._setup:
            self._turns.start(self._roll_back_on_failure())

    def __call__(self) -> Future[None] | None:
        with self._turns:
            if not self._is_live:
                return None
            self._is_live = False
            undoing = self._turns.start(self._undo())
            if undoing.done():
                return undoing.result()
            self.undoing = undoing
            return undoing

    def _keep(self, disposer: Disposer) -> None:
        self._disposers.append(disposer)
        # An effect that is handed on belongs to this one, which decides its place in the order.
        self._owned.pop(disposer, None)

    def _roll_back_on_failure(self) -> Steps[None]:
        try:
            yield self._setup
        except Exception as error:
            self._log.error(str(error))
            self()

    def _undo(self) -> Steps[None]:
        try:
            if self._setup:
                yield from failures_of([self._setup])
            while self._disposers:
                if pending := run_disposer(self._disposers.pop()):
                    yield pending
        finally:
            self._owned.pop(self, None)


def run_disposer(disposer: Disposer) -> Future[Any] | None:
    """What is left to wait for, also where another caller began the undoing."""
    result = promised(disposer())
    if isinstance(disposer, OwnedEffect):
        return disposer.undoing
    return result if isinstance(result, Future) else None

"""The guard and the path translator: `python -m benchmarks.wsl`. Commands are only read, never run."""

import gc
import os
from collections.abc import Callable
from contextlib import suppress

from benchmarks.measure import medians, show
from dshrig.reference.wsl.guard import judge
from dshrig.reference.wsl.paths import UntranslatablePath, translate_command

SMALL, LARGE, TOO_LARGE = 100_000, 1_000_000, 20_000_000
EVERYDAY = r"cd C:\src\app && git status --short | grep -v '^??' > D:\out\changes.txt"
# Without a path, the translator would return after one search.
PATH = r"ls C:\a"
Subject = Callable[[str], object]


def repeated(unit: str, size: int) -> str:
    return unit * (size // len(unit))


def numbered(unit: str, size: int) -> str:
    """No two are alike, so that no cache can stand in for the work."""
    return "".join(unit.format(100_000 + n) for n in range(size // len(unit.format(100_000))))


SHAPES: dict[str, Callable[[int], str]] = {
    "minified JSON": lambda size: f"""{PATH} '[{repeated('{"id":1,"p":"C:/a","t":[1,2]},', size)}0]'""",
    "runs of spaces": lambda size: f"{PATH}{repeated(' ' * 999 + 'a', size)}",
    "repeated rm x": lambda size: repeated("rm x; ", size) + PATH,
    "repeated paths": lambda size: repeated('ls "C:\\a b\\c" D:\\e\n', size),
    "rm of different files": lambda size: numbered("rm f{0}; ", size) + PATH,
    "pipes and redirects": lambda size: numbered('git log -{0} | grep -v "^{0}" > "$OUT/{0}"\n', size) + PATH,
    "variables": lambda size: numbered('name=f{0}; cp "$name" "$OUT/$name"\n', size) + PATH,
    "nesting, 20 deep, repeated": lambda size: repeated(f"{'echo $(' * 20}{PATH}{')' * 20}\n", size),
    "nesting, as deep as fits": lambda size: f"{'echo $(' * (size // 8)}{PATH}{')' * (size // 8)}",
}


def translate(command: str) -> None:
    with suppress(UntranslatablePath):
        translate_command(command)


def processor_time(subject: Subject, command: str, calls: int) -> Callable[[], float]:
    """For one call, in user mode. Other programs' load moves it less than it moves the clock.

    The allocator may take fresh pages from the system for each copy of a large text, and never does for a
    small one. Where a call does little but copy, that would outweigh it.
    """

    def measure() -> float:
        gc.collect()
        started = os.times().user
        for _ in range(calls):
            subject(command)
        return (os.times().user - started) / calls

    return measure


def calls_for(subject: Subject, command: str) -> int:
    """Enough to last 0.5 s, since processor time is counted in steps of up to 16 ms."""
    calls = 1
    while processor_time(subject, command, calls)() * calls < 0.5:
        calls *= 2
    return calls


def seconds(subject: Subject, *commands: str) -> list[float]:
    """Each sample lasts about as long as the longest, or only the short ones could fall in a quiet moment."""
    calls = {one: calls_for(subject, one) for one in commands}
    each = {one: processor_time(subject, one, calls[one])() for one in commands}
    longest = max(each[one] * calls[one] for one in commands)
    measures = {one: processor_time(subject, one, round(longest / each[one])) for one in commands}
    return list(medians(measures, rounds=3).values())


def main() -> None:
    subjects: dict[str, Subject] = {"translator": translate, "guard": judge}
    for name, subject in subjects.items():
        print(f"{name}, everyday command: {seconds(subject, EVERYDAY)[0] * 1e6:.0f} microseconds")
        for shape, build in SHAPES.items():
            small, large = seconds(subject, build(SMALL), build(LARGE))
            show(f"{name}, {shape}, 1 MB ({large * 1000:.1f} ms) / 100 KB", large / small, "x", at_most=12)
            if subject is judge:
                show(f"{name}, {shape}, 1 MB", large, "s", at_most=1)
        refusal, everyday = seconds(subject, repeated("rm x; ", TOO_LARGE), EVERYDAY)
        show(f"{name}, refusing 20 MB / everyday command", refusal / everyday, "x", at_most=1)


if __name__ == "__main__":
    main()

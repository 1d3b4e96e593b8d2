"""The guard and the path translator: `python -m benchmarks.wsl`. Commands are only read, never run."""

import gc
import time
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


SHAPES: dict[str, Callable[[int], str]] = {
    "minified JSON": lambda size: f"""{PATH} '[{repeated('{"id":1,"p":"C:/a","t":[1,2]},', size)}0]'""",
    "runs of spaces": lambda size: f"{PATH}{repeated(' ' * 999 + 'a', size)}",
    "repeated rm x": lambda size: repeated("rm x; ", size) + PATH,
    "repeated paths": lambda size: repeated('ls "C:\\a b\\c" D:\\e\n', size),
    "nesting, 20 deep, repeated": lambda size: repeated(f"{'echo $(' * 20}{PATH}{')' * 20}\n", size),
    "nesting, as deep as fits": lambda size: f"{'echo $(' * (size // 8)}{PATH}{')' * (size // 8)}",
}


def translate(command: str) -> None:
    with suppress(UntranslatablePath):
        translate_command(command)


def processor_time(subject: Subject, command: str, calls: int) -> Callable[[], float]:
    """For one call. Other programs' load moves it less than it moves the clock."""

    def measure() -> float:
        gc.collect()
        started = time.process_time()
        for _ in range(calls):
            subject(command)
        return (time.process_time() - started) / calls

    return measure


def calls_for(subject: Subject, command: str) -> int:
    """Enough to last 0.2 s, since Windows counts processor time in steps of 16 ms."""
    calls = 1
    while processor_time(subject, command, calls)() * calls < 0.2:
        calls *= 2
    return calls


def seconds(subject: Subject, *commands: str) -> list[float]:
    measures = {one: processor_time(subject, one, calls_for(subject, one)) for one in commands}
    return list(medians(measures, rounds=3).values())


def main() -> None:
    subjects: dict[str, Subject] = {"translator": translate, "guard": judge}
    for name, subject in subjects.items():
        print(f"{name}, everyday command: {seconds(subject, EVERYDAY)[0] * 1e6:.0f} microseconds")
        for shape, build in SHAPES.items():
            small, large = seconds(subject, build(SMALL), build(LARGE))
            show(f"{name}, {shape}, 1 MB ({large * 1000:.1f} ms) / 100 KB", large / small, "x", at_most=12)
        refusal, everyday = seconds(subject, repeated("rm x; ", TOO_LARGE), EVERYDAY)
        show(f"{name}, refusing 20 MB / everyday command", refusal / everyday, "x", at_most=1)


if __name__ == "__main__":
    main()

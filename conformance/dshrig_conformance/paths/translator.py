"""The translator under test."""

from collections.abc import Sequence
from dataclasses import dataclass

from dshrig_conformance.jsonl_program import JsonlProgram, NoAnswer

SOURCE = "docs/wsl.md"


@dataclass(frozen=True)
class Translator:
    program: JsonlProgram

    def __call__(self, command: str) -> str:
        return self.each([command])[0]

    def each(self, commands: Sequence[str]) -> list[str]:
        answers = self.program.ask_all(commands)
        for command, answer in zip(commands, answers, strict=True):
            if not isinstance(answer.get("command"), str):
                raise NoAnswer(f'the answer to {command!r} has no "command" that is a string: {answer}')
        return [answer["command"] for answer in answers]


def counter_example(command: str, actual: str, expected: str) -> AssertionError:
    """Not through repr, which would double every backslash."""
    return AssertionError(f"command:  {command}\nbecame:   {actual}\nexpected: {expected}")

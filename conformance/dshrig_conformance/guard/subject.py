"""The guard under test."""

from dshrig_conformance.jsonl_program import JsonlProgram

SOURCE = "docs/wsl.md"


class Guard:
    def __init__(self, program: JsonlProgram) -> None:
        self.program = program

    def refuses(self, commands: list[str]) -> list[bool]:
        verdicts = []
        for command, answer in zip(commands, self.program.ask_all(commands), strict=True):
            verdict = answer.get("dangerous")
            if not isinstance(verdict, bool):
                raise AssertionError(f'The answer to {command!r} has no "dangerous" that is true or false.')
            verdicts.append(verdict)
        return verdicts

    def expect(self, command: str, *, dangerous: bool, because: str) -> None:
        if self.refuses([command]) != [dangerous]:
            raise AssertionError(f"Counter-example: {command!r} is {verb(not dangerous)}, but {because}.")


def verb(dangerous: bool) -> str:
    return "refused" if dangerous else "allowed"

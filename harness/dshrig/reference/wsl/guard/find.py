"""What `find` deletes, runs and prints."""

from typing import NamedTuple

from dshrig.reference.wsl.guard.syntax import EVERY_FILE, UNKNOWN

_STARTS_COMMAND = ("-exec", "-execdir", "-ok", "-okdir")
_PATTERNS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-lname", "-printf")
_SELECTS_NOTHING = (
    *("-type", "-depth", "-d", "-mindepth", "-maxdepth", "-xdev", "-mount", "-follow"),
    *("-print", "-print0", "-printf", "-H", "-L", "-P"),
)


class Search(NamedTuple):
    deletes_tree: bool
    # Stands for each file that it finds.
    found: str
    commands: list[list[str]]


def read_search(arguments: list[str]) -> Search:
    deletes = selects = is_shallow = False
    commands = []
    rest = iter(arguments)
    for argument in rest:
        value = next(rest, "") if argument in (*_PATTERNS, "-maxdepth", "-type") else ""
        if argument in _STARTS_COMMAND:
            command: list[str] = []
            for word in rest:
                if word == ";" or (word == "+" and command[-1:] == ["{}"]):
                    break
                command.append(word)
            found = "./" + (UNKNOWN if selects or is_shallow else EVERY_FILE)
            commands.append([word.replace("{}", found) for word in command])
            # Its exit status is a test.
            selects = True
        elif argument == "-delete":
            deletes = True
        elif argument == "-maxdepth":
            is_shallow = value in ("0", "1")
        elif argument == "-type":
            selects |= "f" not in value
        elif argument.startswith("-") and argument not in _SELECTS_NOTHING:
            selects |= value != "*"
    return Search(deletes and not is_shallow, UNKNOWN if selects or is_shallow else EVERY_FILE, commands)

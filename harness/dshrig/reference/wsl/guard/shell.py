"""Walks a syntax tree as bash would run it, down every branch, and stops at the first danger.

Each step returns the text that it would print, as far as that is known, so that a pipe can feed a shell.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import dropwhile

from dshrig.reference.wsl.guard import dangers
from dshrig.reference.wsl.guard.escapes import quote
from dshrig.reference.wsl.guard.expansion import DEFAULT_IFS, Expansion, variable_of
from dshrig.reference.wsl.guard.limits import Budget, Refused, Unparsable
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.programs import PROGRAMS
from dshrig.reference.wsl.guard.reader import Reader, parse
from dshrig.reference.wsl.guard.syntax import (
    DECLARATIONS,
    MAKES_REFERENCES,
    UNKNOWN,
    Arithmetic,
    Assignment,
    Block,
    Command,
    ForLoop,
    Function,
    Node,
    Parameter,
    Redirect,
    Redirected,
    Substitution,
    Text,
    Word,
)
from dshrig.reference.wsl.guard.variables import FOLDER, Value, Variables
from dshrig.reference.wsl.guard.wrappers import WRAPPERS

_STDIN_PATHS = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
_STDOUT_PATHS = ("/dev/stdout", "/dev/fd/1")
_ASSIGNMENT = re.compile(r"(\w++)=(.*)", re.DOTALL)
# `IFS= read -r line` sets a variable that outlives the command.
_SETS_VARIABLES = [[name] for name in ("read", *DECLARATIONS)]
_STEPS_PER_NODE = 4
_STEPS_PER_TRIAL = 10_000
# Appending multiplies the possible values, so only this many of each side are followed.
_APPENDED = 8


@dataclass
class _Call:
    """A running function: how many forks were open when it began, and how often it has called itself."""

    forks: int
    self_calls: int = 0
    forked: bool = False


class Shell:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.variables = Variables()
        self.aliases: dict[str, str] = {}
        self.traps: list[str] = []
        # By a function that is surely defined, as in `shutdown() { ...; }; trap shutdown EXIT`.
        self.hidden_programs: set[str] = set()
        self._functions: dict[str, Node] = {}
        self._calls: dict[int, _Call] = {}
        self._forks: list[str] = []
        self._files: dict[str, list[str]] = {}
        self._sinks: dict[str, Node] = {}

    def start(self, command: str, stdin: str, env: Mapping[str, str]) -> None:
        for name, value in {"SHELL": "bash", "BASH": "bash", "0": "bash", **env, "IFS": DEFAULT_IFS}.items():
            self.variables.set(name, [(value,)])
        # Bash expands this variable, and runs the file that it names, before the command.
        startup = Reader(env.get("BASH_ENV", ""), self.budget).quoted(here_document=True)
        for expansion in self._expansions([startup], stdin) if startup else ():
            self.run_script(self.read_file(expansion.text(startup), stdin), "")
        self.run_script(command, stdin)

    def run_script(self, script: str, stdin: str) -> str:
        outer, self.traps = self.traps, []
        output = self._joined([self._run(batch, stdin) for batch in parse(script, self.budget)])
        traps, self.traps = self.traps, outer
        with self.budget:
            for trap in traps:
                self.run_script(trap, stdin)
        return output

    def run_wrapped(self, vector: list[str], stdin: str) -> str:
        self.budget.spend(len(vector) + sum(map(len, vector)) // 4)
        with self.budget, self.variables.branch():
            for start, word in enumerate(vector):
                if not (assignment := _ASSIGNMENT.fullmatch(word)):
                    return self._invoke(vector[start:], stdin, sees_functions=False)
                self.variables.set(assignment[1], [(assignment[2],)])
        return ""

    def would_refuse(self, text: str) -> bool:
        """If it were a script. Text that is no bash is data."""
        try:
            with self.budget, self.budget.at_most(_STEPS_PER_TRIAL):
                Shell(self.budget).start(text, "", {})
        except Refused as refusal:
            return not isinstance(refusal, Unparsable)
        return False

    @contextmanager
    def child(self) -> Iterator[None]:
        hidden, self.hidden_programs = self.hidden_programs, set()
        with self.variables.subshell():
            yield
        self.hidden_programs = hidden

    def folders(self) -> list[str]:
        """Where the script may be. Empty text for the folder that it started in."""
        folders = ["".join(value) for value in self.variables.get(FOLDER)] or [""]
        self.budget.spend(sum(map(len, folders)) // 16)
        return folders

    def read_file(self, path: str, stdin: str) -> str:
        """Only files that the script itself has written are known."""
        text = stdin if path in _STDIN_PATHS else "".join(self._files.get(dangers.normal_path(path), UNKNOWN))
        self.budget.spend(len(text) // 16)
        return text

    def write_file(self, path: str, text: str, *, appends: bool) -> None:
        path = dangers.normal_path(path)
        if path in self._sinks:
            self._run(self._sinks.pop(path), text)
        elif appends:
            self._files.setdefault(path, []).append(text)
        elif path != "/dev/null":
            self._files[path] = [text]

    def _run(self, node: Node, stdin: str) -> str:
        self.budget.spend(_STEPS_PER_NODE)
        with self.budget:
            match node:
                case Command() | Redirected():
                    return self._redirected(node, stdin)
                case Block():
                    return self._block(node, stdin)
                case ForLoop(header, body):
                    values: list[Value] = [(each,) for value in self._values(header, stdin) for each in value]
                    self.variables.set(header.name, values)
                    return self._run(body, stdin)
                case Function(name, body):
                    if self.variables.in_outermost_scope and not self._calls:
                        self.hidden_programs.add(name)
                    # A trap or a child shell may call it where the guard cannot see.
                    self._functions[name] = body
                    with self.variables.subshell():
                        self._call(name, [UNKNOWN], UNKNOWN)
                    return ""

    def _block(self, block: Block, stdin: str) -> str:
        forks = block.kind in ("pipeline", "background")
        self._forks += [block.kind] * forks
        scope = self.variables.branch() if block.kind == "branch" else self.variables.subshell()
        outputs = []
        with nullcontext() if block.kind == "sequence" else scope:
            for item in block.items:
                outputs.append(self._run(item, stdin))
                if block.kind == "pipeline":
                    stdin = outputs[-1]
        if forks:
            self._forks.pop()
        return stdin if block.kind == "pipeline" else self._joined(outputs)

    def _redirected(self, node: Command | Redirected, stdin: str) -> str:
        written: list[tuple[str, bool]] = []
        for redirect in node.redirects:
            stdin = self._open(redirect, stdin, written)
        output = self._command(node, stdin) if isinstance(node, Command) else self._run(node.body, stdin)
        for path, appends in written:
            self.write_file(path, output, appends=appends)
        piped = (path in _STDOUT_PATHS or path.startswith("/dev/fd/pipe") for path, _ in written)
        return output if all(piped) else ""

    def _open(self, redirect: Redirect, stdin: str, written: list[tuple[str, bool]]) -> str:
        """Returns the command's stdin, and adds to `written` where its stdout goes."""
        descriptor, operator, word = redirect
        texts = [expansion.text(word) for expansion in self._expansions([word], stdin)]
        if ">" in operator:
            paths = [text for text in texts if not (operator == ">&" and (text.isdigit() or text == "-"))]
            if any(dangers.is_block_device(path, self.folders()) for path in paths):
                raise Refused(dangers.REDIRECT)
            if descriptor in ("", "1") and operator != "<>":
                folder = "/dev/fd/" if operator == ">&" else ""
                written += [(folder + path, ">>" in operator) for path in texts]
            return stdin
        if operator in ("<", "<&"):
            texts = [self.read_file(f"/dev/fd/{path}" if "&" in operator else path, stdin) for path in texts]
        if descriptor in ("", "0"):
            return "\n".join(texts)
        self._files[f"/dev/fd/{descriptor}"] = texts
        return stdin

    def _command(self, command: Command, stdin: str) -> str:
        if command.inert:
            self._substitute(command.inert, stdin, {}, [])
        elif not command.words and not command.assignments:
            # As in `$(<file)`.
            return stdin
        # The words are expanded before the assignments in front of them take effect.
        vectors = [self._vector(command.words, each) for each in self._expansions(command.words, stdin)]
        temporary = command.assignments and command.words and vectors[0][:1] not in _SETS_VARIABLES
        with self.variables.subshell() if temporary else nullcontext():
            for assignment in command.assignments:
                values = self._values(assignment, stdin)
                if _declares_reference(vectors[0]):
                    self.variables.refer(assignment.name, "")
                    self.variables.set(assignment.name, [(UNKNOWN,)])
                    self.variables.refer(assignment.name, "".join(values[0]))
                else:
                    self.variables.set(assignment.name, values)
            return self._joined([self._invoke(vector, stdin) for vector in vectors])

    def _vector(self, words: list[Word], expansion: Expansion) -> list[str]:
        """The arguments of a program that the guard knows nothing of are left unexpanded."""
        fields = expansion.fields(words)
        first = next(fields, None)
        if first is None:
            return []
        parameters = [part.name for part in words[0] if isinstance(part, Parameter)]
        if first == UNKNOWN and len(parameters) == 1:
            first = dangers.program_in_variable(parameters[0])
        if first == UNKNOWN and all(isinstance(part, Arithmetic) or part.quoted for part in words[0]):
            # In quotes it is some program, and cannot be empty or a wrapper with its options.
            first = "./" + first
        name = dangers.program_name(first)
        tables = (PROGRAMS, WRAPPERS, self._functions, self.aliases)
        known = dangers.may_destroy(name) or "/" in first or any(name in table for table in tables)
        return [first, *fields] if known else [first]

    def _invoke(self, vector: list[str], stdin: str, *, sees_functions: bool = True) -> str:
        if not vector:
            return ""
        first, *arguments = vector
        name = dangers.program_name(first)
        is_hidden = sees_functions and first in self.hidden_programs
        folders = self.folders()
        self.budget.spend(len(arguments) * (sum(map(len, folders)) // 16 + len(folders) - 1))
        if not is_hidden and (reason := dangers.danger(name, arguments, folders)):
            raise Refused(reason)
        outputs = []
        if sees_functions and first in self.aliases:
            text = self.aliases.pop(first)
            outputs.append(self.run_script(" ".join([text, *map(quote, arguments)]), stdin))
            self.aliases[first] = text
        if sees_functions and first in self._functions:
            outputs.append(self._call(first, arguments, stdin))
        if name in PROGRAMS:
            outputs.append(PROGRAMS[name](self, arguments, stdin))
        elif name == "command" and arguments[:1] == ["-v"]:
            outputs.append("\n".join(arguments[1:]))
        elif name in WRAPPERS:
            self.budget.spend(len(stdin) // 4 if name in ("xargs", "parallel") else 0)
            for inner in WRAPPERS[name](arguments, stdin):
                outputs.append(self.run_wrapped(inner, "" if name == "xargs" else stdin))
        elif first == UNKNOWN:
            # It may be empty or a wrapper, as `$SUDO` is.
            self.run_wrapped(list(dropwhile(UNKNOWN.__eq__, arguments)), stdin)
        elif "/" in first and (script := self.read_file(first, "")) != UNKNOWN and _is_shell_script(script):
            outputs.append(self.run_wrapped(["sh", "-c", script, first, *arguments], stdin))
        return self._joined(outputs) if outputs else UNKNOWN

    def _call(self, name: str, arguments: list[str], stdin: str) -> str:
        body = self._functions[name]
        if call := self._calls.get(id(body)):
            forks = self._forks[call.forks :]
            call.self_calls += 1
            call.forked |= bool(forks)
            if "background" in forks or (call.forked and call.self_calls > 1):
                raise Refused(dangers.FORK_BOMB)
            return UNKNOWN
        self._calls[id(body)] = _Call(len(self._forks))
        outer = self.variables.get("@")
        self.variables.set("@", [tuple(arguments)])
        output = self._run(body, stdin)
        self.variables.set("@", outer)
        del self._calls[id(body)]
        return output

    def _values(self, assignment: Assignment, stdin: str) -> list[Value]:
        name, words, is_array, appends = assignment
        values = [
            tuple(expansion.fields(words)) if is_array else (expansion.text(words[0]),)
            for expansion in self._expansions(words, stdin)
        ]
        if not appends:
            return values
        values = [
            old + new for old in self.variables.get(name)[:_APPENDED] or [()] for new in values[:_APPENDED]
        ]
        self.budget.spend(sum(len(each) + 1 for value in values for each in value) // 16)
        return values if is_array else [("".join(value),) for value in values]

    def _expansions(self, words: list[Word], stdin: str) -> Iterator[Expansion]:
        outputs: dict[int, str] = {}
        names: list[str] = []
        self._substitute(words, stdin, outputs, names)
        for choice in self.variables.choices(names) if names else [{}]:
            self.budget.spend(_STEPS_PER_NODE)
            yield Expansion(self.variables, choice, outputs, self.budget)

    def _substitute(self, words: list[Word], stdin: str, outputs: dict[int, str], names: list[str]) -> None:
        """Judges each substitution in `words`, and collects its text and the variables that are used."""
        pending = [part for word in reversed(words) for part in reversed(word) if type(part) is not Text]
        self.budget.spend(sum(map(len, words)))
        while pending:
            match part := pending.pop():
                case Parameter():
                    names.append(variable_of(part))
                    pending += reversed(part.operand)
                    if part.operator in ("=", ":="):
                        self._assign_default(part)
                case Arithmetic():
                    pending += reversed(part.inside)
                case Substitution(opener, body, _):
                    with self.variables.subshell():
                        output = self._run(body, "" if opener == ">(" else stdin)
                    if opener == "$(":
                        outputs[id(part)] = output.rstrip("\n")
                        continue
                    path = outputs[id(part)] = f"/dev/fd/pipe{len(self._files)}"
                    self._files[path] = [output]
                    if opener == ">(":
                        self._sinks[path] = body

    def _assign_default(self, parameter: Parameter) -> None:
        """As in `: "${name:=value}"`."""
        default = "".join(part.text if isinstance(part, Text) else UNKNOWN for part in parameter.operand)
        if UNKNOWN not in default and not any(map(any, self.variables.get(parameter.name))):
            self.variables.set(parameter.name, [(default,), (UNKNOWN,)])

    def _joined(self, outputs: list[str]) -> str:
        if len(outputs) == 1:
            return outputs[0]
        self.budget.spend(sum(map(len, outputs)) // 16)
        # Unknown output would otherwise stick to the first word of the next line.
        return "".join(UNKNOWN + "\n" if output == UNKNOWN else output for output in outputs)


def _declares_reference(vector: list[str]) -> bool:
    return bool(vector and vector[0] in MAKES_REFERENCES and read_options(vector[1:]).values("n"))


def _is_shell_script(text: str) -> bool:
    return not text.startswith("#!") or bool(re.match(r"#![^\n]*[/ ](?:ba|da|z|k)?sh\b", text))

"""Walks a syntax tree as bash would run it, down every branch, and stops at the first danger.

Each step returns the text that it would print, as far as that is known, so that a pipe can feed a shell.
Where nothing reads that text, the step is not `heard`, and may leave it unknown.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile

from dshrig.reference.wsl.guard import dangers
from dshrig.reference.wsl.guard.commands import literal_fields
from dshrig.reference.wsl.guard.escapes import quote
from dshrig.reference.wsl.guard.expansion import DEFAULT_IFS, Expansion, variable_of
from dshrig.reference.wsl.guard.limits import Budget, Refused, Unparsable
from dshrig.reference.wsl.guard.options import read_options
from dshrig.reference.wsl.guard.programs import ONLY_PRINT, PROGRAMS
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
_FOLLOWED = frozenset((*PROGRAMS, *WRAPPERS))
# `coproc` is no program, and starts one.
_PLAIN_COMMAND = re.compile(r" *+(?!coproc)(\w[\w.-]*+)(?: [\w ./=-]*+)?", re.ASCII)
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
    def __init__(self, budget: Budget, inherited: Variables | None = None) -> None:
        self.budget = budget
        self.variables = Variables(inherited)
        self.aliases: dict[str, str] = {}
        self.traps: list[str] = []
        # By a function that is surely defined, as in `shutdown() { ...; }; trap shutdown EXIT`.
        self.hidden_programs: set[str] = set()
        self._functions: dict[str, Node] = {}
        self._calls: dict[int, _Call] = {}
        self._forks: list[str] = []
        self._files: dict[str, list[str]] = {}
        self._sinks: dict[str, list[Node]] = {}

    def start(self, command: str, stdin: str, env: Mapping[str, str]) -> None:
        for name, value in {"SHELL": "bash", "BASH": "bash", "0": "bash", **env, "IFS": DEFAULT_IFS}.items():
            self.variables.set(name, [(value,)])
        # Bash expands this variable, and runs the file that it names, before the command.
        startup = Reader(env.get("BASH_ENV", ""), self.budget).quoted(here_document=True)
        for expansion in self._expansions([startup], stdin) if startup else ():
            self.run_script(self.read_file(expansion.text(startup), stdin), "")
        self.run_script(command, stdin, heard=False)

    def run_script(self, script: str, stdin: str, *, heard: bool = True) -> str:
        outer, self.traps = self.traps, []
        with self.budget:
            output = self._joined(
                [self._sequence(batch, stdin, heard) for batch in parse(script, self.budget)]
            )
            traps, self.traps = self.traps, outer
            for trap in traps:
                self.run_script(trap, stdin)
        return output

    def run_wrapped(self, vector: list[str], stdin: str) -> str:
        self.budget.spend(len(vector) + sum(map(len, vector)) // 4)
        output = ""
        self.variables.enter()
        with self.budget:
            for start, word in enumerate(vector):
                if not (assignment := _ASSIGNMENT.fullmatch(word)):
                    output = self._invoke(word, vector[start + 1 :], stdin, sees_functions=False)
                    break
                self.variables.set(assignment[1], [(assignment[2],)])
        self.variables.leave_branch()
        return output

    def reason_against(self, text: str) -> str | None:
        """If a child shell ran it. Text that is no bash is data."""
        # Inline code may start a great many, and a new shell costs more than most of them do.
        if (plain := _PLAIN_COMMAND.fullmatch(text)) and not _is_followed(plain[1], heard=False):
            return None
        child = Shell(self.budget, self.variables)
        child.variables.set("IFS", [(DEFAULT_IFS,)])
        try:
            with self.budget, self.budget.at_most(_STEPS_PER_TRIAL):
                child.run_script(text, "", heard=False)
        except Refused as refusal:
            return None if isinstance(refusal, Unparsable) else str(refusal)
        return None

    @contextmanager
    def child(self) -> Iterator[None]:
        hidden, self.hidden_programs = self.hidden_programs, set()
        self.variables.enter()
        yield
        self.variables.leave()
        self.hidden_programs = hidden

    def folders(self) -> list[str]:
        """Where the script may be. Empty text for the folder that it started in."""
        folders = ["".join(value) for value in self.variables.get(FOLDER)] or [""]
        self.budget.spend(sum(map(len, folders)) // 16 + len(folders) - 1)
        return folders

    def read_file(self, path: str, stdin: str) -> str:
        """Only files that the script itself has written are known."""
        text = stdin if path in _STDIN_PATHS else "".join(self._files.get(dangers.normal_path(path), UNKNOWN))
        self.budget.spend(len(text) // 16)
        return text

    def write_file(self, path: str, text: str, *, appends: bool) -> None:
        path = dangers.normal_path(path)
        if path in self._sinks:
            self._sequence(self._sinks.pop(path), text, heard=False)
        elif appends:
            self._files.setdefault(path, []).append(text)
        elif path != "/dev/null":
            self._files[path] = [text]

    def _run(self, node: Node, stdin: str, heard: bool) -> str:
        if isinstance(node, Command) and not node.redirects:
            return self._command(node, stdin, heard)
        self.budget.spend(_STEPS_PER_NODE)
        with self.budget:
            if isinstance(node, Block):
                return self._block(node, stdin, heard)
            if isinstance(node, ForLoop):
                values = self._values(node.header, stdin)
                self.variables.set(node.header.name, [(each,) for value in values for each in value])
                return self._run(node.body, stdin, heard)
            if isinstance(node, Function):
                return self._define(node)
            return self._redirected(node, stdin, heard)

    def _define(self, function: Function) -> str:
        if self.variables.in_outermost_scope and not self._calls:
            self.hidden_programs.add(function.name)
        # A trap or a child shell may call it where the guard cannot see.
        self._functions[function.name] = function.body
        self.variables.enter()
        self._call(function.name, [UNKNOWN], UNKNOWN)
        self.variables.leave()
        return ""

    def _sequence(self, items: list[Node], stdin: str, heard: bool) -> str:
        if heard:
            return self._joined([self._run(item, stdin, heard) for item in items])
        for item in items:
            self._run(item, stdin, heard)
        return UNKNOWN

    def _block(self, block: Block, stdin: str, heard: bool) -> str:
        kind, items = block
        if kind == "sequence":
            return self._sequence(items, stdin, heard)
        self.variables.enter()
        if kind == "branch":
            output = self._sequence(items, stdin, heard)
            self.variables.leave_branch()
            return output
        self._forks += [kind] * (kind != "subshell")
        if kind == "pipeline":
            for item in items[:-1]:
                stdin = self._run(item, stdin, heard=True)
            items = items[-1:]
        output = self._sequence(items, stdin, heard)
        if kind != "subshell":
            self._forks.pop()
        self.variables.leave()
        return output

    def _redirected(self, node: Command | Redirected, stdin: str, heard: bool) -> str:
        written: list[tuple[str, bool]] = []
        for redirect in node.redirects:
            stdin = self._open(redirect, stdin, written)
        heard = heard or bool(written)
        output = (
            self._command(node, stdin, heard)
            if isinstance(node, Command)
            else self._run(node.body, stdin, heard)
        )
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

    def _command(self, command: Command, stdin: str, heard: bool) -> str:
        self.budget.spend(_STEPS_PER_NODE + len(command.literals))
        if not (program := command.program):
            return self._general_command(command, stdin)
        if not self._follows(program, heard):
            if command.words:
                self._substitute(command.words, stdin, None)
            return UNKNOWN
        literals = literal_fields(command.literals)
        if not command.words:
            return self._invoke(program, literals, stdin)
        vectors = [
            [*literals, *each.fields(command.words)] for each in self._expansions(command.words, stdin)
        ]
        return self._joined([self._invoke(program, vector, stdin) for vector in vectors])

    def _follows(self, word: str, heard: bool) -> bool:
        """The arguments of any other program are left unexpanded."""
        return word in self._functions or word in self.aliases or _is_followed(word, heard)

    def _general_command(self, command: Command, stdin: str) -> str:
        if command.inert:
            self._substitute(command.inert, stdin, None)
        elif not command.words and not command.assignments:
            # As in `$(<file)`.
            return stdin
        # The words are expanded before the assignments in front of them take effect.
        words = command.words
        vectors = [self._vector(words, each) for each in self._expansions(words, stdin)] if words else [[]]
        is_temporary = command.assignments and words and vectors[0][:1] not in _SETS_VARIABLES
        if is_temporary:
            self.variables.enter()
        for assignment in command.assignments:
            values = self._values(assignment, stdin)
            if _declares_reference(vectors[0]):
                self.variables.refer(assignment.name, "")
                self.variables.set(assignment.name, [(UNKNOWN,)])
                self.variables.refer(assignment.name, "".join(values[0]))
            else:
                self.variables.set(assignment.name, values)
        outputs = [self._invoke(vector[0], vector[1:], stdin) if vector else "" for vector in vectors]
        if is_temporary:
            self.variables.leave()
        return self._joined(outputs)

    def _vector(self, words: Sequence[Word], expansion: Expansion) -> list[str]:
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
        return [first, *fields] if self._follows(first, heard=True) else [first]

    def _invoke(self, first: str, arguments: list[str], stdin: str, *, sees_functions: bool = True) -> str:
        name = dangers.program_name(first)
        if not (sees_functions and first in self.hidden_programs):
            dangers.refuse_danger(name, arguments, self.folders)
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
        output = self._run(body, stdin, heard=True)
        self.variables.set("@", outer)
        del self._calls[id(body)]
        return output

    def _values(self, assignment: Assignment, stdin: str) -> list[Value]:
        name, words, is_array, appends = assignment
        if not (is_array or appends) and len(words[0]) == 1 and isinstance(only := words[0][0], Text):
            self.budget.spend(len(only.text))
            return [(only.text,)]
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

    def _expansions(self, words: Sequence[Word], stdin: str) -> Iterator[Expansion]:
        outputs: dict[int, str] = {}
        names = self._substitute(words, stdin, outputs)
        for choice in self.variables.choices(names) if names else [{}]:
            self.budget.spend(_STEPS_PER_NODE)
            yield Expansion(self.variables, choice, outputs, self.budget)

    def _substitute(self, words: Sequence[Word], stdin: str, outputs: dict[int, str] | None) -> list[str]:
        """Judges each substitution, and puts its text in `outputs`. Returns the variables that are used."""
        names = []
        for word in words:
            self.budget.spend(len(word))
            for part in word:
                if isinstance(part, Substitution):
                    self._run_substitution(part, stdin, outputs)
                elif isinstance(part, Parameter):
                    names.append(variable_of(part))
                    if part.operator in ("=", ":="):
                        self._assign_default(part)
                    if part.operand:
                        with self.budget:
                            names += self._substitute([part.operand], stdin, outputs)
                elif isinstance(part, Arithmetic):
                    names += self._substitute([part.inside], stdin, outputs)
        return names

    def _run_substitution(self, part: Substitution, stdin: str, outputs: dict[int, str] | None) -> None:
        self.variables.enter()
        with self.budget:
            output = self._sequence(part.body, "" if part.opener == ">(" else stdin, outputs is not None)
        self.variables.leave()
        if outputs is None:
            return
        if part.opener == "$(":
            outputs[id(part)] = output.rstrip("\n")
            return
        path = outputs[id(part)] = f"/dev/fd/pipe{len(self._files)}"
        self._files[path] = [output]
        if part.opener == ">(":
            self._sinks[path] = part.body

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


def _is_followed(word: str, heard: bool) -> bool:
    if word in _FOLLOWED:
        return heard or word not in ONLY_PRINT
    return "/" in word or dangers.may_destroy(name := dangers.program_name(word)) or name in _FOLLOWED


def _declares_reference(vector: list[str]) -> bool:
    return bool(vector and vector[0] in MAKES_REFERENCES and read_options(vector[1:]).values("n"))


def _is_shell_script(text: str) -> bool:
    return not text.startswith("#!") or bool(re.match(r"#![^\n]*[/ ](?:ba|da|z|k)?sh\b", text))

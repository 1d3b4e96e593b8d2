"""Programs that run another program, and what each would run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import TypeAlias

from dshrig.reference.wsl.guard.deletes import GIT_VALUED
from dshrig.reference.wsl.guard.escapes import quote, unescape
from dshrig.reference.wsl.guard.limits import MAX_CHARACTERS, Refused, too_long
from dshrig.reference.wsl.guard.options import Arguments, read_options
from dshrig.reference.wsl.guard.syntax import IN_FOLDER, UNKNOWN

# From a wrapper's arguments and stdin, the argument vectors that it starts.
Unwrap: TypeAlias = Callable[[list[str], str], Iterator[list[str]]]


@dataclass(frozen=True)
class _Prefix:
    """`wrapper [options] [own operands] command...`. Option names are given as `read_options` takes them."""

    valued: str = ""
    own_operands: int = 0
    runs_nothing: str = ""
    script: str = ""
    folder: str = ""
    joins: bool = False
    defaults_to_shell: bool = False

    def __call__(self, arguments: list[str], stdin: str) -> Iterator[list[str]]:
        valued = f"{self.valued} {self.script} {self.folder}"
        read = read_options(arguments, valued)
        options, command = read.options, read.operands[self.own_operands :]
        if self.own_operands:
            read = read_options(command, valued)
            read, command = read._replace(options=options + read.options), read.operands
        if read.values(f"{self.runs_nothing} help version"):
            return
        yield from (["sh", "-c", script] for script in read.values(self.script))
        if command:
            yield _entering(read, self.folder, ["sh", "-c", " ".join(command)] if self.joins else command)
        elif self.defaults_to_shell:
            yield _entering(read, self.folder, ["sh"])


def _entering(read: Arguments, options: str, command: list[str]) -> list[str]:
    """`options` name the folder that the wrapper runs its command in."""
    folders = read.values(options)
    return [IN_FOLDER, folders[-1], *command] if folders else command


def _sudo(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    read = read_options(
        arguments,
        "u user g group h host p prompt C close-from D chdir R chroot r role t type T command-timeout "
        "U other-user a c login!",
    )
    if not read.values("l list e edit v validate V version K help"):
        command = read.operands or (["sh"] if read.values("s shell i login") else [])
        yield _entering(read, "D chdir", ["env", *command])


def _env(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    """Assignments stay in front of the command, for the shell to take."""
    valued = "u unset C chdir a argv0 S split-string"
    for end in range(1, min(len(arguments), 32) + 1):
        # What follows the string is not env's own, even where it looks like an option.
        read = read_options(arguments[:end], valued)
        if any(strings := read.values("S split-string")):
            words = _split(strings[0].replace("\\_", " "))
            yield _entering(read, "C chdir", ["env", *words, *arguments[end:]])
            return
    read = read_options(arguments, valued)
    yield _entering(read, "C chdir", read.operands[read.operands[:1] == ["-"] :])


def _su(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    scripts = "c command session-command"
    read = read_options(arguments, f"{scripts} s shell g group G supp-group u user w", anywhere=True)
    if read.values(scripts):
        yield from (["sh", "-c", script] for script in read.values(scripts))
    elif read.values("u user"):
        yield read.operands
    else:
        yield ["sh", *[operand for operand in read.operands if operand != "-"][1:]]


def _script(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    scripts = read_options(arguments, "c command", anywhere=True).values("c command")
    yield from (["sh", "-c", script] for script in scripts)


def _watch(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    read = read_options(arguments, "n interval q equexit d?")
    yield read.operands if read.values("x exec") else ["sh", "-c", " ".join(read.operands)]


def _xargs(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    read = read_options(
        arguments,
        "a arg-file d delimiter E e? I i? L l? n max-args P max-procs s max-chars process-slot-var",
    )
    delimiters = ["\0"] if read.values("0 null") else [unescape(each) for each in read.values("d delimiter")]
    command = read.operands or ["echo"]
    if markers := read.values("I i replace"):
        marker = markers[0] or "{}"
        uses = sum(word.count(marker) for word in command)
        for item in dict.fromkeys(filter(None, stdin.split("".join(delimiters) or "\n"))) or [UNKNOWN]:
            if len(item) * uses > MAX_CHARACTERS:
                raise too_long()
            yield [word.replace(marker, item) for word in command]
        return
    items = list(filter(None, stdin.split(delimiters[0]))) if any(delimiters) else _split(stdin)
    if read.values("n max-args") == ["1"] and items:
        yield from ([*command, item] for item in dict.fromkeys(items))
    else:
        yield command + items


def _parallel(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    operands = read_options(arguments, "j jobs P n N L S sshlogin a I d colsep joblog results halt").operands
    command = list(takewhile(lambda word: not word.startswith(":::"), operands))
    items = operands[len(command) + 1 :] or stdin.splitlines()
    yield ["sh", "-c", " ".join([*command, *map(quote, items)]) if command else "\n".join(items)]


def _fd(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    rest = iter(arguments)
    for argument in rest:
        if argument in ("-x", "-X", "--exec", "--exec-batch"):
            yield list(takewhile(lambda word: word != ";", rest))


def _wsl(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    read = read_options(
        arguments[arguments[:1] == ["~"] :], "d distribution distribution-id u user cd shell-type e exec"
    )
    if read.values("shutdown terminate t"):
        raise Refused("power control: wsl.exe")
    if read.values("unregister"):
        raise Refused("disk tool: wsl.exe --unregister")
    start = next((index for index, word in enumerate(arguments) if word in ("-e", "--exec")), None)
    if start is not None and read.values("e exec"):
        commands = [arguments[start + 1 :]]
    elif len(read.operands) == 1:
        # One word may be a whole command line for the distribution's shell.
        commands = [read.operands, ["sh", "-c", *read.operands]]
    else:
        commands = [read.operands or ["sh"]]
    yield from (_entering(read, "cd", command) for command in commands)


def _subcommands(own: str, inner: dict[str, Unwrap], arguments: list[str], stdin: str) -> Iterator[list[str]]:
    if inner.keys().isdisjoint(arguments):
        return
    verb, *rest = read_options(arguments, own).operands or [""]
    if verb in inner:
        yield from inner[verb](rest, stdin)


def _tool(own: str = "", **inner: Unwrap) -> Unwrap:
    return partial(_subcommands, own, inner)


def _split(text: str) -> list[str]:
    words = re.findall(r"""(?:[^\s'"\\]|\\.|'[^']*+'|"[^"]*+")++""", text)
    return [re.sub(r"""\\(.)|'([^']*)'|"([^"]*)\"""", r"\1\2\3", word) for word in words]


_IN_CONTAINER = _Prefix(
    "e env env-file u user v volume p publish name network net mount platform entrypoint l label "
    "m memory cpus gpus h hostname device cap-add cap-drop add-host restart pull security-opt shm-size",
    own_operands=1,
    folder="w workdir",
)
_CONTAINER_VERBS: dict[str, Unwrap] = {"exec": _IN_CONTAINER, "run": _IN_CONTAINER}
_COMPOSE = _tool("f file p project-name profile env-file", **_CONTAINER_VERBS)
_DOCKER = _tool("H host c context", compose=_COMPOSE, container=_COMPOSE, **_CONTAINER_VERBS)
_IN_WINDOW = _Prefix("s n t c e x y", joins=True)
_RUN = _tool(run=_Prefix("n name p prefix python with project directory group extra"))
_NPX = _Prefix("p package w workspace", script="c call")


def _package_manager(arguments: list[str], stdin: str) -> Iterator[list[str]]:
    verb, *rest = read_options(arguments, "C dir cwd prefix F filter workspace").operands or [""]
    if verb in ("exec", "x", "dlx"):
        yield from _NPX(rest, stdin)
    elif verb in ("rimraf", "del-cli", "premove", "shx"):
        # pnpm and yarn run a package's program by its name, where that is no verb of theirs, as `rm` is.
        yield [verb, *rest]


WRAPPERS: dict[str, Unwrap] = {
    **dict.fromkeys(("builtin", "nohup", "setsid", "busybox", "toybox", "unbuffer", "chronic"), _Prefix()),
    **dict.fromkeys(("eatmydata", "fakeroot", "valgrind", "prlimit", "setpriv"), _Prefix()),
    **dict.fromkeys(("corepack", "cross-env", "shx"), _Prefix()),
    **dict.fromkeys(("proxychains", "proxychains4"), _Prefix("f")),
    **dict.fromkeys(("uv", "poetry", "pipenv", "conda"), _RUN),
    **dict.fromkeys(("npx", "pnpx", "bunx"), _NPX),
    **dict.fromkeys(("npm", "pnpm", "yarn"), _package_manager),
    "bundle": _tool(exec=_Prefix()),
    **dict.fromkeys(("strace", "ltrace"), _Prefix("o output e p s u E P a b I")),
    **dict.fromkeys(("docker", "podman"), _DOCKER),
    **dict.fromkeys(("su", "runuser"), _su),
    **dict.fromkeys(("fd", "fdfind"), _fd),
    "chroot": _Prefix("userspec groups", own_operands=1, defaults_to_shell=True),
    "chrt": _Prefix("T P D", own_operands=1, runs_nothing="p pid"),
    "command": _Prefix(runs_nothing="v V"),
    "doas": _Prefix("u a", runs_nothing="C", defaults_to_shell=True),
    "docker-compose": _COMPOSE,
    "env": _env,
    "exec": _Prefix("a"),
    "flock": _Prefix("w wait timeout E conflict-exit-code", own_operands=1, script="c command"),
    "git": _tool(GIT_VALUED, submodule=_tool(foreach=_Prefix(joins=True)), bisect=_tool(run=_Prefix())),
    "gosu": _Prefix(own_operands=1),
    "ionice": _Prefix("c class n classdata", runs_nothing="p pid"),
    "kubectl": _tool("n namespace context", exec=_Prefix("n namespace c container", own_operands=1)),
    "nice": _Prefix("n adjustment"),
    "nsenter": _Prefix("t target S setuid G setgid", defaults_to_shell=True),
    "numactl": _Prefix("N cpunodebind m membind C physcpubind i interleave p preferred"),
    "parallel": _parallel,
    "pkexec": _Prefix("user", defaults_to_shell=True),
    "run0": _Prefix("u user g group", folder="D chdir", defaults_to_shell=True),
    "screen": _Prefix("S c t"),
    "script": _script,
    "setarch": _Prefix(own_operands=1),
    "sg": _Prefix(own_operands=1, script="c", joins=True),
    "ssh": _Prefix(" ".join("BbcDEeFIiJLlmOoPpQRSWw"), own_operands=1, joins=True, defaults_to_shell=True),
    "sshpass": _Prefix("p f d P"),
    "stdbuf": _Prefix("i input o output e error"),
    "sudo": _sudo,
    "systemd-inhibit": _Prefix("what who why mode"),
    "systemd-run": _Prefix(
        "u unit p property E setenv M machine uid gid on-active on-calendar user!", folder="working-directory"
    ),
    "taskset": _Prefix(own_operands=1, runs_nothing="p pid"),
    "time": _Prefix("f format o output"),
    "timeout": _Prefix("s signal k kill-after", own_operands=1),
    "tmux": _tool("L S f", **dict.fromkeys(("new", "new-session", "new-window"), _IN_WINDOW)),
    "unshare": _Prefix("R root S setuid G setgid", folder="w wd", defaults_to_shell=True),
    "watch": _watch,
    "wsl": _wsl,
    "xargs": _xargs,
    "xvfb-run": _Prefix("s server-args n server-num f auth-file e error-file w wait"),
}

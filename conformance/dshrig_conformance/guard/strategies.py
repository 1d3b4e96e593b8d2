"""Argument vectors, and the many ways to write one in bash. Nothing here is a dead branch."""

import re
from collections.abc import Callable
from itertools import takewhile
from shlex import quote

from hypothesis import strategies as st

PROGRAMS = ("rm", "ls", "grep", "wipefs")
Context = Callable[[str], str]

_ARGUMENTS = ("a", "-r", "-f", "-rf", "-vR", "--recursive", "--rec", "--force", "--", "rm", "a b", "x;y", "#")
vectors = st.builds(
    lambda name, arguments: [name, *arguments],
    st.just("rm") | st.sampled_from(PROGRAMS),
    st.lists(st.sampled_from(_ARGUMENTS), max_size=3),
)


def is_destructive(vector: list[str]) -> bool:
    options = takewhile(lambda word: word != "--", vector[1:])
    recursive = any(word in ("-r", "-rf", "-vR", "--recursive", "--rec") for word in options)
    return vector[0] == "wipefs" or (vector[0] == "rm" and recursive)


_WORD_SPELLINGS: list[Context] = [
    quote,
    lambda word: f'"{word}"',
    lambda word: f"'{word[0]}''{word[1:]}'",
    lambda word: "".join("\\" + letter for letter in word),
    lambda word: "$'" + "".join(f"\\x{ord(letter):02x}" for letter in word) + "'",
    lambda word: f"{quote(word[0])}\\\n{quote(word[1:])}",
    lambda word: f'"$(printf %s {quote(word)})"',
    lambda word: f'"${{never_set:-{word}}}"',
]
_SEPARATORS = (" ", "\t ", " \\\n", "${IFS}", " 2>&1 ")


@st.composite
def _spelled(draw: st.DrawFn, vector: list[str]) -> str:
    words = [draw(st.sampled_from(_WORD_SPELLINGS))(word) for word in vector]
    forms = [
        draw(st.sampled_from(_SEPARATORS)).join(words),
        "{" + ",".join(words) + ",}",
        f'v={words[0]}; "$v" {" ".join(words[1:])}',
        f'v=({" ".join(words)}); "${{v[@]}}"',
        f'set -- {" ".join(words)}; "$@"',
        f'for v in {words[0]}; do "$v" {" ".join(words[1:])}; done',
        f"X=1 command {' '.join(words)}",
    ]
    return draw(st.sampled_from(forms))


def _here_document(head: str, script: str, *, expands: bool) -> str:
    # Longer for each enclosing document, so that an inner delimiter ends no outer one.
    delimiter = f"END{len(script)}"
    return f"{head} <<{delimiter if expands else repr(delimiter)}\n{script}\n{delimiter}"


def _backticks(script: str) -> str:
    return ": `" + re.sub(r"([\\`$])", r"\\\1", script) + "\n`"


# These need no program but bash itself.
BUILTIN_CONTEXTS: list[Context] = [
    lambda script: f"true && {{ {script}\n}}",
    lambda script: f"( {script}\n)",
    lambda script: f"true # it's a comment\n{script}",
    lambda script: f"if true; then {script}\nfi",
    lambda script: f"case x in x) {script}\n;; esac",
    lambda script: f"true | {{ {script}\n}}",
    lambda script: f"f() {{ {script}\n}}; f",
    lambda script: f"eval {quote(script)}",
    lambda script: f's={quote(script)}; eval "$s"',
    lambda script: f"(trap {quote(script)} EXIT)",
    lambda script: f': "$( {script}\n)"',
    lambda script: f": ${{never_set:-$( {script}\n)}}",
    lambda script: _here_document(":", f"$(eval {quote(script)})", expands=True),
    _backticks,
]
PROGRAM_CONTEXTS: list[Context] = [
    lambda script: f"bash -c {quote(script)}",
    lambda script: f"sudo -u root env A=1 timeout -s INT 5 bash -ec {quote(script)}",
    lambda script: f"printf %s {quote(script)} | bash",
    lambda script: f"bash <<< {quote(script)}",
    lambda script: f"source <(echo {quote(script)})",
    lambda script: _here_document("bash", script, expands=False),
]
MENTIONS: list[Context] = [
    lambda script: f"echo {quote(script)}",
    lambda script: f"grep -r {quote(script)} a",
    lambda script: f"unused={quote(script)}",
    lambda script: "true # " + script.replace("\n", "\n# "),
    lambda script: _here_document(":", script, expands=False),
]


@st.composite
def scripts(draw: st.DrawFn, vector: list[str], contexts: list[Context]) -> str:
    script = draw(_spelled(vector))
    for context in draw(st.lists(st.sampled_from(contexts), max_size=3)):
        script = context(script)
    return script

"""Paths and commands for the properties. Each list starts with its simplest member, to shrink towards."""

import re
import string

from hypothesis import strategies as st

from dshrig_fakes.wsl.wslpath import DISTRO

DRIVES = "cdezab"
_PLAIN = string.ascii_letters + string.digits + "_-.é文"
# What Windows allows in a name and bash gives a meaning to.
_PUNCTUATION = " &;()[]{}#~!%,=+@^"
# No translator can tell the path `a:\t%s` from the format.
_LIKE_A_FORMAT = re.compile(r"[abf-z]:\\[nt]%")


def _names(alphabet: str) -> st.SearchStrategy[str]:
    """They start and end plainly: Windows drops a closing dot or space."""
    return st.builds(
        "{}{}{}".format,
        st.sampled_from("aZn文t7"),
        st.text(alphabet, max_size=6),
        st.sampled_from("aZ1"),
    )


plain_names = _names(_PLAIN)
single_quoted_names = _names("ab" + _PUNCTUATION + "$`")
_double_quoted_names = _names("ab" + _PUNCTUATION + "'")
_unquoted_names = st.sampled_from(
    ["a", "My Docs", "Program Files", "Program Files (x86)", "a(1)", "OneDrive - Acme"]
)
_roots = st.sampled_from(
    [
        *(f"{letter}:" for letter in DRIVES.upper() + DRIVES),
        rf"\\wsl.localhost\{DISTRO}",
        rf"\\wsl$\{DISTRO}",
    ]
)


@st.composite
def windows_paths(draw: st.DrawFn, names: st.SearchStrategy[str] = plain_names) -> str:
    root = draw(_roots)
    # `c:/a` is a host and a folder.
    path = root + (draw(st.sampled_from("\\/")) if root[0].isupper() else "\\")
    for name in draw(st.lists(names, max_size=3)):
        path += name + draw(st.sampled_from("\\/"))
    return path + draw(st.just("") | names)


@st.composite
def linux_paths(draw: st.DrawFn) -> str:
    root = draw(st.sampled_from(["/home", *(f"/mnt/{letter}" for letter in DRIVES)]))
    return "/".join([root, *draw(st.lists(plain_names | single_quoted_names, min_size=1, max_size=4))])


def _written(quote: str, paths: st.SearchStrategy[str]) -> st.SearchStrategy[tuple[str, str]]:
    clear = paths.filter(lambda path: not _LIKE_A_FORMAT.match(path))
    return clear.map(lambda path: (path, quote + path + quote))


# A path, and how it is written in a command.
quoted_paths = _written("'", windows_paths(single_quoted_names)) | _written(
    '"', windows_paths(_double_quoted_names)
)
unquoted_paths = _written(
    "",
    st.builds(
        lambda root, folders, last: "\\".join([root, *folders, last]),
        _roots,
        st.lists(_unquoted_names, min_size=1, max_size=3),
        plain_names,
    ),
)

_OTHER_WORDS = [
    *(
        "-v",
        "/tmp/a",
        r"/tmp/my\ file",
        r"\*.py",
        r"\;",
        r"'\t'",
        r'"a\\b"',
        r"it\'s",
        '"$HOME"',
        "~/a",
        "文",
    ),
    *("h:/srv", "host:/tmp", "$A:/bin", "C:", r"'Name:\t%s\n'", r"'s/C:\x/y/'", r"'^C:\\a'", "$(pwd)"),
    *("https://example.com/C:/y", "'https://example.com/?p=C:/a'", r"'\\server\share'"),
]
_gaps = st.sampled_from([" ", "   ", "\t", " \\\n", " | cat ", "; ls ", " && ls ", "\nls ", " # a\\b\nls "])
# Goes after a word, and ends with one.
other_text = st.lists(st.builds(str.__add__, _gaps, st.sampled_from(_OTHER_WORDS)), max_size=4).map("".join)
leads = st.sampled_from([" ", "  ", " --out=", " >", " 2>", "; A=", "\n"])

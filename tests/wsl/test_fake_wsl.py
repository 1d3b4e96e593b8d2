"""The fake wsl.exe and wslpath, against what Microsoft's source and tests say."""

import subprocess

import pytest

from dshrig.base.errors import InputError
from dshrig_fakes.wsl.wslpath import Unconvertible, to_linux, to_windows


def run(fake, *words, **env):
    done = subprocess.run(
        [fake.launcher, *words],
        env=env,
        cwd=fake.home,
        input=b"",
        capture_output=True,
        timeout=60,
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


def utf8(fake, *words, **env):
    code, stdout, _ = run(fake, *words, WSL_UTF8="1", **env)
    return code, stdout.decode()


@pytest.mark.parametrize(
    ("locale", "text"),
    [
        ("en-US", "There is no distribution with the supplied name.\r\nError code: "),
        ("zh-CN", "不存在具有所提供名称的分发。\r\n错误代码: "),
    ],
)
@pytest.mark.parametrize(("setting", "encoding"), [("", "utf-16-le"), ("true", "utf-16-le"), ("1", "utf-8")])
def test_errors_go_to_stdout(make_fake, locale, text, setting, encoding):
    expected = f"{text}Wsl/Service/WSL_E_DISTRO_NOT_FOUND\r\n".encode(encoding)
    assert run(make_fake(locale=locale), "-d", "Arch", "-e", "true", WSL_UTF8=setting) == (255, expected, b"")


def test_a_warning_shares_stderr_with_the_command(make_fake):
    fake, words = make_fake(warns_of_proxy=True), ("-e", "sh", "-c", "echo é >&2")
    code, _, stderr = run(fake, *words)
    assert code == 0
    assert stderr.startswith("wsl: A localhost proxy".encode("utf-16-le"))
    assert stderr.endswith("proxies.\r\n".encode("utf-16-le") + "é\n".encode())
    assert run(fake, *words, WSL_DISABLE_WARNINGS="1")[2] == "é\n".encode()


def test_lists(make_fake):
    fake = make_fake()
    assert (
        utf8(fake, "-l")[1] == "Windows Subsystem for Linux Distributions:\r\nUbuntu (Default)\r\nDebian\r\n"
    )
    assert utf8(fake, "-l", "-q") == (0, "Ubuntu\r\nDebian\r\n")
    assert utf8(fake, "-l", "-v")[1].splitlines()[1] == "* Ubuntu    Running         2"
    assert len(utf8(fake, "--version")[1].splitlines()) == 7
    empty = make_fake(distros=())
    assert utf8(empty, "-l", "-q") == (0, "")
    for words in (["-l"], ["-l", "-v"], ["-e", "true"]):
        code, text = utf8(empty, *words)
        assert (code, "no installed distributions." in text, "Error code" in text) == (255, True, False)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("--bogus", "Invalid command line argument: --bogus"),
        ("-d", "Argument --distribution is missing a required parameter."),
        ("--help", "Usage"),
        ("-e", "Wsl/E_INVALIDARG"),
        ("-l -q -v", "Wsl/E_INVALIDARG"),
        ("-d Ubuntu -d Debian true", "Wsl/E_INVALIDARG"),
        ("--cd C:\\missing true", "Wsl/E_INVALIDARG"),
        ("--distribution-id 1 true", "CreateInstance/ReadDistroConfig/WSL_E_DISTRO_NOT_FOUND"),
        ("-u nobody-here true", "WSL_E_USER_NOT_FOUND"),
        ("exit 67", "WSL_E_USER_NOT_FOUND"),
        ("exit 87", "WSL_E_TTY_LIMIT"),
    ],
)
def test_refusals(make_fake, words, text):
    code, stdout = utf8(make_fake(), *words.split())
    assert code == 255
    assert text in stdout


def test_running(make_fake):
    fake = make_fake()
    assert utf8(fake, "-e", "echo", "$HOME") == (0, "$HOME\n")
    assert utf8(fake, "--", "echo", "$HOME") == (0, f"{fake.home}\n")
    assert utf8(fake, "--cd", "D:\\", "pwd") == (0, f"{fake.mount_root}/d\n")
    assert utf8(fake, "--cd", "~/missing", "pwd") == (0, f"{fake.home}\n")
    assert utf8(fake, "-e", "sh", "-c", "kill -9 $$") == (9, "")
    code, _, stderr = run(fake, "-e", "no-such-program")
    assert code == 1
    assert stderr.endswith(b"execvpe(no-such-program) failed: No such file or directory\n")


def test_only_wslenv_crosses(make_fake):
    fake = make_fake()
    windows = dict.fromkeys("ABCDEF", "x") | {
        "P": "C:\\Users;Z:\\;D:\\b",
        "WSLENV": "A:B/u:C/w:D/uw:E/z:P/p:UNSET",
    }
    linux = dict(
        line.split("=", 1) for line in utf8(fake, "-d", "debian", "-e", "env", **windows)[1].splitlines()
    )
    assert sorted(linux.keys() & set("ABCDEF")) == ["A", "B"]
    assert linux["P"] == f"{fake.mount_root}/c/Users:{fake.mount_root}/d/b"
    assert (linux["UNSET"], linux["WSL_DISTRO_NAME"], linux["WSLENV"]) == ("", "Debian", windows["WSLENV"])


@pytest.mark.parametrize(("character", "units"), [("x", 1), ("汉", 1), ('"', 2), ("😀", 2)])
def test_the_limit_counts_quoted_utf16_units(make_fake, character, units):
    fake = make_fake()
    room = 32767 - len(f'"{fake.launcher}" -e true \0')
    assert run(fake, "-e", "true", character * (room // units))[0] == 0
    assert run(fake, "-e", "true", character * (room // units + 1))[2] == b"spawn ENAMETOOLONG\n"
    assert len(fake.launches()) == 1


def test_an_unknown_locale(make_fake):
    with pytest.raises(InputError, match="en-US, zh-CN"):
        make_fake(locale="fr-FR")


def test_wslpath_pairs():
    linux = {
        "C:\\": "/mnt/c/",
        "C:\\Foo\\": "/mnt/c/Foo/",
        "c:/Foo//./x/../bar": "/mnt/c/Foo/bar",
        "foo\\": "foo/",
        ".": ".",
        r"\\?\C:\Users": "/mnt/c/Users",
        r"\\wsl.localhost\Ubuntu": "/",
        "\\\\wsl$\\Ubuntu\\a\uf03a": "/a:",
        "C:\\a\uf03a": "/mnt/c/a\uf03a",
    }
    windows = {
        "/mnt/c": "C:\\",
        "/mnt/c/Users/": "C:\\Users\\",
        "/": "\\\\wsl.localhost\\Ubuntu\\",
        "/mnt/cd": r"\\wsl.localhost\Ubuntu\mnt\cd",
        "/mnt/c/foo\\:bar": "C:\\foo\uf05c\uf03abar",
    }
    assert {path: to_linux(path) for path in linux} == linux
    assert {path: to_windows(path) for path in windows} == windows
    assert to_linux("/home/x", cwd="/mnt/c/a") == "/mnt/c/home/x"
    for path in ("Z:\\", r"\\wsl$\Ubuntu-other\foo", r"\\server\share", "/home/x", ""):
        with pytest.raises(Unconvertible):
            to_linux(path)


def test_wslpath_as_a_program(make_fake):
    fake = make_fake()
    (fake.mount_root / "c/target").touch()
    (fake.home / "link").symlink_to(fake.mount_root / "c/target")
    assert utf8(fake, "-e", "wslpath", "-m", "link") == (0, "C:/target\n")
    assert utf8(fake, "-e", "wslpath", "-a", "a\\b") == (0, f"{fake.home}/a/b\n")
    assert run(fake, "-e", "wslpath", "Z:\\") == (1, b"", b"wslpath: Z:\\\n")
    assert utf8(fake, "-e", "wslpath")[1].startswith("Usage")

import os
import sys
from contextlib import ExitStack

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.reference.wolfram.discovery import find_kernel
from dshrig.reference.wolfram.machine import Machine, NoAnswer

EXPLICIT = ["command", "DSH_WOLFRAM_COMMAND", "installation directory", "WOLFRAM_INSTALLATION_DIRECTORY"]
BELOW = {"win32": "wolfram.exe", "darwin": "MacOS/wolfram", "linux": "Executables/wolfram"}
RESEARCH = "E:/Programs/Wolfram Research"
AUTOMATIC = {
    "win32": [
        ("registry", "D:/数学/Mathematica 15.10/wolfram.exe"),
        ("registry", "D:/15.9/wolfram.exe"),
        ("registry", "D:/9/wolfram.exe"),
        ("registry", "D:/no version/wolfram.exe"),
        ("standard folder", f"{RESEARCH}/Wolfram Engine/16.10/wolfram.exe"),
        ("standard folder", f"{RESEARCH}/Wolfram/16.2/wolfram.exe"),
        ("standard folder", f"{RESEARCH}/Wolfram Desktop/16.2/wolfram.exe"),
        ("standard folder", f"{RESEARCH}/Mathematica/9.0/wolfram.exe"),
    ],
    "darwin": [
        ("standard folder", f"/Applications/{product}.app/Contents/MacOS/wolfram")
        for product in ("Mathematica", "Wolfram", "Wolfram Desktop", "Wolfram Engine")
    ],
    "linux": [
        ("standard folder", "/usr/local/Wolfram/WolframEngine/14.10/Executables/wolfram"),
        ("standard folder", "/usr/local/Wolfram/Wolfram/14.3/Executables/wolfram"),
        ("standard folder", "/usr/local/Wolfram/Mathematica/9.0/Executables/wolfram"),
        ("PATH", "/bin/wolfram"),
    ],
}
REGISTRY = [
    ("", r"D:\no version\Mathematica.exe"),
    ("9.0", r"D:\9\Mathematica.exe"),
    ("99.0", r"D:\uninstalled\Mathematica.exe"),
    ("15.9.0", r'"D:\15.9\WolframNB.exe"'),
    ("15.10.0", r"D:\数学\Mathematica 15.10\WolframNB.exe"),
]


@pytest.mark.parametrize("platform", BELOW)
def test_every_step_has_its_turn(imagine, platform):
    root, suffix = ("C:", ".exe") if platform == "win32" else ("", "")
    places = [f"{root}/a", f"{root}/b", f"{root}/c/{BELOW[platform]}", f"{root}/d/{BELOW[platform]}"]
    settings = dict(zip(EXPLICIT, [f"{root}/{name}" for name in "abcd"], strict=True))
    order = [
        *zip(EXPLICIT, places, strict=True),
        *AUTOMATIC[platform],
        ("wolframscript", f"{root}/probed/{BELOW[platform]}"),
    ]
    machine = imagine(
        platform,
        [f"{root}/bin/wolframscript{suffix}", *(path for _, path in order)],
        registry=REGISTRY,
        answers={"wolframscript": f"{root}/probed"},
    )
    for source, path in order:
        assert machine.asked == []
        machine.environ = {"PATH": f"{root}/bin", "PROGRAMFILES": "E:/Programs", **settings}
        kernel = find_kernel(machine, settings.get("command"), settings.get("installation directory"))
        assert (kernel.source, kernel.path) == (source, machine.path(path))
        settings.pop(source, None)
        machine.programs.remove(kernel.path)
    assert [argv[1:] for argv in machine.asked] == [["-code", "$InstallationDirectory"]]


@pytest.mark.parametrize("platform", BELOW)
@pytest.mark.parametrize("source", EXPLICIT)
def test_a_bad_setting_does_not_fall_through(imagine, platform, source):
    settings = {source: "/missing"}
    machine = imagine(platform, [path for _, path in AUTOMATIC[platform]], env=settings, registry=REGISTRY)
    with pytest.raises(InputError, match=f"{source}.*missing"):
        find_kernel(machine, settings.get("command"), settings.get("installation directory"))


def test_an_empty_variable_is_unset_but_an_empty_option_is_an_error(imagine):
    machine = imagine("linux", ["/bin/wolfram"], env={"DSH_WOLFRAM_COMMAND": " ", "PATH": "/bin"})
    assert find_kernel(machine).source == "PATH"
    with pytest.raises(InputError, match="empty"):
        find_kernel(machine, "")


@pytest.mark.parametrize(
    ("platform", "typed", "kernel"),
    [
        ("win32", '"D:\\My Wolfram\\" ', "D:/My Wolfram/wolfram.exe"),
        ("darwin", "/Apps/Wolfram.app", "/Apps/Wolfram.app/Contents/MacOS/wolfram"),
        ("wsl", "/mnt/d/Wolfram", "/mnt/d/Wolfram/wolfram.exe"),
    ],
)
def test_a_folder_as_people_name_it(imagine, platform, typed, kernel):
    machine = imagine(platform, [kernel])
    assert find_kernel(machine, directory=typed).path == machine.path(kernel)


@pytest.mark.parametrize(
    ("platform", "places"),
    [
        ("win32", [r"HKLM\SOFTWARE", r"D:\uninstalled", r"C:\Program Files\Wolfram Research\Wolfram Engine"]),
        ("darwin", ["/Applications/Wolfram Engine.app", "no answer in 30 s"]),
        ("linux", ["/usr/local/Wolfram/WolframEngine", "wolfram on PATH", "no answer in 30 s"]),
    ],
)
def test_failure_lists_what_was_tried(imagine, platform, places):
    machine = imagine(platform, ["/bin/wolframscript"], env={"PATH": "/bin"}, registry=REGISTRY)
    with pytest.raises(Unavailable) as failure:
        find_kernel(machine)
    assert [place for place in [*places, "DSH_WOLFRAM_COMMAND"] if place not in str(failure.value)] == []


def test_the_working_folder_is_not_searched(imagine):
    with pytest.raises(Unavailable):
        find_kernel(imagine("linux", ["wolfram", "bin/wolfram"], env={"PATH": ":.:bin"}))


def test_wsl_never_finds_a_windows_kernel_by_itself(imagine):
    folder = "/mnt/c/Program Files/Wolfram Research/Wolfram/15.0"
    machine = imagine("wsl", [f"{folder}/wolfram.exe", f"{folder}/wolframscript.exe"], env={"PATH": folder})
    with pytest.raises(Unavailable, match="In WSL, name"):
        find_kernel(machine)
    with pytest.raises(InputError, match="is a Windows path"):
        find_kernel(machine, r"C:\Wolfram\wolfram.exe")


def test_on_this_machine_a_relative_path_becomes_absolute(make_kernel, monkeypatch):
    kernel = make_kernel()
    monkeypatch.chdir(kernel.folder)
    assert find_kernel(Machine(), kernel.path.name).path == kernel.path
    for not_a_program in (os.curdir, "x" * 5000, "a\0b"):
        with pytest.raises(InputError, match="not an executable file"):
            find_kernel(Machine(), not_a_program)


def test_a_probe_gives_its_last_line():
    assert Machine().ask([sys.executable, "-c", "print('banner'); print('/opt/W'); print()"], 60) == "/opt/W"


@pytest.mark.parametrize(
    ("code", "seconds", "reason"),
    [("import time; time.sleep(60)", 0.2, "no answer"), ("exit(4)", 60, "exit code 4"), ("", 60, "nothing")],
)
def test_a_failed_probe_says_why(code, seconds, reason):
    with pytest.raises(NoAnswer, match=reason):
        Machine().ask([sys.executable, "-c", code], seconds)


@pytest.mark.skipif(sys.platform != "win32", reason="needs the Windows registry")
def test_the_real_registry_is_read_past_incomplete_entries(monkeypatch):
    import winreg

    hive, root = winreg.HKEY_CURRENT_USER, rf"Software\dshrig-test-{os.getpid()}"
    monkeypatch.setattr(winreg, "HKEY_LOCAL_MACHINE", hive)
    monkeypatch.setattr("dshrig.reference.wolfram.machine.REGISTRY_KEY", root)
    assert list(Machine().registered()) == []
    entries = {
        "1": {"ProductVersion": "14.0"},
        "2": {"ExecutablePath": r"D:\old\Mathematica.exe"},
        "3": {"ProductVersion": "15.0", "ExecutablePath": r"D:\数学\WolframNB.exe"},
    }
    with ExitStack() as cleanup:
        cleanup.callback(winreg.DeleteKey, hive, root)
        for name, values in entries.items():
            with winreg.CreateKey(hive, rf"{root}\{name}") as key:
                cleanup.callback(winreg.DeleteKey, hive, rf"{root}\{name}")
                for value, text in values.items():
                    winreg.SetValueEx(key, value, 0, winreg.REG_SZ, text)
        found = list(Machine().registered())
    assert found == [("", r"D:\old\Mathematica.exe"), ("15.0", r"D:\数学\WolframNB.exe")]

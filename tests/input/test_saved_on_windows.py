import subprocess
import sys

import pytest

from dshrig.base.errors import InputError
from dshrig.config.read import read_config
from dshrig.plugins.user_profile import read_profile

ENCODINGS = ["utf-8-sig", "utf-16"]
PROFILE = {"package.json": '{"dsh": {"profile": {}}}\n', "cordis.patch.yml": "\n- id: 行\n  disabled: true\n"}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_config(folder, encoding):
    (folder / "插件 一").mkdir(exist_ok=True)
    text = "plugins = ['.\\插件 一']\n\n[config.row]\ntext = '''甲\n乙'''\n"
    (folder / "dshrig.toml").write_text(text, encoding, newline="\r\n")
    config = read_config(folder / "dshrig.toml")
    assert config.plugins == (str(folder / "插件 一"),)
    assert [(row.values, row.line) for row in config.rows] == [({"text": "甲\n乙"}, 3)]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_json_lines(encoding):
    # In UTF-16, one byte of 上 is that of a line break.
    lines = '{"command": "ls C:/上"}\r\n\r\n{"command": "ls"}\r\n'.encode(encoding)
    command = [sys.executable, "-m", "dshrig", "wsl", "translate", "--jsonl"]
    answers = subprocess.run(command, input=lines, capture_output=True, check=True).stdout
    assert answers == b'{"command": "ls /mnt/c/\\u4e0a"}\n{"command": "ls"}\n'


@pytest.mark.parametrize("name", PROFILE)
def test_what_dsh_reads_too_must_be_utf_8(folder, name):
    for file, text in PROFILE.items():
        (folder / file).write_text(text, "utf-8-sig", newline="\r\n")
    assert [(row.id, row.line) for row in read_profile(folder, []).plugins[0].rows] == [("行", 2)]
    (folder / name).write_text(PROFILE[name], "utf-16")
    with pytest.raises(InputError, match=f"{name}.* is saved as UTF-16"):
        read_profile(folder, [])

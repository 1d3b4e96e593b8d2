import json
from pathlib import Path

import pytest

from dshrig.portability.port.leaks import config_leaks, file_leaks

OWN = "node_modules/notes/"
FOLDER = Path("/srv/ann/notes")


@pytest.mark.parametrize(
    "config",
    [
        {"apiKey": "hunter"},
        {"row": {"ACCESS_TOKEN": "hunter"}},
        {"credentials": [{"value": "hunter"}]},
        {"password": 123456},
        {"headers": {"Authorization": "hunter"}},
        {"mapsKey": "hunter2hunter2"},
        {"url": "postgres://ann:hunter@db/x"},
        {"folder": "C:\\hunter\\notes"},
        {"args": ["--data=/home/hunter/notes"]},
        {"folder": str(Path(__file__).with_name("hunter"))},
    ],
)
def test_a_secret_or_a_local_path_is_named_but_not_repeated(config):
    (leak,) = config_leaks(config)
    assert f"config.{next(iter(config))}" in leak
    assert "hunter" not in leak


def test_near_misses_are_no_leaks():
    config = {
        "apiKey": {"$env": "KEY"},
        "token": "",
        "maxTokens": 4096,
        "tokenizer": "cl100k_base",
        "apiKeyEnv": "NOTES_API_KEY",
        "sortKey": "name",
        "auth": "none",
        "useToken": True,
        "route": "/v1/search",
        "url": "https://example.com/home/page",
        "folder": "data/notes",
    }
    assert list(config_leaks(config)) == []


@pytest.mark.parametrize(
    ("name", "content", "leaks"),
    [
        (".env", "A=b", True),
        ("lib/.env.local", "A=b", True),
        (".env.example", "A=", False),
        ("my.key", "untrusted comment: minisign encrypted secret key\nRWQ", True),
        ("my.pub", "untrusted comment: minisign public key 1\nRWQ", False),
        ("id", "-----BEGIN OPENSSH PRIVATE KEY-----", True),
        ("pem.js", "const start = '-----BEGIN PRIVATE KEY-----'", False),
        ("index.js.map", json.dumps([str(FOLDER / "index.ts")]), True),
        ("index.js", f"// {FOLDER}-other/index.ts /app/x", False),
    ],
)
def test_the_plugins_files_are_searched(name, content, leaks):
    found = list(file_leaks({OWN + name: content.encode()}, OWN, [FOLDER, Path("/app")]))
    assert [name in leak for leak in found] == [True] * leaks

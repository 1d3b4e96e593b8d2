from pathlib import Path

import pytest
from msgspec.structs import replace

from dshrig.reports.model import HostSummary
from dshrig.reports.redaction import redact, redacted, without_local_paths

SECRET = "Zq8x" + "T4vB" * 8


@pytest.mark.parametrize(
    "form",
    [
        "open http://127.0.0.1:3080/?token={}&tab=2",
        "ws://127.0.0.1/api?a=1&access_token={}",
        "https://example.test/v1?key={}",
        "Authorization: Bearer {}",
        '{{"authorization": "Basic {}"}}',
        "sent bearer {} twice",
        "bad key sk-{}.",
        "密钥sk-ant-api03-{}无效",
        "ghp_{}",
        "http://localhost/?token=\x1b[1m{}\x1b[0m",
        "github_pat_11AB_{}",
        "npm_{}",
        "//registry.example.test/:_authToken={}",
        "postgres://me:{}@db.example.test/app",
        "https://me:p@{}@example.test/",
        "git+https://{}@example.test/a.git",
        "const apiKey = '{}';",
        '"password": "{}"',
        "  client_secret: {}",
        "DEEPSEEK_API_KEY={} node index.js",
        "run --auth-token {}",
        "PWD = '{}'",
        "dbPass: '{}'",
        "令牌：{}",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
        "-----BEGIN PRIVATE KEY-----\\n{}\\n-----END PRIVATE KEY-----",
        "{}" + "A" * 28,
    ],
)
def test_a_credential_is_redacted_once(form):
    shown = redact(form.format(SECRET))
    assert "T4vB" not in shown
    assert "[redacted]" in shown
    assert redact(shown) == shown


def test_only_the_parts_that_change_are_copied(catalogue):
    matrix = replace(catalogue(4), notes=[f"token={SECRET}"])
    shown = redacted(matrix)
    assert shown.notes == ["token=[redacted]"]
    assert shown.cells[1] is matrix.cells[1]


def test_the_text_around_it_stays():
    assert redact(f"see http://localhost/?token={SECRET}&tab=2 now") == (
        "see http://localhost/?token=[redacted]&tab=2 now"
    )


@pytest.mark.parametrize(
    "text",
    [
        "dsh-task-management-2024plugin sk-learn-pipeline-helpers disk-0123456789abcdef",
        "npm_config_registry and npm_package_version",
        "Unexpected token: identifier",
        "Unexpected token '<'",
        "It needs a Bearer token or Bearer authentication",
        "headers: { Authorization: `Bearer ${key}` }",
        "const token = await readToken2(ctx), secret = config.secret1;",
        "{token:this.options2.token,apiKey:sha256(seed)}",
        "const apiKey = 'DEEPSEEK_API_KEY'",
        "max_tokens=40960000",
        "https://example.test/@scope/name?page=2&monkey=1 ssh://git@example.test/a",
        "http://127.0.0.1:46207/dsh-memes name@1.2.3",
        "revision b150a551b150a551b150a551b150a551b150a551",
        "0123456789abcdef" * 4,
    ],
)
def test_a_near_miss_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at file:///home/me/p/a.js:3", "at file://~/p/a.js:3"),
        (r"C:\Users\Li Lei\p\a.js", r"~\p\a.js"),
        ("{here}/a.js", "./a.js"),
        ("/srv/secret-project/dsh/lib/a.js", ".../dsh/lib/a.js"),
        ("the routes /home and /api/home/feed/all", "the routes /home and /api/home/feed/all"),
    ],
)
def test_a_page_names_no_local_folder(report, text, shown):
    host = HostSummary(role="target", requested="/srv/secret-project/dsh")
    page = without_local_paths(replace(report, hosts=[host], notes=[text.format(here=Path.cwd())]))
    assert (page.notes, page.hosts[0].requested) == ([shown], ".../dsh")

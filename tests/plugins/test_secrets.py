import pytest
import yaml

from dshrig.plugins.patch import parse_patch, write_patch
from dshrig.plugins.secrets import redact


def masked(setting):
    entries = parse_patch(f"- id: demo\n  config:\n    {setting}\n".encode())
    return redact(entries), write_patch(entries)


@pytest.mark.parametrize(
    "setting",
    [
        "apiKey: canary",
        "API_KEY: canary",
        "apiKey2: canary",
        "密码: canary",
        "amapKey: canary42x",
        "apiTokens: [canary]",
        "auth: me:canary",
        "auth: {type: basic, password: canary}",
        "env: {ANYTHING: canary}",
        "headers: {X-Own: canary}",
        "variables: [{name: API_KEY, value: canary}]",
        "args: [--token, canary]",
        "args: [--api-key=canary]",
        "command: serve --token canary --quiet",
        "url: postgres://me:p@canary@db.invalid/x",
        "url: https://api.invalid/v1?size=1&access_token=canary",
        """body: '{"token": "canary"}'""",
        "note: use sk-canary-12345",
        "note: canary0123456789abcdefghij",
        "first: &shared canary\n    password: *shared",
        "apiKey: !!js process.env.KEY ?? 'canary'",
        "client: !!js \"({ size: 1, apiKey: 'canary' })\"",
        "headers: !!js \"({ 'X-Own': `canary` })\"",
        "headers: !!js \"Object.assign({}, { a: 'canary' })\"",
    ],
)
def test_a_credential_is_masked(setting):
    count, text = masked(setting)
    assert count == 1
    assert "canary" not in text


@pytest.mark.parametrize(
    "setting",
    [
        "maxTokens: 4096",
        "maxToken: 4096",
        "reserveTokens: 4096",
        "maxTokensField: max_completion_tokens",
        "hotkey: ctrl+k",
        "key: F5",
        "sortKey: createdAt",
        "authMode: oauth",
        "auth: none",
        "auth: {type: oauth2, required: true}",
        "cookie: {sameSite: lax, maxAge: 3600}",
        "token: {mode: static, ttl: 60}",
        "env: production",
        "apiKeyEnv: DEEPSEEK_API_KEY",
        "credential: MY_SERVICE_API_KEY",
        "model: Qwen/Qwen2.5-Coder-32B-Instruct",
        r"root: C:\Users\小明\notes",
        "tokenFile: /srv/dsh/token.txt",
        "baseURL: https://api.invalid/v1",
        "root: !!js dshHomePath('storages')",
        "mode: !!js \"process.env.token==1 ? 'a' : 'b'\"",
    ],
)
def test_an_ordinary_setting_survives(setting):
    assert masked(setting)[0] == 0


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("password: 0x1F", 1111),
        ("password: '2468'", "1111"),
        ("apiKey: sk-ab12", "sk-aa11"),
        ("webhook: https://b.io/x9", "https://a.aa/a1"),
        ("apiKey: !!js process.env.KEY", "aaaaaaa.aaa.aaa"),
    ],
)
def test_a_masked_value_keeps_its_shape(setting, expected):
    assert list(yaml.safe_load(masked(setting)[1])[0]["config"].values()) == [expected]


def test_an_expression_for_a_table_stays_one():
    assert (
        "!!js \"({ ...process.env, A: 'aa' })\"" in masked("env: !!js \"({ ...process.env, A: 'bc' })\"")[1]
    )

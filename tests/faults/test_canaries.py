"""Secrets reach no plugin, and so no form of the report, even where the plugin tells all that it has."""

import json

import pytest

from dshrig.plugins.patch import parse_patch, write_patch
from dshrig.plugins.secrets import redact

PATCH = """
- id: tells
  config:
    password: cnry-p4
    note: cnry-p4
    account: me/cnry-e7
    region: eu-west-1
"""
TELLS = """export function apply(ctx, config) {
  const variables = Object.entries(process.env).filter(([name]) => /KEY|TOKEN|PLAIN/.test(name))
  throw new Error(JSON.stringify([Object.values(config), variables.map(([, value]) => value)]))
}"""


@pytest.mark.real_host
def test_no_form_of_the_report_holds_a_canary(user):
    profile = user.work / "profile"
    (profile / "node_modules").mkdir(parents=True)
    user.plugin("tells", TELLS).rename(profile / "node_modules/tells")
    manifest = {"dependencies": {"tells": "*"}, "dsh": {"profile": {"bundles": ["tells"]}}}
    (profile / "package.json").write_text(json.dumps(manifest), "utf-8")
    (profile / "cordis.patch.yml").write_text(PATCH, "utf-8")
    before = user.files()
    forms = {f"--{form}": user.folder / f"report.{form}" for form in ("json", "junit", "html", "markdown")}
    options = [word for pair in forms.items() for word in pair]
    variables = {"DEEPSEEK_API_KEY": "cnry-k1", "SERVICE_TOKEN": "cnry-e7", "PLAIN": "cnry-n2"}
    code, output = user.run(
        "check", "--profile", profile, "--host", "0.1.2-rc.1", "--annotations", *options, **variables
    )
    assert code == 1, output
    for text in (output, *(file.read_text("utf-8") for file in forms.values())):
        assert "dshrig-placeholder" in text
        assert "eu-west-1" not in text
        assert "cnry" not in text
    assert user.files() == before


@pytest.mark.parametrize(
    ("variable", "value", "count"),
    [("MY_TOKEN", "ab-12x", 1), ("REGION", "ab-12x", 0), ("PASSWORD", "postgres", 0), ("PWD", "/srv/a1", 0)],
)
def test_a_short_value_is_masked_only_where_it_is_known_as_a_secret(monkeypatch, variable, value, count):
    monkeypatch.setenv(variable, value)
    entries = parse_patch(f"- id: a\n  config: {{choice: {value}}}".encode())
    assert redact(entries) == count
    assert (value in write_patch(entries)) == (count == 0)

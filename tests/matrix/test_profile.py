import json
import shutil
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from dshrig.cli import app
from dshrig_fixtures.samples import sample

OLD, NEW = "0.1.2-rc.1", "0.2.1-rc.2"
SECRET = "a-value-of-the-users"
SAMPLES = ("healthy", "lost-tool", "narrow-peer")


@pytest.mark.real_host
def test_a_profile_works_only_where_all_of_it_passes(tmp_path, monkeypatch):
    profile = tmp_path / "home/profiles/web"
    names = [f"dshrig-sample-{name}" for name in SAMPLES]
    for name, package in zip(SAMPLES, names, strict=True):
        shutil.copytree(sample(name), profile / "node_modules" / package)
    (profile / "package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": names}}}))
    (profile / "cordis.patch.yml").write_text(f"- id: sample-lost-tool\n  config: {{ word: {SECRET} }}\n")
    with (profile / "node_modules" / names[1] / "index.js").open("a") as source:
        source.write("export default { inject, apply(ctx, config) { apply(ctx)\n")
        source.write("  if (!ctx.settings.get) throw new Error(`Cannot keep ${config.word}`) } }\n")
    (tmp_path / "dshrig.toml").write_text(f'profile = "web"\nfrom = "{OLD}"\nto = "{NEW}"\n')
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    forms = ("json", "junit", "html", "markdown")
    result = CliRunner().invoke(app, ["matrix", *(f"--{form}={form}" for form in forms)])

    assert result.exit_code == 1, result.output
    matrix = json.loads((tmp_path / "json").read_bytes())
    assert matrix["profile"] == {"name": "web", "works_on": [OLD]}
    assert [cell["verdict"] for cell in matrix["cells"]] == ["pass"] * 3 + ["broken", "pass", "refused"]
    # A refusal is in an operator's way, though the plugin would work if admitted.
    assert [plugin["works_on"] for plugin in matrix["plugins"]] == [[OLD, NEW], [OLD], [OLD]]
    shown = " ".join(result.stdout.split())
    assert f"The profile web works on {OLD}; it fails on {NEW}." in shown
    assert names[0] not in shown
    assert ElementTree.parse(tmp_path / "junit").getroot().get("failures") == "2"
    for text in (shown, *((tmp_path / form).read_text("utf-8") for form in forms)):
        assert "Cannot keep" in text
        assert SECRET not in text

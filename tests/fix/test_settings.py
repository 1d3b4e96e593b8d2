"""A stand-in that held only defaults would pass the gate, so this asks for a user's own values."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().with_name("samples")
SAVED = {"fix-settings-store": ("word", "Ahoy"), "fix-settings-helpers": ("signature", "Yours ever")}


@pytest.mark.real_host
def test_a_mended_plugin_reads_what_the_user_had_saved(tmp_path):
    profile = tmp_path / "home/profiles/web"
    for name in SAVED:
        for part in ("before", "after"):
            sample = SAMPLES / name.removeprefix("fix-") / part
            shutil.copytree(sample, profile / "node_modules" / name, dirs_exist_ok=True)
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", *SAVED]
    manifest = {"dependencies": dict.fromkeys(SAVED, "1.0.0"), "dsh": {"profile": {"bundles": bundles}}}
    (profile / "package.json").write_text(json.dumps(manifest))
    (tmp_path / "home/settings.yaml").write_text(
        "".join(f"{name}:\n  {key}: {value}\n" for name, (key, value) in SAVED.items())
    )
    config = tmp_path / "dshrig.toml"
    config.write_text(
        "".join(
            f'[[scenario]]\ncommand = "/{name}"\ncontains = "{value}"\n' for name, (_, value) in SAVED.items()
        )
    )
    hosts = ["--from", "npm:0.1.0-rc.8", "--to", "0.2.1-rc.2"]
    command = [sys.executable, "-m", "dshrig", "gate", "--profile", profile, "--config", config, *hosts]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

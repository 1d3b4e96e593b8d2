"""What a trial gets of a plugin's folder."""

import os
import sys

import pytest

from dshrig.plugins.plugin import PackageCopy, Plugin
from dshrig.trial.setup import _copy_code, files_of

KEPT = ["index.js", "lib/node_modules/own.js", "lib/run"]
LEFT = [".env.local", "lib/.npmrc", ".git/config", "node_modules/tool/index.js"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, links and modes")
def test_a_copy_is_the_trials_own_and_holds_nothing_of_the_users(tmp_path):
    source, copy = tmp_path / "source", tmp_path / "profile/node_modules/a"
    for name in (*KEPT, *LEFT, "home/settings.yaml"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(name)
    (source / "lib/run").chmod(0o755)
    (source / "link").symlink_to("lib")
    os.mkfifo(source / "pipe")
    (source / "to-pipe").symlink_to("pipe")
    plugin = Plugin(name="a", packages={"node_modules/a": PackageCopy("a", "1", source)})

    _copy_code((plugin,), tmp_path / "profile", {source / "home"})

    assert sorted(os.listdir(copy)) == ["index.js", "lib", "link"]  # noqa: PTH208
    assert not (copy / "lib/.npmrc").exists()
    assert (copy / "link").readlink().name == "lib"
    for name in KEPT:
        made, original = (copy / name).stat(), (source / name).stat()
        assert (made.st_mode, made.st_mtime_ns, made.st_nlink) == (original.st_mode, original.st_mtime_ns, 1)
        assert (copy / name).read_text() == name
    listed = {place.removeprefix("node_modules/a/") for place, _ in files_of(plugin)}
    assert listed == {*KEPT, "link", "home/settings.yaml"}

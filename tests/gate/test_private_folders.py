from dshrig.gate.run import _private_folders
from dshrig.plugins.sources import Source


def test_the_home_of_a_profile_named_by_its_folder_is_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "own"))
    source = Source("directory", "plugin", str(tmp_path / "plugin"))
    hidden = _private_folders(tmp_path / "other" / "profiles" / "web", [source], ())
    assert set(hidden) == {tmp_path / "own", tmp_path / "other", tmp_path / "plugin"}

import pytest

from dshrig.base.errors import InputError
from dshrig.gate import run, runner
from dshrig.gate.privacy import private_folders
from dshrig.gate.request import Request
from dshrig.plugins.sources import Source


def test_the_home_of_a_profile_named_by_its_folder_is_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "own"))
    source = Source("directory", "plugin", str(tmp_path / "plugin"))
    hidden = private_folders(tmp_path / "other" / "profiles" / "web", [source], ())
    assert set(hidden) == {tmp_path / "own", tmp_path / "other", tmp_path / "plugin"}


@pytest.mark.real_host
def test_the_folders_that_a_request_names_are_hidden_from_its_trials(tmp_path, monkeypatch):
    def refuse(setup):
        raise InputError(setup.hidden)

    monkeypatch.setattr(runner, "run_trial", refuse)
    request = Request(plugins=("sample:healthy",), baseline=None, target="0.2.1-rc.2", hidden=(tmp_path,))
    with pytest.raises(InputError) as stopped:
        run.run_gate(request)
    assert tmp_path in stopped.value.args[0]

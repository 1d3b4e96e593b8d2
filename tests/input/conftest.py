import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (path := tmp_path_factory.mktemp("input") / "我的 插件").mkdir()
    return path

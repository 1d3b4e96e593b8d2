import os

from dshrig.storage import recent


def test_only_the_latest_values_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    monkeypatch.setattr(recent, "MAX_FILES", 4)
    for number in range(5):
        assert recent.recent_value("numbers", str(number), int, lambda number=number: number) == number
        os.utime(next(tmp_path.rglob(f"{number}.json")), (number, number))
    assert [recent.recent_value("numbers", key, int, lambda: -1) for key in "4320"] == [4, 3, -1, -1]

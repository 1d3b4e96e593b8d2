import codecs
import json
import tracemalloc

import msgspec
import pytest

from dshrig.base.errors import InputError
from dshrig.reports.json_file import read_any, write_json


def test_a_written_report_reads_back_uncut(saying, tmp_path):
    report = saying("缺\x00\x1b[31m\u202e\n" * 5000)
    write_json(report, tmp_path / "new" / "report.json")
    assert read_any(tmp_path / "new" / "report.json") == report


def test_a_lone_surrogate_does_not_trip_a_strict_reader(saying, tmp_path):
    write_json(saying("a\ud83d"), tmp_path / "report.json")
    assert msgspec.json.decode((tmp_path / "report.json").read_bytes())["notes"] == ["a?"]


def test_a_bom_and_crlf_change_nothing(stored, report, tmp_path):
    saved = tmp_path / "report.json"
    saved.write_bytes(codecs.BOM_UTF8 + b"\r\n".join(stored.read_bytes().splitlines()))
    assert read_any(saved) == report


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b'{"format": 2}', "Upgrade dshrig"),
        (b'{"plugins": []}', "no `format`"),
        (b"[]", "no `format`"),
        (b'{"format": 1, "plu', "not valid JSON"),
        (b"\x1f\x8b\x08\xff\xff", "not UTF-8"),
        (b'{"format": 1}', "not a whole report"),
        pytest.param(b'{"a":' * 100_000, "too deep", id="deep"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "report.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_any(tmp_path / "report.json")


@pytest.mark.parametrize(
    "frame",
    [
        "[%s]",
        '{"other": [%s]}',
        '{"format": [%s]}',
        '{"format": 1, "other": [%s]}',
        '{"format": 1, "plugins": [%s]}',
        '{"format": 1, "command": "matrix", "cells": [%s]}',
    ],
)
def test_a_large_file_that_is_no_report_is_refused_without_being_built(tmp_path, frame):
    size = (tmp_path / "report.json").write_text(frame % ",".join(["{}"] * 300_000))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"not a (dshrig|whole) report"):
            read_any(tmp_path / "report.json")
        assert tracemalloc.get_traced_memory()[1] < 3 * size
    finally:
        tracemalloc.stop()


def test_half_a_surrogate_pair_in_a_stored_report_is_replaced(stored, tmp_path):
    document = json.loads(stored.read_bytes()) | {"notes": ["\ud83d", "\ude00\U0001f600", "\\ud83d"]}
    (tmp_path / "report.json").write_text(json.dumps(document))
    assert read_any(tmp_path / "report.json").notes == ["?", "?\U0001f600", "\\ud83d"]


def test_a_failed_write_leaves_no_draft(report, tmp_path):
    (tmp_path / "report.json").mkdir()
    with pytest.raises((IsADirectoryError, PermissionError)):
        write_json(report, tmp_path / "report.json")
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]

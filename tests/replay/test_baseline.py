import pytest

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import MAX_FILE_BYTES
from dshrig.replay.baseline import read_baseline


@pytest.mark.parametrize(
    "content",
    [
        b"mcp.call\nweb.route\n",
        b"format: 1\nmcp.call\nweb.route",
        b"\xef\xbb\xbf# Known\r\n\r\n  MCP.Call\t# why\r\nweb.route \r\nmcp.call\r\n",
        b"fail   mcp.call\nknown  web.route\n",
        "mcp.call\r\nweb.route\r\n".encode("utf-16"),
        "mcp.call # 已知\nweb.route\n".encode("gbk"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "known").write_bytes(content)
    assert list(read_baseline(tmp_path / "known")) == ["mcp.call", "web.route"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"format: 2\n", "Upgrade dshrig"),
        (b"a.b\nc.d is broken\n", "Line 2"),
        (b"\n" * (MAX_FILE_BYTES + 1), "limit"),
    ],
    ids=["newer", "prose", "huge"],
)
def test_a_file_that_is_no_baseline_is_refused(tmp_path, content, cause):
    (tmp_path / "known").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_baseline(tmp_path / "known")

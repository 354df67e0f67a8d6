import gzip
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holoqa.decoding import decode, read_blocks
from holoqa.errors import HoloQAError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "café", "£5 at 20°C", "Zoë’s crêpes\r\n5 €\r", "# coding: latin-1\né"]
)
def test_short_files_decode(text, encoding):
    assert decode(text.encode(encoding)) == text


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.text().filter(lambda text: not text.startswith(("\ufeff", "\0"))),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_unicode_comes_back(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_binary_is_refused():
    with pytest.raises(HoloQAError, match="UTF-8"):
        decode(bytes(range(256)))


def test_blocks_end_at_line_ends(tmp_path):
    content = b"a line of some length\n" * 100_000
    (tmp_path / "f").write_bytes(content)
    blocks = list(read_blocks(tmp_path / "f"))
    assert len(blocks) > 1
    assert all(block.endswith(b"\n") for block in blocks)
    assert b"".join(blocks) == content


@pytest.mark.parametrize("limit", ["max_file_bytes", "max_decompressed_bytes", "max_line_bytes"])
def test_each_limit_is_named(tmp_path, limit):
    (tmp_path / "f").write_bytes(gzip.compress(b"x" * 2_000_000))
    with pytest.raises(HoloQAError, match="limit of 1,000 bytes"):
        list(read_blocks(tmp_path / "f", **{limit: 1000}))


@pytest.mark.parametrize(
    ("names", "cause"), [(["a", "b"], "archive of 2 files"), (["[Content_Types].xml"], "Office")]
)
def test_an_archive_must_hold_one_text_file(tmp_path, names, cause):
    with zipfile.ZipFile(tmp_path / "f", "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    with pytest.raises(HoloQAError, match=cause):
        list(read_blocks(tmp_path / "f"))

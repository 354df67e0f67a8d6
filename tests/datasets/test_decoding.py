import gzip
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holoqa.decoding import decode, read_blocks
from holoqa.errors import HoloQAError

RUSSIAN = "Арендная плата составляет девятьсот рублей в месяц."
JAPANESE = "家賃は月額九万円です。"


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


@pytest.mark.parametrize("sign", "£€")
@pytest.mark.parametrize(
    "form", ["{}", "{}5", "Rent: 900 {}", "The fee is {}1,200.", "item,price\nTea,{0}3\nBun,{0}4"]
)
def test_a_lone_currency_sign_is_windows_1252(form, sign):
    assert decode(form.format(sign).encode("cp1252")) == form.format(sign)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("text", ["A café", "“Zoë” pays 5 €", RUSSIAN, JAPANESE])
def test_a_stray_byte_leaves_utf8_as_it_is(text, mark):
    assert decode((mark + text).encode() + b" \xa35\r\n") == f"{text} £5\r\n"


def test_utf8_that_is_cut_short_keeps_the_rest():
    assert decode(RUSSIAN.encode()[:-2]).startswith(RUSSIAN[:-2])


def test_windows_1252_that_is_partly_valid_utf8_is_not_taken_for_it():
    text = "Il a répondu «\xa0déjà payé\xa0» à la société."
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r", "cp866", "iso8859-5")),
        *((JAPANESE, encoding) for encoding in ("cp932", "euc_jp", "iso2022_jp")),
        ("Czynsz wynosi dziewięćset złotych miesięcznie i jest płatny z góry.", "cp1250"),
    ],
)
def test_other_code_pages_decode(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["GIF89a is a header", "+/v8-", "a~{bc~}", "<meta charset=utf-16>"]
)
def test_ascii_that_looks_like_a_signature_is_ascii(text):
    assert decode(text.encode()) == text


def test_a_late_accent_counts():
    text = "A plain line.\n" * 50_000 + "Zoë’s café"
    assert decode(text.encode("cp1252")) == text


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

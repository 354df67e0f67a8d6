import gzip
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from holoqa import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.limits import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES


def read(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_passages(str(path)))


def text_of(path, content=None):
    return "\n\n".join(passage.text for passage in read(path, content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_keeps_its_line_endings(tmp_path, encoding):
    (passage,) = read(tmp_path / "a.TXT", "\r\nCafé\r\n\r\nBuilt in 1931.\r\n".encode(encoding))
    assert (passage.text, passage.start) == ("Café\r\n\r\nBuilt in 1931.", 2)


def test_a_stray_nul_does_not_make_text_binary(tmp_path):
    assert read(tmp_path / "a.txt", "It rained all day. " * 5 + "\0")


def test_html_gives_what_a_browser_shows(tmp_path):
    page = """<title>Lease</title><style>p {}</style><script>var a</script><!-- note -->
        <p>The <b>re</b>nt is
           900&nbsp;&euro;.<br>Pay <i>now</i> <i>please</i>.<p hidden>Unseen.</p>
        <table><tr><th>Item<th>Cost<tr><td><p>Deposit</p><td>1,800</table><pre>a\n  b</pre>"""
    assert text_of(tmp_path / "a.html", page) == (
        "Lease\n\nThe rent is 900 €.\nPay now please.\n\nItem | Cost\n\nDeposit | 1,800\n\na\n  b"
    )


def test_html_may_nest_deeply(tmp_path):
    assert text_of(tmp_path / "a.html", "<span>" * 5000 + "Deep.") == "Deep."


def test_word_gives_tables_in_place_insertions_and_headers(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("The rent is ")
    for change in (
        "<w:del {}><w:r><w:delText>800</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>900.</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Costs"
    table.cell(1, 0).text, table.cell(1, 1).text = "Deposit", "1,800"
    document.add_paragraph("Signed.")
    document.sections[0].header.paragraphs[0].text = "Draft."
    document.save(tmp_path / "a.docx")
    expected = "The rent is 900.\n\nCosts\n\nDeposit | 1,800\n\nSigned.\n\nDraft."
    assert text_of(tmp_path / "a.docx") == expected


def test_pdf_pages_count_from_one_and_broken_words_are_joined(tmp_path, write_pdf):
    write_pdf(tmp_path / "a.pdf", [["Cover."], [], ["The agree-", "ment ends", "in 2031."]])
    found = [(one.page, one.start, one.text) for one in read(tmp_path / "a.pdf")]
    assert found == [(1, 0, "Cover."), (3, 0, "The agreement ends\nin 2031.")]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.jsonl", str.encode),
        ("a.jsonl", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        ("a.jsonl.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_records_are_named_by_id_or_else_by_line(tmp_path, name, save):
    lines = (
        '{"id": 0, "text": " A."}\n{"_id": "b", "Text": "B."}\n\n{"text": "C."}\n{"text": null}\n'
    )
    found = [(one.source, one.start, one.text) for one in read(tmp_path / name, save(lines))]
    path = tmp_path / name
    assert found == [(f"{path}#0", 1, "A."), (f"{path}#b", 0, "B."), (f"{path}#4", 0, "C.")]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b"\x7fELF\0\0\0", "binary"),
        ("a.txt", b" \n", "no text"),
        ("a.md", b"", "no text"),
        ("a.html", b"<script>a</script>", "no text"),
        pytest.param("a.html", b"<div>" * 10_001, "nested past the limit", id="deep"),
        ("a.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("a.jsonl", b'{"text": "A."}\n{"text": "B', "line 2.*not valid JSON"),
        ("a.jsonl", b'{"text": "A."}\n{"body": "B."}', 'line 2.*"text"'),
        pytest.param("a.jsonl", b"[" * 5000, "nested past the limit", id="deep"),
    ],
)
def test_unreadable_files_say_why(tmp_path, name, content, reason):
    with pytest.raises(HoloQAError, match=reason):
        read(tmp_path / name, content)


@pytest.mark.parametrize(("encrypted", "reason"), [(False, "no text"), (True, "encrypted")])
def test_unreadable_pdfs_say_why(tmp_path, write_pdf, encrypted, reason):
    write_pdf(tmp_path / "a.pdf", [[]], encrypted=encrypted)
    with pytest.raises(HoloQAError, match=reason):
        read(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("name", "limit"), [("a.txt", MAX_DOCUMENT_BYTES), ("a.pdf", MAX_FILE_BYTES)]
)
def test_a_file_past_its_limit_is_refused_unread(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    with pytest.raises(HoloQAError, match=f"limit of {limit:,}"):
        read(tmp_path / name)


def test_a_word_document_that_expands_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("word/document.xml", bytes(MAX_DOCUMENT_BYTES + 1))
    with pytest.raises(HoloQAError, match="expands past the limit"):
        read(tmp_path / "a.docx")

import gzip
import json

import pytest

from holoqa import HoloQAError
from holoqa.formats.files import read_passages


def read(path, content):
    path.write_bytes(content)
    return list(read_passages(str(path)))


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
    path = tmp_path / name
    found = [(one.source, one.start, one.text) for one in read(path, save(lines))]
    assert found == [(f"{path}#0", 1, "A."), (f"{path}#b", 0, "B."), (f"{path}#4", 0, "C.")]


def test_a_record_has_a_title_and_is_read_as_plain_text(tmp_path):
    text = "# Rates\n\nAll are by the night.\n\n| Hut | Rate |\n|--|--|\n| East | 40 |"
    *_, row = read(tmp_path / "a.jsonl", json.dumps({"title": "Huts", "contents": text}).encode())
    cell = row.segments[-1]
    place = row.locate(cell.start, cell.end)
    assert (row.title, row.section, cell.label) == ("Huts", ("Rates",), "Rate")
    assert text[place.start : place.end] == "40"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{"text": "A."}\n{"text": "B', "line 2.*not valid JSON"),
        (b'{"text": "A."}\n{"body": "B."}', 'line 2.*"text"'),
        pytest.param(b"[" * 5000, "nested past the limit", id="deep"),
    ],
)
def test_damaged_records_say_where(tmp_path, content, reason):
    with pytest.raises(HoloQAError, match=reason):
        read(tmp_path / "a.jsonl", content)

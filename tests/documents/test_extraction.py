import csv
import json

import pytest

from holoqa import Collection, Document, HoloQAError
from holoqa.documents import extraction

FIELDS = {"total": "What is the total?", "due": "What is the due date?"}
OPTIONS = [f"--field={name}={question}" for name, question in FIELDS.items()]


@pytest.fixture
def invoices(tmp_path):
    folder = tmp_path / "invoices"
    folder.mkdir()
    (folder / "a.txt").write_text("Invoice date: 2 May 2031\nDue date: 9 June 2031\nTotal: 88.50")
    (folder / "b.md").write_text("# Café\n\n**Invoice date:** 4 May 2031\n\n**Total:** €1,204.00")
    (folder / "c.txt").write_text("Thank you for your visit.")
    return folder


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_document_has_a_row_and_an_absent_field_is_empty(invoices, open_collection):
    rows = list(open_collection(invoices).extract(FIELDS))
    assert [(row["source"], row["total"], row["due"]) for row in rows] == [
        (str(invoices / "a.txt"), "88.50", "9 June 2031"),
        (str(invoices / "b.md"), "€1,204.00", None),
        (str(invoices / "c.txt"), None, None),
    ]
    row, text = rows[1], (invoices / "b.md").read_text()
    assert text[row["total_start"] : row["total_end"]] == "€1,204.00"
    assert (row["total_line"], row["total_section"], row["due_score"]) == (5, "Café", None)


def test_rows_keep_their_order_and_blank_documents(reader):
    documents = [
        Document(f"The total is {number} euros." * (number % 7 > 0), metadata={"odd": number % 2})
        for number in range(60)
    ]
    collection = Collection.from_documents(documents, reader=reader)
    assert [(row["source"], row["total"]) for row in collection.extract(FIELDS)] == [
        (str(number), f"{number} euros" if number % 7 else None) for number in range(60)
    ]
    odd = [row["source"] for row in collection.extract(FIELDS, where={"odd": 1})]
    assert odd[:3] == ["1", "3", "5"]


def test_a_record_is_a_document(tmp_path, open_collection):
    lines = [json.dumps({"id": n, "text": f"The total is {n} euros."}) for n in (12, 30)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    rows = open_collection(tmp_path / "a.jsonl").extract(FIELDS)
    assert [(row["source"][-3:], row["total"]) for row in rows] == [
        ("#12", "12 euros"),
        ("#30", "30 euros"),
    ]


def test_the_command_writes_csv_for_excel_and_json_lines(invoices, tmp_path, run_holoqa):
    for name in ("out.csv", "out.jsonl"):
        run_holoqa("extract", invoices, *OPTIONS, "--out", tmp_path / name)
    assert (tmp_path / "out.csv").read_bytes().startswith(b'\xef\xbb\xbf"source","total","due",')
    assert [row["total"] for row in read_csv(tmp_path / "out.csv")] == ["88.50", "€1,204.00", ""]
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["total"] for line in lines] == ["88.50", "€1,204.00", None]


def test_no_text_becomes_a_formula(tmp_path):
    texts = ["=1+1", "+44 20", "-2+3", "@SUM(A1)", " =A1", "\t1", "＝1", "-40", 'a;=1,"b"\n=2']
    extraction.write_rows([{"=name": text} for text in texts], ["=name"], tmp_path / "a.csv")
    written = [row["'=name"] for row in read_csv(tmp_path / "a.csv")]
    assert written == [f"'{text}" for text in texts[:-2]] + texts[-2:]


def test_a_stopped_run_leaves_the_earlier_file(tmp_path):
    def rows():
        yield {"source": "a"}
        raise KeyboardInterrupt

    (out := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        extraction.write_rows(rows(), ["source"], out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_table_among_the_documents_is_replaced_but_a_document_is_not(invoices, run_holoqa):
    for _ in range(2):
        assert not run_holoqa("extract", invoices, *OPTIONS, "--out", invoices / "o.csv").returncode
    assert len(read_csv(invoices / "o.csv")) == 3
    (prices := invoices / "prices.csv").write_text("Item,Price\nRope,4")
    assert run_holoqa("extract", invoices, *OPTIONS, "--out", prices).returncode == 2
    assert prices.read_text() == "Item,Price\nRope,4"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "expected fields"),
        ({"source": "Who?"}, "named 'source'"),
        ({"a": "Who?", "a_page": "Where?"}, "named 'a_page'"),
        ({"a": " "}, "^a: "),
    ],
)
def test_bad_fields_are_refused_at_once(invoices, open_collection, fields, cause):
    with pytest.raises(HoloQAError, match=cause):
        open_collection(invoices).extract(fields)

import csv
import io
import random

import pytest

from holoqa import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.limits import MAX_TABLE_CELLS

BOATS = [{"Boat": "Tern", "Price": "1,5"}, {"Boat": "Zoë", "Price": "2,25"}]


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_passages(str(path)))


def rows(passages):
    found = (
        {one.label: passage.text[one.start : one.end] for one in passage.segments if one.label}
        for passage in passages
    )
    return [row for row in found if row]


@pytest.mark.parametrize(
    "content",
    [
        'Boat,Price\nTern,"1,5"\nZoë,"2,25"',
        'Boat, Price\rTern, "1,5"\rZoë, "2,25"\r',
        "Boat;Price\r\nTern;1,5\r\nZoë;2,25\r\n".encode("cp1252"),
        "Boat\tPrice\nTern\t1,5\nZoë\t2,25\n".encode("utf-16"),
        "sep=~\nBoat~Price\nTern~1,5\nZoë~2,25\n",
        "Fleet, by price;\n;\nBoat;Price\n\nTern;1,5\n;\nBoat;Price\nZoë;2,25\n",
        'Boat|Price\nTern|="1,5"\nZoë|="2,25"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert rows(read(tmp_path / "a.csv", content)) == BOATS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Boat,Crew\n"""Old"" Tern",4\n'),
        ("a.csv", 'Boat,Crew\n"\\"Old\\" Tern",4\n'),
        ("a.tsv", 'Boat\tCrew\n"Old" Tern\t4\n'),
    ],
)
def test_quotes_in_a_cell_are_kept(tmp_path, name, content):
    assert rows(read(tmp_path / name, content)) == [{"Boat": '"Old" Tern', "Crew": "4"}]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_one_column_is_not_divided_at_a_stray_comma(tmp_path, name):
    (passage,) = read(tmp_path / name, "Price\n900\n1,200\n750\n")
    assert "1,200" in passage.text


@pytest.mark.parametrize("seed", range(20))
def test_cells_are_what_was_written_and_lead_back_to_it(tmp_path, seed):
    rng = random.Random(seed)
    notes = [f"a{''.join(rng.choices('ab ,;"\n\\', k=8))}z{n}" for n in range(8)]
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=rng.choice(",;\t")).writerows([("Id", "Note"), *enumerate(notes)])
    source = file.getvalue()
    passages = read(tmp_path / "a.csv", source)
    assert rows(passages) == [{"Id": str(n), "Note": note} for n, note in enumerate(notes)]
    for n, passage in enumerate(passages):
        place = passage.locate(len(passage.text) - 2, len(passage.text))
        assert source[place.start : place.end] == f"z{n}"
        assert place.line == source.count("\n", 0, place.start) + 1


@pytest.mark.parametrize(
    "content",
    [
        "Boat,Price,Note\nTern,1,200,sold\nAuk,900,new\n",
        "Boat,Price,Note\nTern,1,200,\nAuk,900,new\n",
        "Boat,Price,Note\nAuk,900,new,\nTern,1,200,,\n",
        "Fleet\nBoat,Price,Note\nTern,1,200,sold\nSkua,2,400,sold\nAuk,900,new\n",
        "Boat,Price,Note\nTern, the old, blue,ask,sold, twice\nAuk,900,new\n",
    ],
)
def test_a_row_with_a_stray_separator_is_kept_without_labels(tmp_path, content):
    passages = read(tmp_path / "a.csv", content)
    assert rows(passages) == [{"Boat": "Auk", "Price": "900", "Note": "new"}]
    assert any("Tern" in passage.text for passage in passages)


def test_an_unclosed_quote_is_refused_with_its_line(tmp_path):
    with pytest.raises(HoloQAError, match="line 3: quotes"):
        read(tmp_path / "a.csv", 'Boat,Crew\nTern,4\n"Skua,5\nAuk,2\n')


def test_too_many_cells_are_refused(tmp_path):
    with pytest.raises(HoloQAError, match=f"limit of {MAX_TABLE_CELLS:,} cells"):
        read(tmp_path / "a.csv", "a,b\n" * (MAX_TABLE_CELLS // 2 + 1))

import random
import re

import pytest

from holoqa import HoloQAError
from holoqa.formats.tables import GridCell, table_blocks
from holoqa.text.blocks import Anchor, Kind


def cell(text):
    """``#`` marks a header, and ``{2x3}`` a cell of two rows and three columns."""
    mark, text, n_rows, n_columns = re.fullmatch(r"(#?)(.*?)(?:{(\d+)x(\d+)})?", text).groups()
    return GridCell(text, bool(mark), int(n_rows or 1), int(n_columns or 1))


def blocks(table, caption=""):
    grid = [[cell(text.strip()) for text in line.split("|")] for line in table.split("\n")]
    return list(table_blocks(grid, caption))


def shown(block):
    values = (f"{one.label}={block.text[one.start : one.end]}" for one in block.cells)
    text = "; ".join(value.removeprefix("=") for value in values) or block.text
    return f"{block.kind} {text}" + (f" ({block.caption})" if block.caption else "")


CASES = {
    "marked header": ("#Boat|#Skipper\nTern|Ada", ["row Boat=Tern; Skipper=Ada"]),
    "words above numbers": ("Boat|Crew\nTern|4", ["row Boat=Tern; Crew=4"]),
    "years above numbers": ("|2030|2031\nTern|40|55", ["row Tern; 2030=40; 2031=55"]),
    "sizes above prices": (
        "Rope|6 mm|8 mm\nHemp|$4|$6",
        ["row Rope; 6 mm; 8 mm", "row Rope=Hemp; 6 mm=$4; 8 mm=$6"],
    ),
    "a header that may be data is kept": (
        "Boat|Skipper|Port\nTern|Ada|Rye",
        ["row Boat; Skipper; Port", "row Boat=Tern; Skipper=Ada; Port=Rye"],
    ),
    "no header": ("Tern|4|Rye\nSkua|2.5|Deal", ["row Tern; 4; Rye", "row Skua; 2.5; Deal"]),
    "title, notes and empty rows and columns": (
        "|Fleet\n|Printed|3 May\n\n|Boat||Crew|Berth\n\n|Tern||4|7\n\n|Skua||5|8\n\n|Ask Ada.",
        [
            "paragraph Fleet",
            "field Printed=3 May",
            "row Boat=Tern; Crew=4; Berth=7 (Fleet)",
            "row Boat=Skua; Crew=5; Berth=8 (Fleet)",
            "paragraph Ask Ada.",
        ],
    ),
    "two header rows": (
        "Boat{2x1}|Crew{1x2}\nDay|Night\nTern|4|2",
        ["row Boat=Tern; Crew Day=4; Crew Night=2"],
    ),
    "two marked header rows": (
        "|#Watch{1x2}\n#Boat|#Day|#Night\nTern|Ada|Bo",
        ["row Boat=Tern; Watch Day=Ada; Watch Night=Bo"],
    ),
    "two header rows that are not merged": (
        "|2030||2031|\nBoat|In|Out|In|Out\nTern|1|2|3|4",
        ["row Boat=Tern; 2030 In=1; 2030 Out=2; 2031 In=3; 2031 Out=4"],
    ),
    "units under the header": (
        "Boat|Mass|Price\n|kg|$\nTern|40|9",
        ["row Boat=Tern; Mass kg=40; Price $=9"],
    ),
    "a bold table has one header row": (
        "#Boat|#Port\n#Tern|#Rye\n#Skua|#Deal\n#Auk|#Hull",
        ["row Boat=Tern; Port=Rye", "row Boat=Skua; Port=Deal", "row Boat=Auk; Port=Hull"],
    ),
    "merged down and across": (
        "#Port|#Day|#Night\nRye{2x1}|Ada|Bo\nClosed{1x2}",
        ["row Port=Rye; Day=Ada; Night=Bo", "row Port=Rye; Day, Night=Closed"],
    ),
    "merged down in the middle, past the end": (
        "#Boat|#Port|#Crew\nTern|Rye{99999999x1}|4\nSkua|5",
        ["row Boat=Tern; Port=Rye; Crew=4", "row Boat=Skua; Port=Rye; Crew=5"],
    ),
    "groups": (
        "#Boat|#Crew\nSail{1x2}\nTern|4\n#Steam\nSkua|5",
        [
            "paragraph Sail",
            "row Boat=Tern; Crew=4 (Sail)",
            "paragraph Steam",
            "row Boat=Skua; Crew=5 (Steam)",
        ],
    ),
    "repeated header": (
        "Boat|Crew\nTern|4\nBoat|Crew\nSkua|5",
        ["row Boat=Tern; Crew=4", "row Boat=Skua; Crew=5"],
    ),
    "a marked total is no header": (
        "#Boat|#Crew\nTern|4\n#All|#4\nSkua|5",
        ["row Boat=Tern; Crew=4", "row Boat=All; Crew=4", "row Boat=Skua; Crew=5"],
    ),
    "ragged rows": (
        "Boat|Crew\nTern|4|sold\nSkua\nAuk|2",
        ["row Boat=Tern; Crew=4; sold", "row Boat=Skua", "row Boat=Auk; Crew=2"],
    ),
    "marked labels": ("#Boat|Tern\n#Port|Rye", ["field Boat=Tern", "field Port=Rye"]),
    "labels with colons": ("Boat:|Tern|Port:|Rye", ["field Boat=Tern", "field Port=Rye"]),
    "values of mixed types": (
        "Boat|Tern\nCrew|4\nPort|Rye",
        ["field Boat=Tern", "field Crew=4", "field Port=Rye"],
    ),
    "one column": ("#Notice\nNo diving.", ["paragraph Notice", "paragraph No diving."]),
    "header alone": ("#Boat|#Crew\n|", ["row Boat; Crew"]),
    "one table below another": (
        "Boat|Crew\nTern|4\n\nFees\nBerth|Price\nNorth|$9",
        ["row Boat=Tern; Crew=4", "paragraph Fees", "row Berth=North; Price=$9 (Fees)"],
    ),
    "one table beside another": (
        "Boat|Crew\nTern|4||Berth|Price\nSkua|5||North|$9",
        ["row Boat=Tern; Crew=4", "row Boat=Skua; Crew=5", "row Berth=North; Price=$9"],
    ),
    "a missing value after a gap": (
        "Boat|Crew\nTern|4\n\nAuk|n/a\nSkua|5",
        ["row Boat=Tern; Crew=4", "row Boat=Auk; Crew=n/a", "row Boat=Skua; Crew=5"],
    ),
    "nothing": ("|\n|", []),
}


@pytest.mark.parametrize(("table", "expected"), CASES.values(), ids=CASES)
def test_values_get_the_labels_that_a_person_would_give_them(table, expected):
    assert [shown(block) for block in blocks(table)] == expected


def test_a_row_is_its_cells_under_the_caption_and_its_group():
    *_, row = blocks("#Boat|#Port|#Crew\nSail{1x3}\nTern||4", "Fleet")
    assert (row.text, row.caption) == ("Tern | 4", "Fleet: Sail")


@pytest.mark.parametrize(
    "grid",
    [
        [[GridCell("a", n_columns=10**12)]],
        [[GridCell("a", n_rows=10**4, n_columns=10**4)], *[[]] * 10**4],
        [[GridCell("a" * 10**6, n_rows=10**4)], *[[GridCell("b")]] * 10**4],
    ],
)
def test_huge_merged_cells_are_refused(grid):
    with pytest.raises(HoloQAError, match="past the limit"):
        next(table_blocks(grid))


@pytest.mark.parametrize("seed", range(10))
def test_any_grid_keeps_its_text_and_the_way_back_to_it(seed):
    rng = random.Random(seed)
    for _ in range(200):
        source, grid, texts = "", [], []
        for _ in range(rng.randrange(9)):
            grid.append([])
            for _ in range(rng.randrange(6)):
                text = rng.choice(["", "", "w{}x", "w{}x", "w{}:", "{}.5"]).format(len(source))
                anchors = (Anchor(0, len(source), len(source) + len(text)),)
                spans = rng.choices([1, 2, 3], [12, 1, 1], k=2)
                grid[-1].append(GridCell(text, rng.random() < 0.3, *spans, anchors))
                source += text + " "
                texts.append(text)
        found = list(table_blocks(grid, page=3))
        for block in found:
            assert (block.page, block.anchors[0].position) == (3, 0)
            assert bool(block.cells) == (block.kind is not Kind.PARAGRAPH)
            for position, start, end, *_ in block.anchors:
                assert block.text.startswith(source[start:end], position)
        kept = " ".join(block.text + " " + shown(block) for block in found)
        assert [text for text in texts if text not in kept] == []

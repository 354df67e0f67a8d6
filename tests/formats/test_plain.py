import random
import re
import textwrap

import pytest

from holoqa import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.formats.plain import parse
from holoqa.limits import MAX_DOCUMENT_BYTES

PROSE = (
    "The kiln has three parts: a chamber, a flue and a door. Who built it? Nobody knows, though "
    "the parish accounts for 1931 record a payment of 12. Repairs followed in three stages: (1) "
    "the roof, (2) the floor - which had sunk - and (3) the door.  NOTE that it is fired on days "
    "1. to 5. only, and that the notice reads: KEEP OUT. Visitors may look in from the yard."
)


def outline(text):
    return [(block.kind, block.text) for block in parse(text)]


def sections(text, tmp_path):
    (path := tmp_path / "a.txt").write_text(text)
    return [passage.section for passage in read_passages(str(path))]


def cells(text):
    return [
        [(cell.label, block.text[cell.start : cell.end]) for cell in block.cells]
        for block in parse(text)
        if block.cells
    ]


@pytest.mark.parametrize("width", [*range(36, 100, 3), 1000])
def test_prose_is_one_block_a_paragraph_however_it_is_wrapped(width):
    paragraph = textwrap.fill(PROSE, width)
    assert outline(f"{paragraph}\n\n{paragraph}\n") == [("paragraph", paragraph)] * 2


@pytest.mark.parametrize("line", ["# Title", "Owner: Stores", "- one", "a | b | c", "Why?", "---"])
def test_one_line_is_a_paragraph(line):
    assert outline(f"\n {line}\n") == [("paragraph", line)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Kiln\nOne.\n\n## Use ##\nTwo.", [("Kiln",), ("Kiln", "Use")]),
        ("====\nKiln\n====\nOne.\n\nUse\n===\nTwo.", [("Kiln",), ("Kiln", "Use")]),
        (
            "1. Scope\n\nOne.\n\n1.1 Staff\n\nTwo.\n\n2. Pay\nThree.",
            [("1. Scope",), ("1. Scope", "1.1 Staff"), ("2. Pay",)],
        ),
        ("NAME\n    kiln\n\nSEE ALSO\n    oven", [("NAME",), ("SEE ALSO",)]),
        ("Article IV\n\nOne.\n\nLate fees\n\nTwo.", [("Article IV",), ("Article IV", "Late fees")]),
        ("East Hut\nRate: 40\n\nWest Hut\nRate: 55", [("East Hut",), ("West Hut",)]),
        ("Who pays?\nThe club\nWhen?\nMonday", [("Who pays?",), ("When?",)]),
        ("Who pays?\n\nThe club\n\nWhen?\n\nMonday", [("Who pays?",), ("When?",)]),
    ],
)
def test_headings(tmp_path, text, expected):
    assert sections(text, tmp_path) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Buy:\n\n1. Clay\n\n2. Glaze\n\nThen go home.",
        "1. Clay\n2. Glaze\nThen go home.",
        "Hello all\n\nCan you come on Monday?\n\nKind regards\n\nThe office is shut.",
        "Send it to:\n\nThe Old Mill\n\nIt arrives next day.",
        "# where files go\n# and why\nroot = /srv",
        "Rain on the roof\nWind in the door\nSmoke in the flue",
        "Signed\n______\nOn the first of May.",
        "```\n# Title\n\nWhy?\n\nSo.\n```",
    ],
)
def test_what_only_looks_like_a_heading(text):
    assert "heading" not in [kind for kind, _ in outline(text)]


def test_the_marks_of_a_faq_are_left_out():
    assert outline("Q: How is it\n   lit?\nA: By hand.\nQ. When?\n\nA. At dawn.") == [
        ("heading", "How is it\n   lit?"),
        ("paragraph", "By hand."),
        ("heading", "When?"),
        ("paragraph", "At dawn."),
    ]


def test_items_nest_and_wrap():
    text = (
        "Steps:\n1. Load it\n   - pots, which are\n     dry\n   * tiles\n2. Fire it\n-----\nDone."
    )
    assert [(block.level, block.text) for block in parse(text)] == [
        (0, "Steps:"),
        (1, "1. Load it"),
        (2, "pots, which are\n     dry"),
        (2, "tiles"),
        (1, "2. Fire it"),
        (0, "Done."),
    ]


def test_fields():
    text = "Q1: 4.2    Time: 10:30\nSite:\t1 Mill Lane\n\tYork\nTotal ........ $40.00\n"
    assert cells(text) == [
        [("Q1", "4.2"), ("Time", "10:30")],
        [("Site", "1 Mill Lane\n\tYork")],
        [("Total", "$40.00")],
    ]


def test_a_label_before_a_sentence_can_still_be_an_answer():
    text = "Slip: Clay that is thinned with a lot of water.\n"
    text += "Grog: Clay that is fired and ground to a grit."
    assert outline(text) == [("paragraph", line) for line in text.split("\n")]


def test_a_term_is_the_caption_of_what_is_indented_under_it():
    text = "max-heat\n  the limit\n\n  Default: 900\n\n  as in::\n\n    # hot\n\nThat is all."
    assert [(block.kind, block.caption) for block in parse(text)] == [
        ("paragraph", "max-heat"),
        ("field", "max-heat"),
        ("paragraph", "max-heat"),
        ("code", "max-heat"),
        ("paragraph", ""),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "table",
    [
        "| Hut | Beds | Rate |\n|:-|-:|-|\n| East Hut | 4 | 40 |\n| West | | 155 |",
        "Hut | Beds | Rate\nEast Hut | 4 | 40\nWest | | 155",
        "+--+\n|Hut|Beds|Rate|\n+==+\n|East Hut|4|40|\n+--+\n|West||155|\n+--+",
        "┌──┐\n│Hut│Beds│Rate│\n├──┤\n│East Hut│4│40│\n│West││155│\n└──┘",
        "Hut\tBeds\tRate\nEast Hut\t4\t40\nWest\t\t155",
        "Hut       Beds  Rate\nEast Hut     4    40\nWest             155",
        "======== ==== ====\nHut      Beds Rate\n======== ==== ====\n"
        "East Hut 4    40\nWest          155\n======== ==== ====",
    ],
)
def test_tables(table, newline):
    text = f"The rates are these.\n{table}\nAsk at the gate.".replace("\n", newline)
    assert cells(text) == [
        [("Hut", "East Hut"), ("Beds", "4"), ("Rate", "40")],
        [("Hut", "West"), ("Rate", "155")],
    ]
    assert outline(text)[-1] == ("paragraph", "Ask at the gate.")


def test_options_have_no_header_and_may_wrap():
    assert cells("-a, --all   every pot in\n            the kiln\n-q          quietly") == [
        [("", "-a, --all"), ("", "every pot in\n            the kiln")],
        [("", "-q"), ("", "quietly")],
    ]


@pytest.mark.parametrize(
    "text", ["ls | sort\nls | wc", "a    = 1\nbb   = 2\nccc  = 3", "1.\tOne\n2.\tTwo"]
)
def test_what_only_looks_like_a_table(text):
    assert cells(text) == []


def test_running_headers_and_footers_are_left_out():
    pages = (f"Kiln rules.\n\nRule {n}.\n\nSum {n}0.\n\nWorks   [Page {n}]\n" for n in (1, 2))
    assert [(block.page, block.text) for block in parse("\f\n".join(pages))] == [
        (1, "Kiln rules."),
        (1, "Rule 1."),
        (1, "Sum 10."),
        (2, "Rule 2."),
        (2, "Sum 20."),
    ]


def test_figures_at_the_foot_of_each_page_are_not_page_numbers():
    text = "\f".join(f"Order {n}.\n\nThe total is\n\n{total}\n" for n, total in enumerate([40, 75]))
    assert {"40", "75"} <= {block.text for block in parse(text)}


def test_blocks_are_slices_in_order_and_no_word_is_lost():
    rng = random.Random(0)
    marks = [
        *["\n", "\n", "\n", "\n\n", "\r\n", "\r", "\u2029", "\f", "\x85", " ", "   ", "\t", "\xa0"],
        *[
            "|",
            " | ",
            "- ",
            "1. ",
            "# ",
            ": ",
            "::",
            "?",
            ".",
            "Q: ",
            "A: ",
            "---",
            "== ==",
            ".....",
        ],
    ]
    for _ in range(4000):
        pieces = (rng.choice([f"W{n}x", f"w{n}x", *rng.choices(marks, k=4)]) for n in range(40))
        text, end, kept = "".join(pieces), 0, ""
        for block in parse(text):
            ((position, start, stop, _, _),) = block.anchors
            assert position == 0 and end <= start
            assert block.text == text[start:stop] == block.text.strip() != ""
            assert all(0 <= cell.start < cell.end <= len(block.text) for cell in block.cells)
            end = stop
            kept += " ".join([block.text, *(cell.label for cell in block.cells), ""])
        assert set(re.findall(r"[Ww]\d+x", text)) == set(re.findall(r"[Ww]\d+x", kept))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_keeps_its_line_endings(tmp_path, encoding):
    (path := tmp_path / "a.TXT").write_bytes("\r\nCafé\r\n\r\nBuilt in 1931.\r\n".encode(encoding))
    (passage,) = read_passages(str(path))
    assert (passage.text, passage.start) == ("Café\r\n\r\nBuilt in 1931.", 2)


def test_a_stray_nul_does_not_make_text_binary(tmp_path):
    (path := tmp_path / "a.txt").write_text("It rained all day. " * 5 + "\0")
    assert list(read_passages(str(path)))


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize(("content", "reason"), [(b"\x7fELF\0\0\0", "binary"), (b" \n", "no text")])
def test_unreadable_files_say_why(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HoloQAError, match=reason):
        list(read_passages(str(tmp_path / name)))


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_file_past_the_limit_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    with pytest.raises(HoloQAError, match=f"limit of {MAX_DOCUMENT_BYTES:,}"):
        list(read_passages(str(tmp_path / name)))

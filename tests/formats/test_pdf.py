import random
import textwrap
from hashlib import md5

import pytest

from holoqa.errors import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.formats.pdf import pages as pdf_pages
from holoqa.formats.pdf import read
from holoqa.limits import MAX_FILE_BYTES, MAX_PDF_PAGES
from holoqa.text.blocks import Kind

# Courier's glyphs are all 0.6 of its size wide, so that places are easily worked out.
FONTS = "".join(
    f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
    for key, name in (("R", "Courier"), ("B", "Courier-Bold"), ("H", "Helvetica"))
)
FONTS += "/L<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding<</Differences[1/fi]>>>>"
FONTS += "/S<</Type/Font/Subtype/Type1/BaseFont/Symbol/ToUnicode 3 0 R>>"
PRIVATE_CODES = "2 beginbfchar <6D> <F06D> <B7> <F0B7> endbfchar"
PADDING = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")
PROSE = (
    "The ferry leaves the north pier on the hour and calls at both islands before it turns for "
    "home, unless the wind is strong enough to close the outer channel to small boats."
)


def text(x, y, words, size=10, font="R", before=""):
    escaped = words.replace("(", r"\(").replace(")", r"\)")
    return f"q BT {before} /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET Q\n"


def lines(*texts, x=72, y=680, step=12, **style):
    return "".join(text(x, y - step * n, line, **style) for n, line in enumerate(texts))


def row(y, *cells, xs=(72, 220, 360), **style):
    return "".join(text(x, y, cell, **style) for x, cell in zip(xs, cells, strict=False) if cell)


def rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    output, j = bytearray(), 0
    for n, byte in enumerate(data, 1):
        i = n % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        output.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(output)


def build(*pages, rotate=0, annotations=(), title=None, password=None):
    """Return a PDF with these content streams. The annotations are on its first page."""
    first = 4 + len(annotations)
    references = " ".join(f"{number} 0 R" for number in range(4, first))
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{references}]>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]/Rotate {rotate}"
        f"/Resources<</Font<<{FONTS}>>>>>>",
        f"<</Length {len(PRIVATE_CODES)}>>\nstream\n{PRIVATE_CODES}\nendstream",
        *(f"<</Type/Annot{annotation}>>" for annotation in annotations),
    ]
    trailer = ""
    if password is not None:  # revision 2 of the standard security handler
        owner, permissions = b"o" * 32, (-64).to_bytes(4, "little", signed=True)
        key = md5((password + PADDING)[:32] + owner + permissions + b"id").digest()[:5]
        trailer = "/ID[(id)(id)]/Encrypt<</Filter/Standard/V 1/R 2/P -64"
        trailer += f"/O<{owner.hex()}>/U<{rc4(key, PADDING).hex()}>>>"
    for index, content in enumerate(pages):
        number, stream = len(objects) + 2, content.encode("cp1252")
        if password is not None:
            stream = rc4(md5(key + number.to_bytes(5, "little")).digest()[:10], stream)
        objects += [
            f"<</Type/Page/Parent 2 0 R/Contents {number} 0 R/Annots[{references * (not index)}]>>",
            f"<</Length {len(stream)}>>\nstream\n{stream.decode('latin-1')}\nendstream",
        ]
    if title:
        objects.append(f"<</Title({title})>>")
        trailer += f"/Info {len(objects)} 0 R"
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>"
    return f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode("latin-1")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pdf"


@pytest.fixture
def blocks(path):
    def blocks(*pages, **options):
        path.write_bytes(build(*pages, **options))
        (part,) = read(path)
        return list(part.blocks)

    return blocks


@pytest.fixture
def texts(blocks):
    return lambda *pages, **options: [block.text for block in blocks(*pages, **options)]


def cells(blocks):
    return [
        {cell.label: block.text[cell.start : cell.end] for cell in block.cells}
        for block in blocks
        if block.cells
    ]


def test_pages_count_from_one(path):
    path.write_bytes(build(lines("Cover."), "", lines("The agree-", "ment ends in 2031.")))
    found = [(one.page, one.start, one.text) for one in read_passages(str(path))]
    assert found == [(1, 0, "Cover."), (3, 0, "The agreement ends in 2031.")]


def test_headings_are_ranked_and_lists_nest(blocks):
    page = (
        text(72, 700, "Ferries", size=20)
        + text(72, 670, "Summer timetable", font="B")
        + lines(*textwrap.wrap(PROSE, 60), y=650)
        + row(600, "•", "Dogs travel free on the open deck if they are", xs=(72, 90))
        + text(90, 588, "kept on a lead")
        + row(576, "(a)", "Guide dogs go anywhere", xs=(90, 120))
        + row(564, "•", "Bicycles cost extra", xs=(72, 90))
    )
    assert [(block.kind, block.level, block.text) for block in blocks(page)] == [
        (Kind.HEADING, 1, "Ferries"),
        (Kind.HEADING, 2, "Summer timetable"),
        (Kind.PARAGRAPH, 0, PROSE),
        (Kind.ITEM, 1, "Dogs travel free on the open deck if they are kept on a lead"),
        (Kind.ITEM, 2, "(a) Guide dogs go anywhere"),
        (Kind.ITEM, 1, "Bicycles cost extra"),
    ]


@pytest.mark.parametrize(
    ("front", "body", "expected"),
    [
        ({"Revisions": 20, "CONTENTS": 20}, {"Fares": 14}, ["Fares"]),
        ({"Second Draft": 20}, {"1. Fares": 14, "1.1 Dogs": 12}, ["1. Fares", "1.1 Dogs"]),
        ({"Contents": 20}, {"1. Fares": 14, "Appendix": 20}, ["Appendix"]),
        (
            {"Part One": 20},
            {"1. Fares": 14, "Part Two": 20, "2. Dogs": 14},
            ["Part Two", "2. Dogs"],
        ),
    ],
)
def test_front_matter_holds_no_section_but_the_title_does(path, front, body, expected):
    headings = {"Ferries": 30} | front | body
    prose = lines(*textwrap.wrap(PROSE, 60), y=500)
    path.write_bytes(build(*(text(72, 540, one, size) + prose for one, size in headings.items())))
    sections = [passage.section for passage in read_passages(str(path))]
    assert sections[-1] == ("Ferries", *expected)
    first = next(section for section in sections if section[-1] in body)
    assert len(first) == 2 + ("Part One" in front)


def test_a_heading_that_is_drawn_last_still_comes_first(texts):
    page = lines(*textwrap.wrap(PROSE, 60)) + text(72, 710, "Ferries", size=20)
    assert texts(page) == ["Ferries", PROSE]


@pytest.mark.parametrize("by_line", [False, True])
def test_columns_are_not_woven_together(texts, by_line):
    other = PROSE.replace("ferry", "barge")
    left, right = (
        [text(x, 680 - 12 * n, line) for n, line in enumerate(textwrap.wrap(prose, 36))]
        for x, prose in ((72, PROSE), (320, other))
    )
    order = [a + b for a, b in zip(left, right, strict=True)] if by_line else left + right
    assert texts("".join(order)) == [PROSE, other]


@pytest.mark.parametrize(("x", "every"), [(40, 1), (560, 1), (40, 5)])
def test_line_numbers_are_left_out(texts, x, every):
    prose = " ".join([PROSE] * 5)
    page = "".join(
        text(x, 700 - 24 * n, str(n), size=8) * (n % every == 0) + text(72, 700 - 24 * n, line)
        for n, line in enumerate(textwrap.wrap(prose, 50), 1)
    )
    assert texts(page) == [prose]


def test_a_tables_row_numbers_are_kept(blocks):
    page = row(680, "Rank", "Boat", font="B")
    page += "".join(row(680 - 14 * n, str(n), boat) for n, boat in enumerate("ABC", 1))
    assert [found["Rank"] for found in cells(blocks(page))] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("before", "raised", "after", "expected"),
    [
        ("It opened in 1872", "4", " at last.", "It opened in 1872[4] at last."),
        ("It covers 40 m", "2", " in all.", "It covers 40 m² in all."),
        ("Odds of 10", "-6", " a year.", "Odds of 10⁻⁶ a year."),
        ("A bolt of 2", "3", "/4 inches.", "A bolt of 2 3/4 inches."),
        ("It pumps 9 m", "3", "/h at most.", "It pumps 9 m³/h at most."),
        ("On the 4", "th", " of May.", "On the 4th of May."),
    ],
)
@pytest.mark.parametrize("is_drawn_last", [False, True])
def test_raised_numbers_do_not_join_the_text(texts, before, raised, after, expected, is_drawn_last):
    x = 72 + 6 * len(before)
    mark, rest = text(x, 684, raised, size=6), text(x + 3.6 * len(raised), 680, after)
    assert texts(text(72, 680, before) + (rest + mark if is_drawn_last else mark + rest)) == [
        expected
    ]


def test_a_fraction_after_a_word_is_no_footnote(texts):
    page = text(72, 680, "A bolt of") + text(132, 684, "3", size=6) + text(135.6, 680, "/4 inch.")
    assert texts(page) == ["A bolt of 3/4 inch."]


def test_a_lowered_number_does_not_join_the_one_before_it(texts):
    page = text(72, 680, "Set it to 101") + text(150, 678, "2", size=6) + text(154, 680, " first.")
    assert texts(page) == ["Set it to 101_2 first."]


@pytest.mark.parametrize(
    ("end", "start", "expected"),
    [
        ("break-", "water", "breakwater"),
        ("sixty-", "four", "sixty-four"),
        ("Stoke-", "Ferrers", "Stoke-Ferrers"),
        ("TX-", "900", "TX-900"),
        ("120-", "140", "120-140"),
        ("co-", "op and the co-op", "co-op and the co-op"),
        ("short-", "and long-haul", "short- and long-haul"),
        ("www.example.org/north-", "pier", "www.example.org/north-pier"),
    ],
)
def test_only_the_hyphen_of_a_broken_word_goes(texts, end, start, expected):
    page = lines(f"The notice at the pier speaks of {end}", f"{start} today.")
    assert texts(page) == [f"The notice at the pier speaks of {expected} today."]


def test_spaced_letters_accents_and_ligatures_make_words(texts):
    spaced = "-220".join(f"({letter})" for letter in "Skerrow")
    page = (
        f"BT /H 10 Tf 72 680 Td (Built at ) Tj [{spaced}] TJ (.) Tj ET\n"
        "BT /R 10 Tf 72 640 Td [(Sold to Ll\xb4) 600 (ucia M) (u) 600 (\xa8ller.)] TJ ET\n"
        + text(72, 600, "Re\\001tted.", font="L")
    )
    assert texts(page) == ["Built at Skerrow.", "Sold to Llúcia Müller.", "Refitted."]


def test_private_codes_of_the_symbol_font_read_as_they_look(blocks):
    page = r"BT /S 10 Tf 72 680 Td (\267) Tj /R 10 Tf ( Add 5 ) Tj /S 10 Tf (m) Tj"
    (item,) = blocks(page + " /R 10 Tf (g.) Tj ET")
    assert (item.kind, item.text) == (Kind.ITEM, "Add 5 \N{GREEK SMALL LETTER MU}g.")


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "matrix", ["1 0 0 1 0 0", "0 1 -1 0 750 0", "-1 0 0 -1 612 792", "0 -1 1 0 -150 700"]
)
def test_turned_pages_read_the_same(texts, rotate, matrix):
    page = f"{matrix} cm\n"
    for n, line in enumerate(textwrap.wrap(PROSE, 60)):
        x = 72
        for word in line.split():
            page += text(x, 680 - 12 * n, f"{word} ")
            x += 6 * len(word) + 6
    assert texts(page, rotate=rotate) == [PROSE]


def test_a_sentence_crosses_pages_past_their_margins_and_footnotes(blocks):
    first, second, third = textwrap.wrap(PROSE, 60)
    margins = [text(72, 760, "Harbour rules") + text(300, 30, f"Page {n} of 2") for n in (1, 2)]
    note = text(72, 90, "Not on public holidays.", size=7)
    *others, paragraph = blocks(
        margins[0] + lines(first, second, y=140) + note, margins[1] + lines(third)
    )
    assert [block.text for block in others] == ["Not on public holidays.", "Harbour rules"]
    assert (paragraph.text, paragraph.page) == (PROSE, 1)
    assert paragraph.page_breaks == (PROSE.index(third),)


def test_what_changes_from_page_to_page_is_no_running_text(texts):
    pages = [
        text(72, 740, f"Cabin {n}") + lines("It has a view.") + row(60, "Fare", fare)
        for n, fare in enumerate(("80", "95", "70"), 1)
    ]
    found = " ".join(texts(*pages))
    assert found == " ".join(
        f"Cabin {n} It has a view. Fare {fare}" for n, fare in enumerate((80, 95, 70), 1)
    )


def test_a_table_of_contents_is_left_out_but_not_a_packing_list(texts):
    def listing(numbers):
        entries = (
            row(660 - 14 * n, "Part " + "ABCD"[n], number) for n, number in enumerate(numbers)
        )
        return texts(text(72, 690, "Contents", size=16) + "".join(entries), "", "", "")

    assert listing("2234") == ["Contents"]
    assert "Part B" in " ".join(listing("3141"))


def test_only_text_that_can_be_seen_is_read(texts):
    scan = "q 300 0 0 30 60 490 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"
    page = (
        text(72, 680, "Invisible.", before="3 Tr")
        + text(72, 650, "White on white.", before="1 g")
        + text(700, 620, "Off the page.")
        + text(72, 590, "Tiny.", size=0.2)
        + "60 550 300 30 re f\n"
        + text(72, 560, "White on black.", before="1 g")
        + scan
        + text(72, 500, "Recognised.", before="3 Tr")
        + text(72, 450, "The fare is 12 15 crowns.")
        + "144 452.5 12 0.6 re f\n72 448 24 0.6 re f\n"
        + "q 0.7 0.7 -0.7 0.7 200 200 cm BT /R 60 Tf (DRAFT) Tj ET Q\n"
    )
    assert " ".join(texts(page)) == "White on black. Recognised. The fare is 15 crowns."


def test_rows_have_column_names_and_wrapped_cells_are_whole(blocks):
    page = (
        text(72, 700, "Table 2. Fares by route")
        + row(675, "Route", "Calls at", "Fare", font="B")
        + text(72, 649, "North")
        + lines("Both islands", "Outer light", x=220, y=655)
        + text(360, 649, "$")
        + text(400, 649, "14.50")
        + row(620, "South", "", "$9.00")
    )
    found = blocks(page, row(680, "West", "Sand bar", "$3.25") + row(660, "East", "Mill", "$2.00"))
    assert cells(found) == [
        {"Route": "North", "Calls at": "Both islands Outer light", "Fare": "$14.50"},
        {"Route": "South", "Fare": "$9.00"},
        {"Route": "West", "Calls at": "Sand bar", "Fare": "$3.25"},
        {"Route": "East", "Calls at": "Mill", "Fare": "$2.00"},
    ]
    assert [(block.page, block.caption) for block in found[1:]] == [
        *[(1, "Table 2. Fares by route")] * 2,
        *[(2, "Table 2. Fares by route")] * 2,
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_table_of_numbers_is_read_in_whatever_order_it_is_drawn(blocks, seed):
    rng = random.Random(seed)
    names = ["Port", *rng.sample(["Ships", "Crew", "Tons", "Dues", "Berths"], rng.randint(2, 5))]
    records = [
        dict(zip(names, [port, *(f"{rng.randrange(99999):,}" for _ in names[1:])], strict=True))
        for port in rng.sample(["Aln", "Brora", "Cove", "Deal", "Elie", "Fowey"], rng.randint(2, 6))
    ]
    step, is_right_aligned = rng.randint(12, 24), rng.random() < 0.5
    drawn = [
        (
            column,
            text(
                130 + 60 * column - 6 * len(cell) * is_right_aligned,
                680 - step * n,
                cell,
                font="R" if n else "B",
            ),
        )
        for n, values in enumerate([names, *(record.values() for record in records)])
        for column, cell in enumerate(values)
    ]
    if seed % 2:
        drawn.sort(key=lambda pair: pair[0])
    assert cells(blocks("".join(content for _, content in drawn))) == records


@pytest.mark.parametrize("seed", range(20))
def test_any_wrapped_paragraphs_come_back_whole(texts, seed):
    rng = random.Random(seed)
    words = PROSE.lower().replace(",", "").replace(".", "").split()
    paragraphs = [
        " ".join(rng.choices(words, k=rng.randint(20, 150))).capitalize() + "." for _ in range(8)
    ]
    width, step = rng.randint(40, 75), rng.choice([12, 15, 20])
    wrapped = [line for one in paragraphs for line in (*textwrap.wrap(one, width), "")]
    pages = [
        lines(*wrapped[start : start + 25], step=step) + text(300, 30, str(start // 25 + 1))
        for start in range(0, len(wrapped), 25)
    ]
    assert texts(*pages) == paragraphs


def test_filled_fields_and_typed_notes_are_read_where_they_stand(texts):
    def widget(y, entries, x=200, width=150):
        return f"/Subtype/Widget/Rect[{x} {y - 4} {x + width} {y + 12}]{entries}"

    annotations = [
        widget(680, "/FT/Tx/T(a)/V(Sea Pink)"),
        widget(650, "/FT/Ch/Ff 131072/T(b)/Opt[[(1)(Sail)][(2)(Motor)]]/V(2)"),
        widget(620, "/FT/Tx/Ff 8192/T(c)/V(hunter)"),
        widget(590, "/FT/Btn/T(d)/V/Yes/AS/Yes/AP<</N<</Yes 1 0 R>>>>", x=72, width=12),
        widget(560, "/FT/Tx/T(e)/TU(Length)/V(9 m)"),
        widget(530, "/FT/Tx/F 2/T(f)/V(hidden)"),
        "/Subtype/FreeText/Rect[72 490 300 506]/Contents(Paid in full.)",
        "/Subtype/Text/Rect[400 490 420 506]/Contents(A closed comment.)",
    ]
    page = (
        lines("Boat:", "Drive", "PIN", step=30) + text(90, 590, "Insured") + text(72, 450, "End.")
    )
    assert texts(page, annotations=annotations) == [
        "Boat: Sea Pink",
        "Drive: Motor",
        "PIN",
        "☒ Insured",
        "Length: 9 m",
        "Paid in full.",
        "End.",
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [("Harbour rules", "Harbour rules"), ("Blank letter", ""), ("Harbour rules.doc", "")],
)
def test_a_title_counts_only_if_the_pages_bear_it_out(path, title, expected):
    path.write_bytes(build(lines("These are the harbour rules, as a doc."), title=title))
    assert [part.title for part in read(path)] == [expected]


def test_a_password_that_only_limits_editing_is_no_bar(texts):
    assert texts(lines("Open to all."), password=b"") == ["Open to all."]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "damaged"),
        (b"%PDF-1.4 cut short", "damaged"),
        (build(lines("Shut."), password=b"key"), "encrypted"),
        (build("q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"), "no text.*scanned"),
    ],
    ids=["empty", "cut", "encrypted", "scanned"],
)
def test_unreadable_files_say_why(path, content, reason):
    path.write_bytes(content)
    with pytest.raises(HoloQAError, match=reason):
        list(read(path))


def test_limits_are_named(path, texts, monkeypatch):
    with pytest.raises(HoloQAError, match=f"limit of {MAX_PDF_PAGES:,} pages"):
        texts(*[""] * (MAX_PDF_PAGES + 1))
    monkeypatch.setattr(pdf_pages, "MAX_CONTEXT_CHARACTERS", 100)
    with pytest.raises(HoloQAError, match="limit of 100 characters"):
        texts(lines(*textwrap.wrap(PROSE, 60)))
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(HoloQAError, match=f"limit of {MAX_FILE_BYTES:,}"):
        list(read_passages(str(path)))


@pytest.mark.parametrize("seed", range(30))
def test_scattered_text_is_never_lost(blocks, seed):
    rng = random.Random(seed)
    words = [f"{rng.choice(['w', 'W', ''])}{number}x" for number in range(100, 160)]
    places = rng.sample([(x, y) for x in range(72, 500, 70) for y in range(400, 680, 13)], 60)
    if seed % 2:
        places.sort(key=lambda place: (-place[1], place[0]))
    page = "".join(
        text(x, y + rng.choice([0, 0, 2]), word, size=rng.choice([9, 10]), font=rng.choice("RRB"))
        for (x, y), word in zip(places, words, strict=True)
    )
    found = blocks(page)
    shown = " ".join([*(block.text for block in found), *map(" ".join, cells(found))])
    assert [word for word in words if word not in shown] == []

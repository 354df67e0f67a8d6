import io
import random
import re
import socket
import zipfile
from datetime import datetime, timedelta

import docx
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from holoqa import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.limits import MAX_DOCUMENT_BYTES, MAX_XML_NODES

NAMESPACES = nsdecls("w", "m", "r") + ' xmlns:v="urn:schemas-microsoft-com:vml"'
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{kind}:1.0"'
    for name, kind in [
        *((name, name) for name in ("office", "style", "text", "table", "presentation")),
        ("draw", "drawing"),
        ("fo", "xsl-fo-compatible"),
        ("svg", "svg-compatible"),
    ]
)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as one:
        for name, content in parts.items():
            one.writestr(name, content)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def read(tmp_path):
    def read(content, suffix="docx"):
        path = tmp_path / f"a.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else saved(content))
        return list(read_passages(str(path)))

    return read


def texts(passages):
    return [
        f"{one.label}={passage.text[one.start : one.end]}".removeprefix("=")
        for passage in passages
        for one in passage.segments
    ]


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def up(text):
    return run(text, '<w:vertAlign w:val="superscript"/>')


def math(tag, text):
    return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"


def field(data, code, result=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'
        f"<w:r><w:instrText>{code}</w:instrText></w:r>"
        f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{result}'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def box(state):
    data = f'<w:ffData><w:checkBox><w:checked w:val="{state}"/></w:checkBox></w:ffData>'
    return field(data, "FORMCHECKBOX")


def fill(paragraph, xml):
    paragraph._p.extend(parse_xml(f"<w:p {NAMESPACES}>{xml}</w:p>"))


def attach(document, name, content, relationship):
    part = Part(PackURI(f"/word/{name}"), "application/xml", content, document.part.package)
    return document.part.relate_to(part, relationship)


FRACTION = f"<m:oMath><m:f>{math('num', 3)}{math('den', 8)}</m:f></m:oMath>"
CHOICES = '<w:result w:val="1"/><w:listEntry w:val="Rye"/><w:listEntry w:val="Deal"/>'
TEXT_BOX = f"<v:shape><w:txbxContent><w:p>{run('Aside.')}</w:p></w:txbxContent></v:shape>"
PARAGRAPHS = {
    "3/8 inch": FRACTION + run(" inch"),
    "2 3/8 inch": run("2") + FRACTION + run(" inch"),
    "2 1/4 inch": run("2") + up("1") + run("/4 inch"),
    "√(a+b)": f"<m:oMath><m:rad><m:deg/>{math('e', 'a+b')}</m:rad></m:oMath>",
    "x²": f"<m:oMath><m:sSup>{math('e', 'x')}{math('sup', 2)}</m:sSup></m:oMath>",
    "≥5": '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5"),
    "7 kΩ": run("7 k") + run("W", '<w:rFonts w:ascii="Symbol"/>'),
    "10-20": run("10") + "<w:r><w:noBreakHyphen/></w:r>" + run("20"),
    "615[2] boats": run("615") + up("2") + run(" boats"),
    "10⁶ m² on the 3rd": run("10") + up("6") + run(" m") + up("2") + run(" on the 3") + up("rd"),
    "in 1931": run("in ") + run("1931", "<w:i/>"),
    "Seen": run("Seen") + run(" not", "<w:vanish/>") + run(" nor", "<w:dstrike/>"),
    "Shown": run("Shown") + run(" not", '<w:rStyle w:val="Secret"/>'),
    "Rent 900": run("Rent ") + f"<w:del>{run('800')}</w:del><w:ins>{run('900')}</w:ins>",
    "Pay by? card": run("Pay by? ") + box(0) + run(" cash ") + box(1) + run(" card"),
    "Yes ☐ No ☒": run("Yes ") + box(0) + run(" No ") + box(1),
    "To Deal": run("To ") + field(f"<w:ffData><w:ddList>{CHOICES}</w:ddList></w:ffData>", "F"),
    "Name": run("Name") + "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
    f"<w:sdtContent>{run('Click here')}</w:sdtContent></w:sdt>",
    "One whole.|Aside.": run("One ") + f"<w:r><w:pict>{TEXT_BOX}</w:pict></w:r>" + run("whole."),
}


@pytest.mark.parametrize(("expected", "xml"), PARAGRAPHS.items(), ids=range(len(PARAGRAPHS)))
def test_a_word_paragraph_reads_as_it_is_shown(read, expected, xml):
    document = docx.Document()
    document.styles.add_style("Secret", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    fill(document.add_paragraph(), xml)
    assert texts(read(document)) == expected.split("|")


def test_word_headings_lists_and_fields_may_be_styled_or_typed(read):
    document = docx.Document()
    document.add_heading("Harbour", 0)
    document.add_paragraph("Fees 2", document.styles.add_style("toc 1", WD_STYLE_TYPE.PARAGRAPH))
    document.add_heading("Fees", 1)
    document.add_paragraph().add_run("Visitors").bold = True
    document.add_paragraph("Call ahead.", "List Number")
    document.add_paragraph("Moor.", "List Number")
    document.add_paragraph("• Pay.\nRate: 9 euros")
    passages = read(document)
    assert texts(passages) == [
        *(
            "Harbour",
            "Fees",
            "Visitors",
            "1. Call ahead.",
            "2. Moor.",
            "Pay.",
            "Rate",
            "Rate=9 euros",
        )
    ]
    assert passages[-1].section == ("Harbour", "Fees", "Visitors")


def test_word_tables_are_read_in_place(read):
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "Framed."
    table = document.add_table(3, 2, "Light List")
    for index, text in enumerate(["Port", "Boat", "Rye", "Tern", "", "Skua"]):
        table.cell(*divmod(index, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.add_paragraph("Signed.")
    expected = ["Framed.", "Port=Rye", "Boat=Tern", "Port=Rye", "Boat=Skua", "Signed."]
    assert texts(read(document)) == expected


def test_word_margins_are_read_once_and_notes_within_their_section(read):
    document = docx.Document()
    section = document.sections[0]
    section.header.paragraphs[0].text = "Draft."
    section.first_page_header.paragraphs[0].text = "Never shown."
    number = run("Page ") + field("", "PAGE", run("1")) + run(" of ")
    fill(section.footer.paragraphs[0], run("Draft. ") + number + field("", "NUMPAGES", run("2")))
    note = f'<w:footnote w:id="2"><w:p>{run("In summer.")}</w:p></w:footnote>'
    notes = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>".encode()
    attach(document, "footnotes.xml", notes, RELATIONSHIP_TYPE.FOOTNOTES)
    fill(document.add_paragraph(), run("Crew of 12") + '<w:r><w:footnoteReference w:id="2"/></w:r>')
    document.add_heading("Next", 1)
    assert texts(read(document)) == ["Draft.", "Crew of 12", "In summer.", "Next"]


def test_files_embedded_in_word_are_read_in_place(read):
    inner, document = docx.Document(), docx.Document()
    inner.add_paragraph("Three.")
    files = {"a.html": b"<p>One.", "a.rtf": rb"{\rtf1 Two.\par}", "a.docx": saved(inner)}
    files["a.mht"] = b"Content-Type: text/html\n\n<p>Four."
    last = document.add_paragraph("Five.")
    for name, content in files.items():
        link = attach(document, name, content, RELATIONSHIP_TYPE.A_F_CHUNK)
        last._p.addprevious(parse_xml(f'<w:altChunk {NAMESPACES} r:id="{link}"/>'))
    assert texts(read(document)) == ["One.", "Two.", "Three.", "Four.", "Five."]


def test_a_link_to_a_missing_part_is_passed_over(read):
    document = docx.Document()
    document.add_paragraph("Moor here.")
    parts = unzipped(saved(document))
    link = f'<Relationship Id="x" Type="{RELATIONSHIP_TYPE.IMAGE}" Target="gone.png"/></Rel'
    name = "word/_rels/document.xml.rels"
    parts[name] = parts[name].replace(b"</Rel", link.encode())
    assert texts(read(zipped(parts))) == ["Moor here."]


def test_a_strict_word_file_reads_as_a_transitional_one(read):
    document = docx.Document()
    document.add_heading("Fees", 1)
    fill(document.add_paragraph(), run("Pay 615") + up("2") + run(" not", "<w:vanish/>"))
    pattern = rb"schemas\.openxmlformats\.org/(wordprocessingml|officeDocument)/2006/"
    parts = {
        name: re.sub(pattern, rb"purl.oclc.org/ooxml/\1/", content)
        for name, content in unzipped(saved(document)).items()
    }
    assert texts(read(zipped(parts))) == ["Fees", "Pay 615[2]"]


@pytest.mark.parametrize(
    ("style", "labels"), [("lowerLetter", "a. b."), ("upperRoman", "I. II."), ("decimal", "1. 2.")]
)
def test_word_items_have_the_numerals_that_are_shown(read, style, labels):
    document = docx.Document()
    for item in ("Moor.", "Pay."):
        document.add_paragraph(item, "List Number")
    parts = unzipped(saved(document))
    name = "word/numbering.xml"
    parts[name] = parts[name].replace(b'"decimal"', f'"{style}"'.encode())
    assert [text.split()[0] for text in texts(read(zipped(parts)))] == labels.split()


MOMENT = datetime(2031, 3, 4, 15, 6, 7, 250_000)


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (MOMENT, "d mmmm yyyy", "4 March 2031"),
        (MOMENT, "ddd dd/mm/yy h:mm AM/PM", "Tue 04/03/31 3:06 PM"),
        (MOMENT, '[$-409]mmm\\ d", "yyyy;@', "Mar 4, 2031"),
        (MOMENT, "mm-dd-yy", "2031-03-04"),
        (MOMENT, "mm:ss.00", "06:07.25"),
        (1.5, "[h]:mm", "36:00"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "($1,234.50)"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (5, '0 "days"', "5 days"),
        (2.75, "# ?/?", "2 3/4"),
        (42, "00000", "00042"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(read, value, code, expected):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = value
    workbook.active["A1"].number_format = code
    assert texts(read(workbook, "xlsx")) == ["Sheet", expected]


@pytest.mark.parametrize("from_1904", [False, True])
def test_any_date_reads_as_it_was_written(read, from_1904):
    rng, workbook = random.Random(0), openpyxl.Workbook()
    workbook.epoch = CALENDAR_MAC_1904 if from_1904 else workbook.epoch
    moments = [datetime(1905, 1, 1) + timedelta(0, rng.randrange(2**32)) for _ in range(200)]
    for row, moment in enumerate(moments, 1):
        workbook.active.cell(row, 1, moment).number_format = "dddd dd mmm yyyy hh:mm:ss am/pm"
    expected = [f"{moment:%A %d %b %Y %I:%M:%S %p}" for moment in moments]
    assert texts(read(workbook, "xlsx"))[1:] == expected


def test_a_workbook_gives_only_what_is_shown(read):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active.sheet_state = "Secret", "hidden"
    workbook.create_sheet("Empty")
    workbook.active = sheet = workbook.create_sheet("Fleet")
    noted = CellRichText("Skua 12", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    noted.append(TextBlock(InlineFont(strike=True), " sold"))
    for row in [["Port", "Cost", "Boat", "Crew"], ["Rye", 1, "Auk", 2], [None, 1, "Tern", 4]]:
        sheet.append(row)
    sheet.append([None, 1, noted, 5])
    sheet.merge_cells("A2:A4")
    sheet["D4"].font = Font(strike=True)
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
    sheet["XFD1000000"] = "Far off."
    passages = read(workbook, "xlsx")
    assert texts(passages) == [
        *("Fleet", "Port=Rye", "Boat=Tern", "Crew=4", "Port=Rye", "Boat=Skua 12[3]", "Far off.")
    ]
    assert {(one.page, one.section) for one in passages} == {(3, ("Fleet",))}


def test_slides_keep_their_numbers_and_titles_to_themselves(read):
    deck = pptx.Presentation()
    first, hidden, last = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 1, 6))
    first.shapes.title.text, hidden.shapes.title.text = "Fleet", "Secret"
    first.shapes._spTree.append(first.shapes.title._element)
    hidden._element.set("show", "0")
    paragraph = first.placeholders[1].text_frame.paragraphs[0]
    for text, name, value in [
        ("615", "i", "1"),
        ("2", "baseline", "30000"),
        ("0", "strike", "sngStrike"),
    ]:
        paragraph.add_run().text = text
        paragraph.runs[-1].font._rPr.set(name, value)
    data = CategoryChartData(number_format="0%")
    data.categories = ["Rye", "Deal"]
    data.add_series("Share", [None, 0.25])
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    last.notes_slide.notes_text_frame.text = "Pause here."
    passages = read(deck, "pptx")
    assert texts(passages) == ["Fleet", "615[2]", "Rye", "Deal", "Share=25%", "Pause here."]
    assert {(one.page, one.section) for one in passages} == {(1, ("Fleet",)), (3, ())}


def open_document(body):
    styles = {
        "text up": '<style:text-properties style:text-position="super 58%"/>',
        "text slanted": '<style:text-properties fo:font-style="italic"/>',
        "text unseen": '<style:text-properties text:display="none"/>',
        "text greek": '<style:text-properties style:font-name="S"/>',
        "table off": '<style:table-properties table:display="false"/>',
        "drawing-page skip": '<style:drawing-page-properties presentation:visibility="hidden"/>',
    }
    declared = "".join(
        '<style:style style:family="{}" style:name="{}">{}</style:style>'.format(*key.split(), xml)
        for key, xml in styles.items()
    )
    content = (
        f"<office:document-content {ODF}><office:font-face-decls>"
        '<style:font-face style:name="S" svg:font-family="Symbol"/></office:font-face-decls>'
        f"<office:automatic-styles>{declared}</office:automatic-styles>"
        f"<office:body>{body}</office:body></office:document-content>"
    )
    return zipped({"content.xml": content})


def test_open_document_text_reads_as_it_is_shown(read):
    spans = {"slanted": "615", "up": "2", "unseen": "0", "greek": " W"}
    text = "".join(f'<text:span text:style-name="{a}">{b}</text:span>' for a, b in spans.items())
    body = f"<office:text><text:p>{text}</text:p></office:text>"
    assert texts(read(open_document(body), "odt")) == ["615[2] Ω"]


def test_open_document_sheets_give_only_what_is_shown(read):
    def row(words, attributes=""):
        cells = (
            f"<table:table-cell><text:p>{w}</text:p></table:table-cell>" for w in words.split()
        )
        return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"

    hidden = 'table:visibility="collapse"'
    body = (
        f'<office:spreadsheet><table:table table:style-name="off">{row("Secret")}</table:table>'
        '<table:table table:name="Fleet"><table:table-column table:number-columns-repeated="2"/>'
        f"<table:table-column {hidden}/>{row('Boat Crew Cost')}{row('Auk 2 1', hidden)}"
        f"{row('Tern 4 1')}</table:table></office:spreadsheet>"
    )
    passages = read(open_document(body), "ods")
    assert (texts(passages), passages[0].page) == (["Fleet", "Boat=Tern", "Crew=4"], 2)


def test_open_document_slides_keep_their_numbers(read):
    frame = "<draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>".format
    body = (
        f'<office:presentation><draw:page draw:style-name="skip">{frame("Secret")}</draw:page>'
        f"<draw:page>{frame('Shown.')}</draw:page></office:presentation>"
    )
    assert [(one.page, one.text) for one in read(open_document(body), "odp")] == [(2, "Shown.")]


def test_rtf_reads_as_it_is_shown(read):
    content = (
        rb"{\rtf1{\fonttbl{\f0\froman Times;}{\f1\fcharset2 Symbol;}}\f0 {\i 615}{\super 2}"
        rb"{\v 0}{\deleted 1} at 7 {\f1\fs20 m}m {\f1 \'b1}1 in c:\\v\par}"
    )
    assert texts(read(content, "rtf")) == ["615[2] at 7 μm ±1 in c:\\v"]


BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
    "b/book.opf": "<package><metadata><title>Tides</title></metadata>"
    '<item id="1" href="z%20z.html"/>'
    '<item id="2" href="a.html"/><item id="3" href="a.html" properties="nav"/>'
    '<itemref idref="3"/><itemref idref="1"/><itemref idref="2"/></package>',
    "b/z z.html": '<link rel="stylesheet" href="s.css"/><p>First.</p><p class="x">Secret.</p>',
    "b/a.html": "<p>Second, 7 <font face=Symbol>m</font>m.</p>",
    "b/s.css": ".x { display: none }",
}


def test_a_book_is_read_in_its_own_order_with_its_styles(read):
    passages = read(zipped(BOOK), "epub")
    assert (texts(passages), passages[0].title) == (["First.", "Second, 7 μm."], "Tides")


def word_with(body):
    return zipped(unzipped(saved(docx.Document())) | {"word/document.xml": body})


UNREADABLE = {
    "damaged, or not": lambda: b"PK\x03\x04 cut short",
    "damaged": lambda: word_with(f"<w:document {NAMESPACES}><w:body><w:p>"),
    "not an office document": lambda: zipped({"a.txt": "Text."}),
    "encrypted, or in": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "encrypted$": lambda: zipped(
        {"content.xml": "", "META-INF/manifest.xml": "<encryption-data/>"}
    ),
    "encrypted": lambda: zipped(
        BOOK | {"META-INF/encryption.xml": '<CipherReference URI="b/a.html"/>'}
    ),
    "expands past the limit": lambda: word_with(b"<document>" + b" " * MAX_DOCUMENT_BYTES),
    "nodes": lambda: word_with(b"<document>" + b"<p/>" * MAX_XML_NODES),
    "no text": lambda: saved(docx.Document()),
}


@pytest.mark.parametrize(("reason", "make"), UNREADABLE.items(), ids=UNREADABLE)
def test_unreadable_files_say_why(read, reason, make):
    with pytest.raises(HoloQAError, match=reason):
        read(make())


def test_an_entity_does_not_bring_in_another_file(read, tmp_path):
    (tmp_path / "secret.txt").write_text("Secret")
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]>'
    body = f"<w:body><w:p>{run('Seen &e;')}</w:p></w:body>"
    content = word_with(f"{entity}<w:document {NAMESPACES}>{body}</w:document>")
    assert "Secret" not in texts(read(content))[0]


def samples():
    document, workbook, deck = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
    for xml in PARAGRAPHS.values():
        fill(document.add_paragraph(), xml)
    workbook.active.append(["Tern", 0.5, MOMENT])
    workbook.active.merge_cells("A1:A2")
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Fleet"
    return {
        "word/document.xml": saved(document),
        "xl/worksheets/sheet1.xml": saved(workbook),
        "ppt/slides/slide1.xml": saved(deck),
    }


def test_no_connection_is_made(read, monkeypatch):
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("opened a socket"))
    assert all(read(content) for content in samples().values())


def test_a_damaged_part_is_read_or_refused_but_raises_nothing_else(read):
    rng, n_refused = random.Random(0), 0
    for name, content in samples().items():
        parts = unzipped(content)
        for _ in range(15):
            part = bytearray(parts[name])
            part[rng.randrange(len(part))] = rng.choice(b"a9-<")
            try:
                read(zipped(parts | {name: bytes(part)}))
            except HoloQAError:
                n_refused += 1
    assert 0 < n_refused < 45

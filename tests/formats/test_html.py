import random

import pytest

from holoqa import HoloQAError
from holoqa.formats import html
from holoqa.formats.files import read_passages
from holoqa.limits import MAX_HTML_NESTING
from holoqa.text.blocks import Kind

LINKS = "".join(f"<li><a href='{name}.html'>{name}</a>" for name in ("Home", "Shop", "Help"))


def texts(markup):
    return [block.text for block in html.parse(markup)]


def outline(markup):
    return [(block.kind, block.level, block.text) for block in html.parse(markup)]


def values(markup):
    return [
        [(label, block.text[start:end]) for label, start, end in block.cells]
        for block in html.parse(markup)
        if block.cells
    ]


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_passages(str(path)))


def test_a_page_gives_what_a_browser_shows(tmp_path):
    page = """<title>The\n lease</title><style>p {}</style><script>var a</script><!-- note -->
        <h1>Rent</h1><p>The <b>re</b>nt is
           900&nbsp;&euro;.<br>Pay <i>now</i> <i>ple&shy;ase</i>.<br><br>Thanks.
        <pre>a\n  <b>b</b><div>c</div><div>d</div></pre>"""
    (passage,) = read(tmp_path / "a.html", page)
    assert passage.text == "Rent\n\nThe rent is 900 €.\nPay now please.\n\nThanks.\n\na\n  b\nc\nd"
    assert (passage.title, passage.section) == ("The lease", ("Rent",))


def test_items_nest_and_are_numbered_as_shown():
    page = """<ol start=3><li><p>a</p><p>b</p><ul><li>c</ul><li value=9>d
        <ol type=i start=4><li>e<li style='list-style-type: upper-alpha'>f</ol></ol>
        <ol reversed><li>g<li>h</ol>"""
    assert [(level, text) for _, level, text in outline(page)] == [
        (1, "3. a"),
        (2, "b"),
        (2, "c"),
        (1, "9. d"),
        (2, "iv. e"),
        (2, "E. f"),
        (1, "2. g"),
        (1, "1. h"),
    ]


def test_paragraphs_may_be_headings_or_fields_by_their_looks():
    page = """<p><b>Deliveries</b><p>Who signs for them?<p><b>Owner:</b> Stores<br>Room: 12
        <div role=heading aria-level=3>Returns</div>"""
    kinds = [kind for kind, _, _ in outline(page)]
    assert kinds == [Kind.HEADING, Kind.HEADING, Kind.FIELD, Kind.FIELD, Kind.HEADING]
    assert values(page) == [[("Owner", "Stores")], [("Room", "12")]]


def test_a_term_and_a_short_description_are_a_field():
    page = "<dl><div><dt>-q<dt>--quiet<dd>Say less.</div><dt>Ports:<dd>80<dd>443<dt>Unused</dl>"
    assert texts(page) == ["-q, --quiet: Say less.", "Ports: 80", "Ports: 443", "Unused"]
    assert values(page)[0] == [("-q, --quiet", "Say less.")]


@pytest.mark.parametrize(
    "page",
    [
        "<dl><dt>Refunds<dd><p>One.<ul><li>Two.</ul></dl><p>After.",
        "<details><summary><a href=#r>Refunds</a></summary>One.<p>Two.</details>After.",
    ],
)
def test_a_long_description_has_its_term_for_a_caption(page):
    found = [(block.text, block.caption) for block in html.parse(page)]
    assert found == [*((text, "Refunds") for text in ("Refunds", "One.", "Two.")), ("After.", "")]


def test_merged_cells_reach_every_row_and_column():
    page = """<table><caption>Fares</caption>
        <thead><tr><td rowspan=2>Zone<td rowspan=2>Pass<td colspan=2>Price<tr><td>Adult<td>Child
        <tbody><tr><td rowspan=0>Inner<td>Day<td style='text-decoration: line-through'>$9<td>$2
        <tr><td><p>Week</p><td colspan=x>$20<td>$8</table>"""
    day, week = values(page)
    assert [value for _, value in day] == ["Inner", "Day", "$2"]
    assert [value for _, value in week] == ["Inner", "Week", "$20", "$8"]
    assert day[-1][0] == week[-1][0] and "Price" in day[-1][0] and "Child" in day[-1][0]
    assert texts(page)[0] == "Fares"
    assert all(block.caption == "Fares" for block in html.parse(page) if block.cells)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<td>Tern<td>a dinghy<tr><td>Skua<td>a sloop",
            [("Tern", "a dinghy"), ("Skua", "a sloop")],
        ),
        ("<th>Boat<th>Rig<tr><td>Skua<td>sloop", [("Boat", "Skua"), ("Rig", "sloop")]),
        ("<td>Boat<td>Crew<tr><td>Skua<td>5", [("Boat", "Skua"), ("Crew", "5")]),
    ],
)
def test_two_columns_have_a_header_only_if_something_shows_it(rows, expected):
    assert [pair for row in values(f"<table><tr>{rows}</table>") for pair in row] == expected


def test_a_table_may_be_made_of_roles():
    page = """<div role=table><div role=row><span role=columnheader>Size</span><span
        role=columnheader>Cost</span></div><div role=row><span role=cell>1</span><span
        role=cell>5</span></div></div>"""
    assert values(page) == [[("Size", "1"), ("Cost", "5")]]


def test_a_table_that_lays_out_a_page_is_only_a_container():
    inner = "<table><tr><th>Size<th>Cost<tr><td>Small<td>$5</table>"
    page = f"<table><tr><td>Left.<td><h2>Boxes</h2>{inner}<tr><td>Foot.<td>End.</table>"
    assert texts(page) == ["Left.", "Boxes", "Small | $5", "Foot.", "End."]
    assert values(page) == [[("Size", "Small"), ("Cost", "$5")]]


def test_a_form_shows_its_values():
    page = """<p>Room <input value=12><input type=hidden value=a><input type=password value=b>
        <select><option>May<option selected>June</select><label><input type=checkbox checked>Paid
        </label><input type=radio>Late<textarea>No stairs.</textarea>"""
    assert texts(page) == ["Room 12 June ☒ Paid ☐ Late", "No stairs."]


@pytest.mark.parametrize(
    "menu",
    [
        f"<nav><h2>Site</h2><ul>{LINKS}<li>This page</ul></nav>",
        f"<div role=navigation>{LINKS}</div>",
        f"<footer><h3>More</h3><ul>{LINKS}</ul></footer>",
        f"<ul class='site-menu'>{LINKS}</ul>",
        "<p><a href=a>Home</a> | <a href=b>Shop</a> | <a href=c>Help</a></p>",
        "<p class=breadcrumbs><a href=a>Home</a> &gt; <a href=b>Shop</a> &gt; Tents</p>",
        "<h2>Contents</h2><ul><li>1.1 <a href=#a>Rent</a><li>1.2 <a href=#b>Keys</a></ul>",
        "<dl><dt><a href=#a>Rent</a><dd><dl><dt><a href=#b>Keys</a></dl></dl>",
        "<a href=#main>Skip to content</a>",
    ],
)
def test_navigation_is_left_out(menu):
    assert texts(f"<p>Before.</p>{menu}<h2>Rent<a href=#rent>¶</a></h2>") == ["Before.", "Rent"]


@pytest.mark.parametrize(
    "page",
    [
        "<ul class=menu><li><a href=a>Kept</a> $5<li><a href=b>Tea</a> $2</ul>",
        "<div class='nav sidebar hidden'>Kept</div>",
        f"<footer>{LINKS}<p>Kept at 4 Mill Lane.</footer>",
        "<footer><a href=mailto:a>Kept</a> <a href=tel:1>555</a></footer>",
        "<ul><li><a href=a>Kept</a><li><a href=b>Other</a><li><a href=c>Third</a></ul>",
        "<table><tr><th>Name<th>See<tr><td><a href=#a>Kept</a><td><a href=#b>b</a></table>",
        "<dl><dt>Uses<dd><a href=#a>Kept</a> <a href=#b>b</a></dl>",
        "<h2><a href=#a>Kept</a></h2><h3><a href=#b>b</a></h3>",
        f"<nav>{LINKS}<p>Kept, though the menu that it follows was never closed by an end tag.",
        "<style>body {display: none}</style><p>Kept",
        "<style>@media print {p {display: none}}</style><p>Kept",
        "<style>.a {display: none} .open .a {display: block}</style><p class=a>Kept",
        "<style>.a {display: none} .a.b {display: block}</style><p class='a b'>Kept",
        "<style>.a > p {display: none}</style><div class=a><div><p>Kept",
        "<div style='font-size: 0'><p style='font-size: 14px'>Kept",
        "<div style='visibility: hidden'><p style='visibility: visible'>Kept",
        "<div hidden=until-found>Kept",
        "<?xml version='1.0'?><html><script src='a.js'/><p>Kept</p></html>",
    ],
)
def test_content_is_not_taken_for_navigation_or_hidden(page):
    assert "Kept" in " ".join(texts(page))


@pytest.mark.parametrize(
    "opening",
    [
        "<span hidden>",
        "<span style='DISPLAY : None !important'>",
        "<span style='visibility:hidden'>",
        "<span style='font-size:0px'>",
        "<span style='opacity:0'>",
        "<span style='max-height:0;overflow:hidden'>",
        "<span style='position:absolute;left:-9999px'>",
        "<span style='text-decoration: red line-through'>",
        "<style>/* a */ i, .old {display: none}</style><span class='a old'>",
        "<style>#p > span {display: none} span {display: inline}</style><span>",
        "<style>.old {display: none !important}</style><span class=old style='display:inline'>",
        "<del>",
        "<s>",
        "<template>",
        "<noscript>",
    ],
)
def test_hidden_and_struck_text_is_left_out(opening):
    name = opening.rpartition("<")[2].split()[0].rstrip(">")
    assert texts(f"<p id=p>Now {opening}<b>$9</b></{name}> $5.") == ["Now $5."]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("45<span style='vertical-align: super'>1</span>", "45[1]"),
        ("<style>sup {vertical-align: baseline; top: -.5em}</style>10<sup>3</sup>", "10³"),
        ("H<sub>2</sub>O and 101<sub>2</sub>", "H2O and 101_2"),
        ("45<sup><a href=#n>1</a></sup>, 46<a href=#n><sup>2</sup></a>.", "45, 46."),
        ("45<sup>[<a href=#n>1</a>]</sup> or 46<sup>[2]</sup>", "45 or 46"),
        ("<math><msup><mn>10</mn><mn>3</mn></msup></math>", "10 ^ 3"),
        ("<span>1</span><span style='margin: 4px 0'>2</span>", "12"),
        ("<span>1</span><span style='margin: 0 .5em'>2</span>", "1 2"),
        ("<span>1</span><span style='display: inline-block'>2</span>", "1 2"),
        ("<p style='display: flex'><span>1</span><span>2</span>", "1 2"),
        (
            "<style>.a span {padding-left: 4px}</style><p class=a><span>1</span><span>2</span>",
            "1 2",
        ),
    ],
)
def test_figures_touch_only_where_they_are_shown_as_one(markup, shown):
    assert texts(markup) == [shown]


@pytest.mark.parametrize(
    "markup",
    [
        "7 <font face=Symbol>m</font>m",
        "7 <span style='font-family: \"Symbol\", serif'><i>m</i></span>m",
        "<style>.greek {font-family: symbol}</style>7<span class=greek>&nbsp;&#xF06D;</span>m",
        "<font face=Symbol>7 m<span style='font: 9pt Arial'>m</span></font>",
        "7 μ<span style='font-family: Segoe UI Symbol'>m</span>",
    ],
)
def test_letters_in_the_symbol_font_read_as_they_look(markup):
    assert texts(markup) == ["7 μm"]


@pytest.mark.parametrize("charset", ["iso-8859-2", "windows-1250", "utf-8"])
def test_the_declared_charset_counts(tmp_path, charset):
    page = f"<meta charset={charset}><p>A shop in Łódź."
    assert read(tmp_path / "a.html", page.encode(charset))[0].text == "A shop in Łódź."


@pytest.mark.parametrize("tag", ["<span>", "<div>", "<ul><li>", "<table><tr><td>", "<dl><dd>"])
def test_a_page_may_nest_deeply(tag):
    assert texts(tag * 2000 + "Deep.") == ["Deep."]


@pytest.mark.parametrize("tag", ["<div>", "<span>", "</b><i>", "<ul><li>"])
def test_nesting_past_the_limit_is_refused(tag):
    with pytest.raises(HoloQAError, match="nested past the limit"):
        texts(tag * (MAX_HTML_NESTING + 1))


def test_tags_left_open_in_cells_do_not_count_as_nesting():
    assert len(texts("<table>" + "<tr><td><font>Cell." * (MAX_HTML_NESTING + 1))) > MAX_HTML_NESTING


def test_a_page_without_text_says_so(tmp_path):
    with pytest.raises(HoloQAError, match="no text"):
        read(tmp_path / "a.html", "<script>a</script><p>&nbsp;&zwnj;")


@pytest.mark.parametrize("seed", range(5))
def test_tag_soup_loses_no_word_and_gives_sound_blocks(seed):
    rng = random.Random(seed)
    names = "p div h2 ul ol li dl dt dd details summary table caption tr td th pre b sup br"
    tags = [f"<{slash}{name}>" for name in names.split() for slash in ("", "", "/")]
    for _ in range(100):
        words = [f"w{number}x" for number in range(20)]
        page = "".join("".join(rng.choices(tags, k=rng.randrange(4))) + word for word in words)
        blocks = list(html.parse(page))
        labels = [cell.label for block in blocks for cell in block.cells]
        shown = " ".join([*(block.text for block in blocks), *labels])
        assert all(word in shown for word in words), page
        assert all(block.text and block.text == block.text.strip() for block in blocks), page

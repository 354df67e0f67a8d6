import random
import re

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from holoqa import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.formats.markdown import read


@pytest.fixture
def save(tmp_path):
    def save(source):
        (path := tmp_path / "a.md").write_bytes(source.encode())
        return path

    return save


@pytest.fixture
def blocks(save):
    return lambda source: [block for part in read(save(source)) for block in part.blocks]


@pytest.fixture
def outline(blocks):
    return lambda source: [(block.kind, block.level, block.text) for block in blocks(source)]


def cells(block):
    return [(cell.label, block.text[cell.start : cell.end]) for cell in block.cells]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("On **4 May** _or_ `later`.", "On 4 May or later."),
        ('Ask [the clerk](https://example.org/a_b "Profile").', "Ask the clerk."),
        ("Ask [the clerk][1].\n\n[1]: https://example.org", "Ask the clerk."),
        ("Open [it](file:///etc/a).![A plan](plan.png)", "Open it."),
        ("See <https://example.org/a%20b>.", "See https://example.org/a%20b."),
        ("R&amp;D \\*costs\\* 5&nbsp;&euro; in C:\\temp.", "R&D *costs* 5 € in C:\\temp."),
        ("It costs ~~40~~35, <del>or 30</del>not ~5.", "It costs 35, not ~5."),
        ('It <span style="display:none">was <span>not</span> 9</span>is 7.', "It is 7."),
        ("It is<!-- not --> <b>so</b>.<br>Yes.", "It is so.\nYes."),
        ("**Fees. **Pay now.", "Fees. Pay now."),
        ("**Warning**\nIt is hot.", "Warning\nIt is hot."),
        ("> **Keep out**", "Keep out"),
        ("Cut it 2*3*4 cm.", "Cut it 2*3*4 cm."),
        ("Up to 2<sup>53</sup> m<sup>2</sup> of H<sub>2</sub>O.", "Up to 2⁵³ m² of H2O."),
        ("Built in 1893.<sup>[4](#note)</sup>", "Built in 1893.[4]"),
        ("Fetch tool-<version>.zip.", "Fetch tool-<version>.zip."),
        ('See [leave]({% page "/leave" %}){{ a | b }}{{< icon >}}.{: .tip }', "See leave."),
        ("Use `{{ .ID }}`{# why #}{% comment %}\n\nno\n{% endcomment %}.", "Use {{ .ID }}."),
        ("Type {% raw %}{{ name }}{% endraw %}.", "Type {{ name }}."),
        ("See [[Rota 2|the rota]] and [[Rules]].", "See the rota and Rules."),
        ("> [!WARNING]\n> Mind the\n> step.", "Mind the\nstep."),
        ("!!! note\n    Mind the *step*.", "Mind the step."),
        (":::tip\nMind the step.\n:::", "Mind the step."),
        ("<!-- a\n\nb -->\n\n<div hidden>\n\nUnseen.\n\n</div>\n\nSeen.", "Seen."),
        ("<video src=a.mp4>\n\nSeen.", "Seen."),
    ],
)
def test_a_paragraph_is_as_rendered(outline, source, shown):
    assert outline(source) == [("paragraph", 0, shown)]


def test_headings_lists_and_code(outline):
    source = (
        "Kiln\n====\n\n## Firing {#firing}\n\n1. Load it.\n1. Check:\n   - [x] the door\n"
        "   - [ ] the vent\n\n     It sticks.\n\n```sh\nfire {{ hours }}\n\n  # slowly\n```\n"
    )
    assert outline(source) == [
        ("heading", 1, "Kiln"),
        ("heading", 2, "Firing"),
        ("item", 1, "1. Load it."),
        ("item", 1, "2. Check:"),
        ("item", 2, "☒ the door"),
        ("item", 2, "☐ the vent"),
        ("item", 3, "It sticks."),
        ("code", 0, "fire {{ hours }}\n\n  # slowly"),
    ]


def test_a_footnote_is_kept_and_its_mark_is_not(blocks):
    found = blocks("It has 240[^1] members.\n\n[^1]: In *May*.")
    assert [block.text for block in found] == ["It has 240 members.", "In May."]


def test_bold_lines_and_questions_head_what_follows_within_a_section(save):
    source = "# Club\n\n**Fees**\n\nWho pays?\nAll do.\n\n**Pay on time.**\n\n**Boats**\n\nSix."
    assert [passage.section for passage in read_passages(str(save(source)))] == [
        ("Club", "Fees", "Who pays?"),
        ("Club", "Boats"),
    ]


def test_labelled_lines_are_fields_unless_they_are_prose(blocks):
    source = (
        "**Owner:** Stores\n**Due**: 4 May\n\n**Removed in: v2**\n\n"
        "**Note:** this line\nis wrapped.\n\n**Slip:** Clay that is thinned with a lot of water."
    )
    assert [cells(block) or block.kind for block in blocks(source)] == [
        [("Owner", "Stores")],
        [("Due", "4 May")],
        [("Removed in", "v2")],
        "paragraph",
        "paragraph",
    ]


@pytest.mark.parametrize(
    "table",
    [
        "| Size 2 | **Use** |\n|--|--|\n| 2 | `a\\|b` &amp; c |",
        "> Size 2 | Use\n> --|--\n> 2 | a\\|b & c",
        "<table>\n<tr><th>Size 2<th>Use\n\n    <tr><td>2<td>a|b &amp; <i>c</i>\n</table>",
    ],
)
def test_cells_know_their_columns_and_their_lines(save, table):
    (passage,) = read_passages(str(save(table)))
    found = [(one.label, passage.text[one.start : one.end]) for one in passage.segments]
    assert found == [("Size 2", "2"), ("Use", "a|b & c")]
    place = passage.locate(0, 1)
    assert (place.start, place.end) == (table.rindex("2"), table.rindex("2") + 1)
    assert place.line == table.count("\n", 0, place.start) + 1


@pytest.mark.parametrize(
    "source",
    [
        "Deposit\n: It is **40**.\n\nDone.",
        "<details>\n<summary>Deposit</summary>\n\nIt is **40**.\n\n</details>\n\nDone.",
    ],
)
def test_a_term_or_summary_is_the_caption_of_what_it_opens(blocks, source):
    found = [(block.caption, block.text) for block in blocks(source)]
    assert found[1:] == [("Deposit", "It is 40."), ("", "Done.")]


@pytest.mark.parametrize(
    "top",
    [
        '---\ntitle: "Kiln: use"\nlayout: post\ntags: [a]\ndue_date: 2031-05-04\n'
        "owners:\n  - Stores\n  - Works\nsidebarPosition: 2\ndraft: false\n---\n",
        "+++\ntitle = 'Kiln: use'\nweight = 3\ndue_date = 2031-05-04\n"
        "owners = ['Stores', 'Works']\n+++\n",
    ],
)
def test_front_matter_gives_a_title_and_fields_but_no_settings(save, top):
    (passage,) = read_passages(str(save(top + "Body.")))
    found = [(one.label, passage.text[one.start : one.end]) for one in passage.segments]
    assert passage.title == "Kiln: use"
    assert [pair for pair in found if pair[0]] == [
        ("due date", "2031-05-04"),
        ("owners", "Stores, Works"),
    ]
    assert passage.text.endswith("Works\n\nBody.")
    places = (passage.locate(one.start, one.end) for one in passage.segments[:2])
    assert [top[place.start : place.end] for place in places] == ["due_date", "2031-05-04"]


def test_text_between_two_rules_is_not_front_matter(blocks):
    assert [block.text for block in blocks("---\n\nOne.\n\n---\nTwo.")] == ["One.", "Two."]


def test_yaml_aliases_are_not_expanded(blocks):
    assert [block.text for block in blocks("---\na: &x one\nb: [*x, *x]\n---\n")] == ["a: one"]


@pytest.mark.parametrize(("mark", "depth"), [("> ", 99), ("- ", 49)])
def test_deep_nesting_is_read_or_refused_and_never_dropped(blocks, mark, depth):
    assert [block.text for block in blocks(mark * depth + "Deep.\n\nEnd.")] == ["Deep.", "End."]
    with pytest.raises(HoloQAError, match="nested past the limit"):
        blocks(mark * (depth + 2) + "Deep.\n\nEnd.")


def test_deep_brackets_lose_no_text(blocks):
    (block,) = blocks(source := "[" * 500 + "Deep" + "]" * 500 + " end.")
    assert block.text == source


INLINES = [
    *["{}", "{}", "**{}**", "_{}_", "`{}`", "`` {} ``", "<b>{}</b>", "&lt;{}&gt;", "\\*{}\\_"],
    *["[{}](u/w1x 'w2x')", "![w3x](u){}", "~~w4x~~{}", "{}<!-- w5x -->", "{}\t&amp;", "é😀{}"],
]


def random_document(rng):
    """Return Markdown in which the words "w100x", "w101x" and so on occur once each."""
    numbers = iter(range(100, 100_000))

    def line(most=6):
        words = (
            rng.choice(INLINES).format(f"w{next(numbers)}x") for _ in range(rng.randint(1, most))
        )
        return " ".join(words)

    def block(depth):
        match rng.randrange(8 if depth < 3 else 6):
            case 0:
                return [f"## {line()} ##"]
            case 1:
                return [f"| {line(2)} |\t{line(2)}|", "|-|-|", f"| {line(2)} \\| | {line(2)}"]
            case 2:
                return ["```", f"\tw{next(numbers)}x &amp;", f"w{next(numbers)}x", "```"]
            case 3 | 4 | 5:
                return [f"{line()}{rng.choice(['', '  '])}" for _ in range(rng.choice([1, 3, 60]))]
        first, rest = rng.choice([("> ", ">"), ("- ", "  "), ("7. ", "   ")])
        head, *lines = [line(), "", *block(depth + 1), "", *block(depth + 1)]
        return [first + head, *(rest + one for one in lines)]

    lines = [one for _ in range(6) for one in [*block(0), "", "***", ""]]
    return rng.choice(["\n", "\r\n", "\r"]).join(lines)


@pytest.mark.parametrize("seed", range(20))
def test_every_span_leads_back_to_the_file(save, seed):
    source = random_document(random.Random(seed))
    seen = []
    for passage in read_passages(str(save(source))):
        for segment in passage.segments:
            words = list(re.compile(r"w\d+x").finditer(passage.text, segment.start, segment.end))
            seen += (word[0] for word in words)
            for first, last in zip(words, words[1:] + words[-1:], strict=True):
                place = passage.locate(first.start(), last.end())
                assert place.start == source.index(first[0])
                assert place.end == source.index(last[0]) + len(last[0])
                assert place.line == len(source[: place.start + 1].splitlines())
            for sign in re.compile("[<>]").finditer(passage.text, segment.start, segment.end):
                place = passage.locate(*sign.span())
                assert source[place.start : place.end] in ("&lt;", "&gt;")
    page = LexborHTMLParser(MarkdownIt().enable(["table", "strikethrough"]).render(source))
    page.strip_tags(["s", "thead"])
    assert seen == re.findall(r"w\d+x", page.text(separator=" "))


def test_any_jumble_of_marks_gives_blocks_that_lie_in_the_file(blocks):
    rng = random.Random(0)
    pieces = [
        *"*_`[]()<>|\\#:!~ \t\n\r\xa0\f=-",
        *["a", "B c", "\n\n", "- ", "1. ", "> ", "```", "|-|", "&amp;", "{{", "}}", "[^1]", "Q: "],
        *["<b>", "</b>", "<sup>", "</sup>", "<div>", "<table>", "</table>", "!!! a", "    ", "?"],
    ]
    for _ in range(1500):
        source = "".join(rng.choices(pieces, k=rng.randint(1, 30)))
        for block in blocks(source):
            assert block.text == block.text.strip() != ""
            assert block.anchors[0].position == 0
            assert all(0 <= one.start <= one.end <= len(source) for one in block.anchors)

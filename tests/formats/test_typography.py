"""The same text reads the same in every format. Raised text is written between carets."""

import docx
import pytest

from holoqa.formats.files import read_passages


def as_word(path, pieces, is_bold):
    document = docx.Document()
    paragraph = document.add_paragraph()
    for index, piece in enumerate(pieces):
        font = paragraph.add_run(piece).font
        font.superscript, font.bold = index % 2 == 1, is_bold
    document.add_paragraph("The end.")
    document.save(path)


def as_markup(path, pieces, is_bold):
    text = "".join(f"<sup>{one}</sup>" if n % 2 else one for n, one in enumerate(pieces))
    if path.suffix == ".md":
        text = f"**{text}**\n\n" if is_bold else f"{text}\n\n"
    else:
        text = f"<p><b>{text}</b><p>" if is_bold else f"<p>{text}<p>"
    path.write_text(f"{text}The end.", "utf-8")


@pytest.fixture(params=["docx", "html", "md"])
def first_segment(request, tmp_path):
    def first_segment(typed, is_bold=False):
        path = tmp_path / f"a.{request.param}"
        (as_word if request.param == "docx" else as_markup)(path, typed.split("^"), is_bold)
        passage = next(read_passages(str(path)))
        segment = passage.segments[0]
        return segment.kind, passage.text[segment.start : segment.end]

    return first_segment


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("615^2^ boats in Rye^3, 4^.", "615[2] boats in Rye[3, 4]."),
        ("^1^45 were sold.", "[1] 45 were sold."),
        ("Odds of 10^-3^5 or 2^53^, and R^2^.", "Odds of 10⁻³ 5 or 2⁵³, and R²."),
        ("It pumps 9 m^3^/h over 60 km^2^.", "It pumps 9 m³/h over 60 km²."),
        ("A bolt of 1^3^/4 in, or of ^5^/8 in.", "A bolt of 1 3/4 in, or of 5/8 in."),
        ("The 21^st^ Acme^®^ boat.", "The 21st Acme® boat."),
        ("Take x^n^ or 10^0.5^ of 45^a^.", "Take x^n or 10^(0.5) of 45^a."),
        ("Sold 46^[2]^7 times.", "Sold 46 7 times."),
    ],
)
def test_raised_text_never_joins_a_number(first_segment, typed, shown):
    assert first_segment(typed) == ("paragraph", shown)


@pytest.mark.parametrize(
    ("line", "is_bold", "is_heading"),
    [
        ("Mooring fees", True, True),
        ("Who pays?", False, True),
        ("Mooring fees", False, False),
        ("Pay on time.", True, False),
        ("Warning", True, False),
        ("615", True, False),
    ],
)
def test_a_bold_title_or_a_question_is_a_heading(first_segment, line, is_bold, is_heading):
    assert first_segment(line, is_bold) == ("heading" if is_heading else "paragraph", line)

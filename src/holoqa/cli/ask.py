"""``holoqa ask``"""

from typing import Annotated

import typer

from holoqa.cli.inputs import text_or_stdin, warn
from holoqa.cli.options import Json, MinScore, ModelFolder
from holoqa.cli.output import print_json, printable


def ask(
    question: Annotated[str, typer.Argument(help="What to find out.")],
    context: Annotated[str, typer.Option(help="The text to read, or - for standard input.")],
    top_k: Annotated[int, typer.Option(help="How many answers.", min=1)] = 1,
    min_score: MinScore = None,
    model: ModelFolder = None,
    json: Json = False,
) -> None:
    """Answer a question."""
    from holoqa.reading.reader import Reader

    answers = Reader.load(model).ask(question, text_or_stdin(context), top_k, min_score=min_score)
    if json:
        print_json(answers)
        return
    if not answers:
        warn("No answer found.")
    for answer in answers:
        print(f"{printable(answer.answer)}  (score {answer.score:.2f})")

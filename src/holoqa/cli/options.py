"""Arguments and options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # whatever opens it names the fault
NAME_OR_PATH = click.Path(readable=False)  # text, which the shell completes as a path
ANNOTATORS = "builtin, builtin-quick, or a spaCy pipeline's name or folder."

data = click.argument(
    "data", type=PATH, help="Questions: SQuAD, JSON Lines, MRQA, Label Studio, CSV or TSV."
)
model = click.option(
    "--model",
    type=NAME_OR_PATH,
    metavar="MODEL",
    help="A trained model's folder, or 'fast' for the holographic reader alone.",
)
json = click.option("--json", is_flag=True, help="Print JSON.")
exclude = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out what matches, as a line of .gitignore would; may be repeated.",
)


def _conditions(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, list[str]]:
    conditions: dict[str, list[str]] = {}
    for condition in given:
        name, equals, value = condition.partition("=")
        if not (name.strip() and equals):
            raise click.BadParameter(f"expected KEY=VALUE, not {condition!r}")
        conditions.setdefault(name.strip(), []).append(value.strip())
    return conditions


where = click.option(
    "--where",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_conditions,
    help="Only documents with this metadata, or with source=GLOB; may be repeated.",
)
min_score = click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    help="Leave out answers that score less; 0 always answers.",
)
vectors = click.option(
    "--vectors",
    type=NAME_OR_PATH,
    default="bundled",
    help="A GloVe, word2vec or fastText file, or a spaCy pipeline.",
)
annotator = click.option(
    "--annotator",
    default="builtin",
    help=ANNOTATORS,
)
device = click.option("--device", help="cpu or cuda; CUDA if there is one.")

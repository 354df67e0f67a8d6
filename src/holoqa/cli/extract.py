"""``holoqa extract``"""

from collections.abc import Sequence
from pathlib import Path

import click

from holoqa.cli import options
from holoqa.cli.index import summarise_skipped
from holoqa.cli.terminal import spare_inputs
from holoqa.errors import HoloQAError


@click.command()
@click.argument(
    "paths", type=options.NAME_OR_PATH, nargs=-1, required=True, help="Files and folders."
)
@click.option(
    "--field",
    multiple=True,
    required=True,
    metavar="NAME=QUESTION",
    help="A column, and what to ask for it; may be repeated.",
)
@click.option(
    "--out", type=options.PATH, required=True, metavar="FILE", help="A .csv or .jsonl file."
)
@options.exclude
@options.where
@options.min_score
@options.model
def extract(
    paths: Sequence[str],
    field: Sequence[str],
    out: Path,
    exclude: Sequence[str],
    where: dict[str, list[str]],
    min_score: float | None,
    model: str | None,
) -> None:
    """Ask every document the same questions, and write a row for each."""
    from holoqa.documents.collection import Collection
    from holoqa.documents.extraction import check_suffix, columns, write_rows
    from holoqa.progress import track
    from holoqa.reading.reader import Reader

    fields = _fields(field)
    names = columns(fields)
    check_suffix(out)
    collection = Collection.open(paths, exclude=exclude, reader=Reader.load(model))
    summarise_skipped(collection.skipped)
    sources = collection.sources
    earlier = [path for path in sources if _is_earlier_table(Path(path), out)]
    spare_inputs(out, *paths, *set(sources).difference(earlier))
    rows = collection.extract(fields, min_score=min_score, where=where)
    wanted = (row for row in rows if row["source"] not in earlier)
    is_counted = not where and not any(".jsonl" in path or ".ndjson" in path for path in sources)
    total = len(sources) - len(earlier) if is_counted else None
    write_rows(track(wanted, "Extracting", total), names, out)


def _fields(given: Sequence[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for text in given:
        name, equals, question = (part.strip() for part in text.partition("="))
        if not equals:
            raise HoloQAError(f"--field takes NAME=QUESTION, not {text!r}")
        if name in fields:
            raise HoloQAError(f"the field {name!r} is given twice")
        fields[name] = question
    return fields


def _is_earlier_table(path: Path, out: Path) -> bool:
    """Say whether ``path`` is ``out`` as an earlier run wrote it, among the documents."""
    if not (out.is_file() and out.samefile(path)):
        return False
    with path.open("rb") as file:
        header = file.readline(100_000)
    return header.startswith(b'\xef\xbb\xbf"source",') and b'_score",' in header

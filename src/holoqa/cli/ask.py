"""``holoqa ask``"""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from holoqa.cli import options
from holoqa.cli.index import summarise_skipped
from holoqa.cli.terminal import print_json, printable, text_or_stdin, warn
from holoqa.errors import HoloQAError

if TYPE_CHECKING:
    from holoqa.reading.answer import Answer
    from holoqa.reading.reader import Reader

Ask = Callable[..., list["Answer"]]
_MARGIN = 200  # characters of a long sentence shown on each side of the answer


@click.command()
@click.argument(
    "question", required=False, help="What to find out. Leave it out to ask one after another."
)
@click.argument(
    "paths", type=options.NAME_OR_PATH, nargs=-1, help="Files and folders, or - for standard input."
)
@click.option("--context", metavar="TEXT", help="The text to read, or - for standard input.")
@click.option("--top-k", type=click.IntRange(1), default=1, help="How many answers.")
@options.exclude
@options.where
@options.min_score
@options.model
@options.json
def ask(
    question: str | None,
    paths: Sequence[str],
    context: str | None,
    top_k: int,
    exclude: Sequence[str],
    where: dict[str, list[str]],
    min_score: float | None,
    model: str | None,
    json: bool,
) -> None:
    """Answer a question from files, folders or a text."""
    from holoqa.reading.answer import check_choice
    from holoqa.reading.reader import Reader
    from holoqa.text.checks import check_question

    question, paths, context = _understand(question, list(paths), context)
    check_choice(top_k, min_score)  # before a folder is indexed for nothing
    if question is not None:
        check_question(question)
    if where and context is not None:
        raise HoloQAError("--where selects among documents, so it does not apply to one text")
    reader = Reader.load(model)
    if context is None:
        asker = _of_documents(paths, exclude, where, reader)
    else:
        asker = _of_text(context, reader)

    def answer(question: str) -> None:
        answers = asker(question, top_k=top_k, min_score=min_score)
        (print_json if json else print_answers)(answers)
        sys.stdout.flush()

    if question is not None:
        answer(question)
        return
    for line in _typed_questions():
        try:
            answer(line)
        except HoloQAError as error:
            warn(f"holoqa: {error}")


def _understand(
    question: str | None, paths: list[str], context: str | None
) -> tuple[str | None, list[str], str | None]:
    """Work out whether the first argument is a question, and what is to be read."""
    if question is not None and context is None and _is_path(question, is_alone=not paths):
        paths, question = [question, *paths], None
    if paths == ["-"] and context is None:
        paths, context = [], "-"
    if "-" in paths or (paths and context is not None):
        raise HoloQAError("give either files and folders or one text to read, not both")
    if not paths and context is None:
        raise HoloQAError("nothing to read: name a file or folder, or give --context")
    if question is None and context == "-":
        raise HoloQAError("standard input holds the text, so give the question as an argument")
    return question, paths, context


def _is_path(argument: str, *, is_alone: bool) -> bool:
    is_mistyped = is_alone and len(argument.split()) == 1 and not argument.endswith("?")
    return argument == "-" or is_mistyped or os.path.lexists(argument)


def _of_text(context: str, reader: Reader) -> Ask:
    from holoqa.text.checks import check_context

    text = text_or_stdin(context)
    check_context(text)
    return partial(reader.ask, context=text)


def _of_documents(
    paths: list[str], exclude: Sequence[str], where: dict[str, list[str]], reader: Reader
) -> Ask:
    from holoqa.documents.collection import Collection

    collection = Collection.open(paths, exclude=exclude, reader=reader)
    reported = set(collection.skipped)

    def ask_and_report(question: str, top_k: int, min_score: float | None) -> list[Answer]:
        answers = collection.ask(question, top_k, min_score=min_score, where=where)
        # Files may have arrived since the last question.
        summarise_skipped(arrived := [one for one in collection.skipped if one not in reported])
        reported.update(arrived)
        return answers

    summarise_skipped(collection.skipped)
    if not collection:
        warn("There are no documents to search.")
    return ask_and_report


def _typed_questions() -> Iterator[str]:
    """Yield the lines of standard input that are not blank, with a prompt if a person is typing."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        warn("Type a question. Ctrl-C ends.")
    prompt = "? " if sys.stdin.isatty() and sys.stdout.isatty() else ""
    if prompt:
        with suppress(ImportError):
            import readline  # noqa: F401  (gives input() editing and history)
    with suppress(EOFError):
        while True:
            if line := input(prompt).strip():
                yield line
    if prompt:
        print()


def print_answers(answers: Sequence[Answer]) -> None:
    """Print each answer with its score and source, above its sentence."""
    if not answers:
        warn("No answer found.")
    for answer in answers:
        text, details = printable(answer.answer), printable(_details(answer))
        before, after = map(printable, _shortened_surroundings(answer))
        print(f"{_styled(text, bold=True)}  {_styled(f'({details})', dim=True)}")
        print(f"  {before}{_styled(text, fg='green', bold=True, underline=True)}{after}")


def _details(answer: Answer) -> str:
    details = f"score {answer.score:.2f}"
    if answer.source:
        details += f", {answer.source.removeprefix(f'{Path.cwd()}{os.sep}')}"
    if answer.page:
        details += f", page {answer.page}"
    if answer.source and answer.line:
        details += f", line {answer.line}"
    if answer.section:
        details += f", under {' > '.join(answer.section)}"
    return details


def _shortened_surroundings(answer: Answer) -> tuple[str, str]:
    before, after = answer.surroundings()
    return (
        before if len(before) <= _MARGIN else f"...{before[-_MARGIN:]}",
        after if len(after) <= _MARGIN else f"{after[:_MARGIN]}...",
    )


def _styled(text: str, **style: Any) -> str:
    is_plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    return text if is_plain else click.style(text, **style)

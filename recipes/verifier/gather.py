"""Lay out the passages that the verifier learns from, with the questions that they already have."""

import gzip
import json
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import typer
from records import Question, Record, write_records

from holoqa import Document
from holoqa.datasets.examples import Example, hold_out
from holoqa.datasets.files import read_dataset
from holoqa.formats.files import read_passages
from holoqa.reading.layout import Layout, lay_out
from holoqa.text.blocks import Kind
from holoqa.text.passages import Passage

QUESTION_SETS = {
    "squad": [
        "train-v1.1",
        "train/squad2-original-unanswerable",
        "train/squad2-bt-unanswerable",
        "train/squad2-bt-answerable",
    ],
    "search": ["nq-qed-train", "train/tydiqa-en-train", "train/afriqa-en"],
    "qamr": ["train/qamr"],
    "stories": ["train/fairytaleqa-train"],
    "tables": ["train/wikisql", "train/wtq-train-lookup", "train/tatqa-dev"],
}
# Each corpus's format, and how many of its characters are taken.
CORPORA = {
    "aws-manuals": (".md", 12_000_000),
    "contracts": (".txt", 4_500_000),
    "medical": (".txt", 4_000_000),
    "textbooks": (".md", 5_000_000),
    "factbook": (".txt", 2_000_000),
    "infoboxes": (".txt", 1_200_000),
}
MAX_DOCUMENT, MAX_ANSWER = 20_000, 160  # characters
TITLED_SHARE = 0.3  # of prose, so that a heading does not come to stand for a style
TEMPLATES = [
    "What is the {label} of {subject}?",
    "What is the {label} for {subject}?",
    "What was {subject}'s {label}?",
    "Which {label} does {subject} have?",
    "{subject} {label}",
    "{label} of {subject}",
]


def question_set(source: str, examples: list[Example], held_out: set[str]) -> Iterator[Record]:
    """Yield the passages that hold the examples' answers, and of a table one other row."""
    by_context = defaultdict(list)
    for example in examples:
        by_context[example.context].append(example)
    for context, asked in by_context.items():
        name, generator = _article(asked[0].title), random.Random(context)
        is_titled = name != "untitled" and source != "qamr" and generator.random() < TITLED_SHARE
        layouts = lay_out(Document(context, title=name if is_titled else None))
        document = context[:40] if name == "untitled" else name
        is_held = name.casefold() in held_out or (source != "squad" and _is_held_out(document))
        records = [_record(source, document, is_held, layout) for layout in layouts]
        for example in {one.question: one for one in reversed(asked)}.values():
            for layout, record in zip(layouts, records, strict=True):
                answer = _locate(example, layout)
                if answer or (not example.references and len(layouts) == 1):
                    record.questions.append(Question(example.question, "written", answer))
        others = [record for record in records if not record.questions]
        if len(others) < len(records):
            yield from (record for record in records if record.questions)
            yield from generator.sample(others, min(len(others), 1))


def _locate(example: Example, layout: Layout) -> tuple[int, int] | None:
    """Return where the example's answer is in the layout's text, if it is there."""
    for reference in example.references[:1]:
        span = layout.find(reference.start, reference.start + len(reference.text))
        if span and span[1] - span[0] == len(reference.text) <= MAX_ANSWER:
            return span
    return None


def corpus(path: Path, source: str, suffix: str, n_characters: int) -> Iterator[Record]:
    """Yield the passages of documents drawn from a corpus, with questions on their fields."""
    generator = random.Random(source)
    with gzip.open(path) as lines:
        documents = list(map(json.loads, lines))
    seen: set[str] = set()
    labels: list[str] = []
    with TemporaryDirectory() as folder:
        file = Path(folder, "document").with_suffix(suffix)
        for document in generator.sample(documents, len(documents)):
            title, text = document["title"], document["text"][:MAX_DOCUMENT]
            file.write_text(f"# {title}\n\n{text}" if source == "medical" else text, "utf-8")
            for passage in read_passages(str(file)):
                if passage.text in seen or len(passage.text) < 20:
                    continue
                seen.add(passage.text)
                layout = Layout.of(passage)
                record = _record(source, title, _is_held_out(title), layout)
                record.questions += _on_fields(layout, labels, generator)
                n_characters -= len(layout.text)
                yield record
            if n_characters < 0:
                return


def _on_fields(layout: Layout, labels: list[str], generator: random.Random) -> Iterator[Question]:
    """Ask for a few labelled values, and for labels that the passage lacks.

    :param labels: Those of earlier passages. This one's are added.
    """
    passage = layout.passage
    counts = Counter(segment.label for segment in passage.segments)
    values = [
        (segment.label, span)
        for segment, span in zip(passage.segments, layout.spans, strict=True)
        if 0 < len(segment.label.split()) < 6
        and counts[segment.label] == 1
        and len(layout.text[slice(*span)].split()) <= 12
    ]
    subject = _subject(passage)
    for label, span in generator.sample(values, min(len(values), 2)):
        if not 0 < len(subject.split()) < 7 or layout.text[slice(*span)] == subject:
            continue
        template = generator.choice(TEMPLATES + ["What is the {label}?"] * (len(values) > 3))
        yield Question(template.format(label=label.lower(), subject=subject), "template", span)
        labels.append(label.lower())
        other = generator.choice(labels)
        if not any(word in layout.text.lower() for word in other.split()[-1:]):
            yield Question(template.format(label=other, subject=subject), "template", None)


def _subject(passage: Passage) -> str:
    """Return what a row or a list of fields is about."""
    for segment in passage.segments:
        if segment.kind is Kind.ROW:
            return passage.text[segment.start : segment.end]
    return (passage.caption or [passage.title, *passage.section][-1]).partition(":")[0]


def _record(source: str, document: str, held_out: bool, layout: Layout) -> Record:
    pairs = zip(layout.passage.segments, layout.spans, strict=True)
    segments = [(segment.kind.value, *span) for segment, span in pairs]
    return Record(source, document, held_out, layout.text, segments)


def _article(title: str) -> str:
    return unquote(title).replace("_", " ")


def _is_held_out(document: str) -> bool:
    return zlib.crc32(document.encode()) % 33 == 0


def main(data: Path, out: Path) -> None:
    """Read the question sets and corpora under DATA. Of dev, only the titles are used."""

    def read(name: str) -> list[Example]:
        return read_dataset(data / f"{name}.json.gz").examples

    held_out = {_article(one.title).casefold() for one in hold_out(read("train-v1.1"))[1]}
    reserved = {_article(one.title).casefold() for one in read("dev-v1.1")}
    records: list[Record] = []
    for source, names in QUESTION_SETS.items():
        examples = [one for name in names for one in read(name)]
        examples = [one for one in examples if _article(one.title).casefold() not in reserved]
        records += question_set(source, examples, held_out)
    for source, (suffix, n_characters) in CORPORA.items():
        records += corpus(data / "corpus" / f"{source}.jsonl.gz", source, suffix, n_characters)
    write_records(records, out)


if __name__ == "__main__":
    typer.run(main)

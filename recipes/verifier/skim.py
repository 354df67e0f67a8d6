"""Add negatives to the labelled questions, and have the skimmer choose an excerpt for each."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import typer
from records import Question, Record, read_records
from variants import Swapper, restyle

from holoqa import Reader
from holoqa.documents.bm25 import ANALYSER, MemoryIndex, search_terms
from holoqa.reading.annotated import Annotated
from holoqa.reading.calibration import sigmoid
from holoqa.reading.candidates import Candidate
from holoqa.reading.encoding import KINDS, TAG_SLOTS, belief_label
from holoqa.reading.excerpts import MAX_TOKENS, MIN_GAIN, choose_excerpt
from holoqa.reading.layout import Layout
from holoqa.reading.spans import ranked_spans
from holoqa.text.blocks import Anchor, Kind
from holoqa.text.passages import Passage, Segment
from holoqa.text.tokens import slot_columns

# The chance that an answerable question is also asked of another passage, or with a false premise.
FOUND_SHARE, RANDOM_SHARE, SWAPPED_SHARE = 0.3, 0.03, 0.22
REPEATED_SHARE = 0.25  # of written questions, which are worth more than generated ones
N_SEARCHED, MAX_ANSWER_TOKENS = 5, 30
SHARD = 1500  # passages that are searched together

type Spans = list[tuple[int, int, float]]
type Asked = tuple[str, str, float, Spans]  # a group, a question, its chance, and its spans


def targets(question: Question) -> tuple[float, Spans]:
    """Mix the teacher's opinion with that of whoever made the question."""
    own = [(*question.answer, 1.0)] if question.answer else []
    if question.answerable is None:
        return float(bool(own)), own
    if question.origin == "written":
        chance = 0.75 * bool(own) + 0.25 * sigmoid(question.answerable)
        shared = [(start, end, share / 2) for start, end, share in question.spans + own]
        return chance, shared if own else question.spans
    # The teacher refuses too much away from Wikipedia, so the generator's intent counts as well.
    agrees = any(a < d and c < b for a, b, _ in own for c, d, _ in question.spans[:1])
    return sigmoid(question.answerable + (1.5 if agrees else 0 if own else -1)), question.spans


def ask(records: list[Record], generator: random.Random) -> dict[int, list[Asked]]:
    """Return what each passage is asked: its own questions, swapped ones, and other passages'."""
    index, swapper = (
        MemoryIndex(one.text for one in records),
        Swapper(_reader().model.annotator.labels),
    )
    terms = [set(ANALYSER.analyze(one.text)) for one in records]
    asked = defaultdict(list)
    for place, record in enumerate(records):
        for question in record.questions:
            chance, spans = targets(question)
            is_written = question.origin == "written"
            for repeat in range(1 + (is_written and generator.random() < REPEATED_SHARE)):
                text = question.text if is_written and repeat else restyle(question.text, generator)
                asked[place].append((question.origin, text, chance, spans))
            if chance < 0.7 or not spans:
                continue
            if generator.random() < SWAPPED_SHARE and (
                swapped := swapper.swap(_reader().annotate(question.text), record.text, generator)
            ):
                asked[place].append(("swapped", restyle(swapped, generator), 0, []))
            if (draw := generator.random()) < FOUND_SHARE + RANDOM_SHARE:
                found = index.search(question.text, N_SEARCHED) if draw < FOUND_SHARE else []
                answer = record.text[slice(*spans[0][:2])].lower()
                needed = terms[place].intersection(search_terms(question.text))
                # A passage with all of the question's words may well have another right answer.
                others = [
                    other
                    for other in found or [generator.randrange(len(records))]
                    if answer not in records[other].text.lower() and needed - terms[other]
                ]
                if others:
                    asked[generator.choice(others[:3])].append(("found", text, 0, []))
    return asked


def candidate_of(record: Record) -> Candidate:
    """Return a record as the readers take a passage."""
    segments = tuple(Segment(Kind(kind), "", start, end) for kind, start, end in record.segments)
    anchors = (Anchor(0, 0, len(record.text)),)
    passage = Passage("", record.text, segments, anchors, None, "", (), "", {})
    spans = tuple((start, end) for _, start, end in record.segments)
    return Candidate(Layout(passage, record.text, spans), _reader().annotate)


def skim(record: Record, asked: list[Asked], generator: random.Random) -> list[object]:
    """Return a passage's source, text and tags, and each question's excerpt and targets."""
    reader, candidate = _reader(), candidate_of(record)
    context, segments = candidate.context, candidate.segments
    columns = slot_columns(reader.model.annotator.labels, TAG_SLOTS)
    kinds = np.zeros(len(context.encoded), int)
    for (kind, *_), segment in zip(record.segments, segments, strict=True):
        kinds[slice(*segment)] = KINDS[kind]
    n_heading_tokens = context.covering(0, record.body_start)[1]

    def excerpts() -> Iterator[list[object]]:
        for group, text, chance, spans in asked:
            question = reader.annotate(text)
            readings = {
                one.window.start: one for one in reader.model.skim(question, context, segments)
            }
            best = next(
                ranked_spans(readings.values(), reader.model.calibration, MAX_ANSWER_TOKENS)
            )
            reading = readings[best.window.start]
            limits = generator.randint(40, 100), 0.005 * 20 ** generator.random()
            limits = (MAX_TOKENS, MIN_GAIN) if record.held_out else limits
            chosen = choose_excerpt(
                question.tokens,
                record.text,
                context.tokens,
                n_heading_tokens,
                reading,
                best.tokens,
                *limits,
            ).tolist()
            inside = _inside(spans, context, chosen)
            share = sum(span[2] for span in inside) / (sum(span[2] for span in spans) or 1)
            tags = question.tokens.tags[:, columns].tolist()
            yield [
                group,
                text,
                tags,
                chosen,
                (best.first, best.last, belief_label(best)),
                round(chance * share, 2),
                inside,
            ]

    tags = np.c_[context.tokens.tags[:, columns], kinds].tolist()
    return [record.source, record.held_out, record.text, tags, list(excerpts())]


def _inside(spans: Spans, context: Annotated, chosen: list[int]) -> Spans:
    """Return the spans that lie within an excerpt, by their first and last tokens in it."""
    shares: dict[tuple[int, int], float] = defaultdict(float)
    for start, end, share in spans:
        low, high = context.covering(start, end)
        if low < high and set(range(low, high)) <= set(chosen):
            shares[chosen.index(low), chosen.index(high - 1)] += share
    return [(*span, round(share, 2)) for span, share in shares.items()]


def _shard(records: list[Record]) -> str:
    generator = random.Random(records[0].text)
    asked = sorted(ask(records, generator).items())
    return "".join(json.dumps(skim(records[at], some, generator)) + "\n" for at, some in asked)


@cache
def _reader() -> Reader:
    return Reader.load("fast")


def main(labelled: Path, out: Path) -> None:
    """Write the excerpts for the records in LABELLED, a line for each passage."""

    def pool_of(record: Record) -> tuple[str, bool]:
        return record.source, record.held_out

    shards = []
    for _, group in groupby(sorted(read_records(labelled), key=pool_of), pool_of):
        records = list(group)
        shards += [records[first : first + SHARD] for first in range(0, len(records), SHARD)]
    with ProcessPoolExecutor(os.process_cpu_count()) as pool, out.open("w") as file:
        file.writelines(pool.map(_shard, shards))


if __name__ == "__main__":
    typer.run(main)

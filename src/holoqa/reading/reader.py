"""Answer questions about a text."""

import heapq
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

from holoqa.errors import HoloQAError
from holoqa.formats.document import Document, identified
from holoqa.reading.answer import Answer, check_choice, check_count, choose, distinct
from holoqa.reading.batch import Batch, Encoded
from holoqa.reading.layout import Layout, lay_out
from holoqa.reading.model import Model
from holoqa.reading.spans import Reading, ranked_spans, windows
from holoqa.text.checks import check_context, check_question
from holoqa.text.literals import widen
from holoqa.text.tokens import Tokens
from holoqa.text.typos import respell
from holoqa.vectors.table import BUNDLED, UNKNOWN

_MAX_THREADS = 4  # beyond this they only wait for the interpreter lock


@dataclass(frozen=True, slots=True)
class Annotated:
    """A question or a context, ready to be read any number of times."""

    text: str
    tokens: Tokens
    encoded: Encoded

    def slimmed(self) -> Annotated:
        """Return this without its word vectors, which are most of its size."""
        tokens, encoded = replace(self.tokens, lookup=None), replace(self.encoded, vectors=None)
        return Annotated(self.text, tokens, encoded)

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """Return the first token that ``text[start:end]`` touches, and the one after the last."""
        first = self.tokens.ends.searchsorted(start, "right")
        return int(first), int(self.tokens.starts.searchsorted(end))


class Reader:
    """Marks the answer to a question in a context. It may be shared by threads, and pickled.

    Every window is read alone and unpadded, so an answer never depends on what else is asked.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def load(cls, folder: str | Path | None = None) -> Self:
        """Load the model in ``folder``, or the bundled one."""
        return cls(Model.load(folder))

    @property
    def threshold(self) -> float:
        """The score below which, by default, the best span counts as no answer."""
        return self.model.config.calibration.min_score

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).load, (None if self.model.folder == BUNDLED else self.model.folder,)

    def ask(
        self,
        question: str,
        context: str,
        top_k: int = 1,
        *,
        min_score: float | None = None,
        max_answer_tokens: int | None = None,
    ) -> list[Answer]:
        """Return up to ``top_k`` answers that do not overlap, best first; ``[]`` if there is none.

        :param min_score: Leave out answers that score less. By default there is no answer if the
            best is below :attr:`threshold`; with 0 there always is one.
        :param max_answer_tokens: The longest answer; by default the model's own limit.
        """
        pairs = [(question, context)]
        return self.ask_many(
            pairs, top_k, min_score=min_score, max_answer_tokens=max_answer_tokens
        )[0]

    def ask_many(
        self,
        pairs: Iterable[tuple[str, str]],
        top_k: int = 1,
        *,
        min_score: float | None = None,
        max_answer_tokens: int | None = None,
    ) -> list[list[Answer]]:
        """:meth:`ask` each (question, context) pair, on several cores, tagging a context once."""
        check_choice(top_k, min_score)
        if max_answer_tokens is not None:
            check_count(max_answer_tokens, "max_answer_tokens")
        asked: dict[str, list[tuple[str, list[Answer]]]] = defaultdict(list)
        results: list[list[Answer]] = []
        for pair in pairs:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise HoloQAError("expected (question, context) pairs")
            check_question(pair[0])
            check_context(pair[1])
            results.append([])
            asked[pair[1]].append((pair[0], results[-1]))

        def read(text: str) -> None:
            passages = self._passages([Document(text)])
            for question, result in asked[text]:
                ranked = self._rank_all(question, passages, max_answer_tokens)
                result += choose(ranked, top_k, min_score, self.threshold)

        if len(asked) == 1:
            read(*asked)
        else:
            list(map_in_threads(read, asked))
        return results

    def ask_documents(
        self,
        question: str,
        documents: Iterable[Document | str],
        top_k: int = 1,
        *,
        min_score: float | None = None,
    ) -> list[Answer]:
        """Read all of ``documents``, such as a retriever's hits, and :meth:`ask` them as one."""
        check_choice(top_k, min_score)
        check_question(question)
        ranked = self._rank_all(question, self._passages(identified(documents)))
        return choose(distinct(ranked), top_k, min_score, self.threshold)

    def _passages(self, documents: Iterable[Document]) -> list[tuple[Annotated, Layout]]:
        layouts = (layout for document in documents for layout in lay_out(document))
        return [(self.annotate(layout.text), layout) for layout in layouts]

    def _rank_all(
        self,
        question: str,
        passages: list[tuple[Annotated, Layout]],
        max_answer_tokens: int | None = None,
    ) -> Iterator[Answer]:
        given = (word for context, _ in passages for word in context.tokens.lowered)
        meant = self.annotate_question(question, given)
        each = [self.rank(meant, *passage, max_answer_tokens) for passage in passages]
        return each[0] if len(each) == 1 else heapq.merge(*each, key=lambda answer: -answer.score)

    def annotate(self, text: str) -> Annotated:
        """Tokenise, tag and encode ``text``."""
        (tokens,) = self.model.annotator.annotate([text])
        return Annotated(text, tokens, Encoded.of(tokens, self.model.vectors))

    def annotate_question(self, text: str, given: Iterable[str]) -> Annotated:
        """Annotate a question, with its typos mended if the model does that.

        :param given: The lower-case words of all that it is asked of; they are seldom needed.
        """
        question = self.annotate(text)
        if not self.model.config.mends_typos or UNKNOWN not in question.encoded.words.tolist():
            return question
        meant = respell(text, question.tokens, set(given), self.model.vectors)
        return question if meant == text else self.annotate(meant)

    def rank(
        self,
        question: Annotated,
        context: Annotated,
        layout: Layout,
        max_answer_tokens: int | None = None,
    ) -> Iterator[Answer]:
        """Read a passage and yield spans that do not overlap, best first, however unlikely.

        :param context: The layout's text, annotated.
        """
        config, starts, ends = self.model.config, context.tokens.starts, context.tokens.ends

        def covering(start: int, end: int) -> tuple[int, int]:
            return int(ends.searchsorted(start, "right")), int(starts.searchsorted(end))

        def segment_at(token: int) -> tuple[int, int]:
            return layout.spans[bisect_right(segments, token, key=itemgetter(0)) - 1]

        def characters(first: int, last: int) -> tuple[int, int]:
            low, high = segment_at(first)
            return max(int(starts[first]), low), min(int(ends[last]), high)

        def whole_literals(first: int, last: int) -> tuple[int, int]:
            span = characters(first, last)
            if (widened := widen(layout.text, *span, segment_at(first))) == span:
                return first, last
            first, stop = covering(*widened)
            return first, stop - 1

        segments = [covering(*span) for span in layout.spans]
        readings = [
            self._read(question.encoded, context.encoded, window, segments)
            for window in windows(len(starts), config.window)
        ]
        limit = max_answer_tokens or config.max_answer_tokens
        for span in ranked_spans(readings, config.calibration, limit, whole_literals):
            low, high = min(span.window.start, span.first), max(span.window.stop, span.last + 1)
            read = (
                int(starts[low]) if low else None,
                int(ends[high - 1]) if high < len(ends) else None,
            )
            yield layout.answer(characters(span.first, span.last), span.score, *read)

    def skim(self, question, context, segments):
        return [
            self._read(question.encoded, context.encoded, window, segments)
            for window in windows(len(context.encoded), self.model.config.window)
        ]

    def _read(
        self, question: Encoded, context: Encoded, window: slice, segments: list[tuple[int, int]]
    ) -> Reading:
        batch = Batch.of([(question, context[window])], self.model.vectors)
        start, end, answerable = self.model.graph(batch.named())
        inside = [
            (max(low, window.start) - window.start, min(high, window.stop) - window.start)
            for low, high in segments
        ]
        return Reading(window, start[0], end[0], answerable.item(), inside)


def map_in_threads[Item, Result](
    read: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield ``read`` of each item in order, working on several cores and only a little ahead."""
    from concurrent.futures import ThreadPoolExecutor  # a single question starts sooner

    n_threads = min(os.process_cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(read, items, buffersize=8 * n_threads)

"""Answer questions about a text."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Self

from holoqa.errors import HoloQAError
from holoqa.formats.document import Document, identified
from holoqa.reading.annotated import Annotated
from holoqa.reading.answer import Answer, check_choice, check_count, choose, distinct
from holoqa.reading.batch import Encoded
from holoqa.reading.candidates import Candidate
from holoqa.reading.layout import Layout, lay_out
from holoqa.reading.model import Model
from holoqa.reading.ranking import scored_spans
from holoqa.text.checks import check_context, check_question
from holoqa.text.typos import respell
from holoqa.vectors.table import UNKNOWN

_MAX_THREADS = 4  # beyond this they only wait for the interpreter lock


class Reader:
    """Marks the answer to a question in a context. It may be shared by threads, and pickled.

    Every window is read alone and unpadded, so an answer never depends on what else is asked.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """Load the model in ``folder``, or the bundled one; ``"fast"`` is its skimmer alone."""
        return cls(Model.load(folder))

    @property
    def threshold(self) -> float:
        """The score below which, by default, the best span counts as no answer."""
        return self.model.calibration.min_score

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).load, (self.model.name,)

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
            layouts, annotate = lay_out(Document(text)), cache(self.annotate)
            for question, result in asked[text]:
                ranked = self._rank_all(question, layouts, annotate, max_answer_tokens)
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
        layouts = (layout for one in identified(documents) for layout in lay_out(one))
        ranked = self._rank_all(question, layouts, self.annotate)
        return choose(distinct(ranked), top_k, min_score, self.threshold)

    def _rank_all(
        self,
        question: str,
        layouts: Iterable[Layout],
        annotate: Callable[[str], Annotated],
        max_answer_tokens: int | None = None,
    ) -> Iterator[Answer]:
        candidates = [Candidate(layout, annotate) for layout in layouts]
        given = (word for one in candidates for word in one.context.tokens.lowered)
        return self.rank(self.annotate_question(question, given), candidates, max_answer_tokens)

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
        candidates: Sequence[Candidate],
        max_answer_tokens: int | None = None,
    ) -> Iterator[Answer]:
        """Yield the answers in ``candidates`` that do not overlap, best first, however unlikely."""
        for best in scored_spans(self.model, question, candidates, max_answer_tokens):
            if answer := best.candidate.take(best.span, best.score):
                yield answer


def map_in_threads[Item, Result](
    read: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield ``read`` of each item in order, working on several cores and only a little ahead."""
    from concurrent.futures import ThreadPoolExecutor  # a single question starts sooner

    n_threads = min(os.process_cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(read, items, buffersize=8 * n_threads)

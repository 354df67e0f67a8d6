"""A stand-in for the ``question-answering`` pipeline that transformers had before version 5."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from holoqa.errors import HoloQAError
from holoqa.reading.answer import Answer
from holoqa.reading.reader import Reader

_TASK = "question-answering"
# These tuned a transformer's batches and windows; a holoqa model looks after both itself.
_WITHOUT_EFFECT = {
    "batch_size",
    "device",
    "doc_stride",
    "max_question_len",
    "max_seq_len",
    "align_to_words",
}


class Pipeline:
    """Takes that pipeline's inputs and keywords, and gives its results."""

    def __init__(self, reader: Reader, **defaults: Any) -> None:
        self.reader = reader
        self._defaults = defaults

    def __call__(
        self, *inputs: Any, question: Any = None, context: Any = None, **options: Any
    ) -> Any:
        """Answer ``question`` and ``context`` (texts or lists), a dict of the two, or many dicts.

        One answer is a dict of ``score``, ``start``, ``end`` and ``answer``; several answers, and
        the results of several questions, are lists.
        """
        results = self._answer(_pairs(inputs, question, context), **self._defaults | options)
        return _unwrapped([_unwrapped(answers) for answers in results])

    def _answer(
        self,
        pairs: list[tuple[Any, Any]],
        *,
        top_k: int = 1,
        max_answer_len: int | None = None,
        handle_impossible_answer: bool = False,
        **others: Any,
    ) -> list[list[dict[str, Any]]]:
        if unknown := others.keys() - _WITHOUT_EFFECT:
            raise HoloQAError(f"the pipeline has no keyword {min(unknown)!r}")
        found = self.reader.ask_many(pairs, top_k, min_score=0, max_answer_tokens=max_answer_len)
        results = []
        for answers in found:
            rows = list(map(_row, answers))
            if not answers or (
                handle_impossible_answer and answers[0].score < self.reader.threshold
            ):
                no_answer = 1 - answers[0].score if answers else 1.0
                rows = [{"score": no_answer, "start": 0, "end": 0, "answer": ""}, *rows][:top_k]
            results.append(rows)
        return results


def pipeline(task: str = _TASK, model: str | Path | None = None, **defaults: Any) -> Pipeline:
    """Load the model in the folder ``model``, or the bundled one.

    :param defaults: ``top_k``, ``max_answer_len`` and ``handle_impossible_answer``, for all calls.
    """
    if task != _TASK:
        raise HoloQAError(f"the only task is {_TASK!r}, not {task!r}; give a folder as model=")
    return Pipeline(Reader.load(model), **defaults)


def _pairs(inputs: tuple[Any, ...], question: Any, context: Any) -> list[tuple[Any, Any]]:
    if len(inputs) == 2 and not isinstance(inputs[0], Mapping):
        question, context = inputs
    elif inputs:
        first = inputs[0]
        is_many = isinstance(first, Iterable) and not isinstance(first, Mapping | str)
        return [pair for row in (first if is_many else inputs) for pair in _pairs_in(row)]
    if not isinstance(question, list):
        return [(question, context)]
    contexts = context if isinstance(context, list) else [context] * len(question)
    if len(contexts) != len(question):
        raise HoloQAError(f"there are {len(question)} questions and {len(contexts)} contexts")
    return list(zip(question, contexts, strict=True))


def _pairs_in(row: Any) -> list[tuple[Any, Any]]:
    if not isinstance(row, Mapping) or not {"question", "context"} <= row.keys():
        raise HoloQAError("expected a dict with the keys 'question' and 'context'")
    return _pairs((), row["question"], row["context"])


def _row(answer: Answer) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ("score", "start", "end", "answer")}


def _unwrapped(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items

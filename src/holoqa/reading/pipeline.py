"""A stand-in for the ``question-answering`` pipeline that transformers had before version 5."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched
from pathlib import Path
from typing import Any

from holoqa.errors import HoloQAError
from holoqa.reading.answer import Answer, check_count
from holoqa.reading.reader import Reader

_TASK = "question-answering"
_WHAT_TO_PASS = (
    "holoqa runs no transformers model: leave out model= for the bundled one, "
    "or give a folder that `holoqa train` wrote"
)
_COUNTS = ("top_k", "max_answer_len", "batch_size")
# These loaded a transformer, placed it, and cut its windows; a holoqa model needs none of that.
_WITHOUT_EFFECT = {
    *("config", "tokenizer", "feature_extractor", "image_processor", "processor", "use_fast"),
    *("revision", "code_revision", "token", "use_auth_token", "trust_remote_code", "model_kwargs"),
    *("cache_dir", "local_files_only", "modelcard", "binary_output", "num_workers"),
    *("framework", "device", "device_map", "dtype", "torch_dtype"),
    *("padding", "truncation", "doc_stride", "max_seq_len", "max_question_len", "align_to_words"),
}

type _Pair = tuple[Any, Any]


class Pipeline:
    """Takes that pipeline's inputs and keywords, and gives its results."""

    def __init__(self, reader: Reader, **defaults: Any) -> None:
        self.reader = reader
        self._defaults = _checked(defaults)

    def __call__(
        self, *inputs: Any, question: Any = None, context: Any = None, **keywords: Any
    ) -> Any:
        """Answer ``question`` and ``context`` (texts or lists), a dict of the two, or many dicts.

        One answer is a dict of ``score``, ``start``, ``end`` and ``answer``; several answers, and
        the results of several questions, are lists. A generator or a dataset gives an iterator.
        """
        inputs += tuple(keywords.pop(name) for name in ("X", "data") if name in keywords)
        options = self._defaults | _checked(keywords)
        batch_size = options.pop("batch_size", 1)
        match inputs:
            case ():
                pairs = _pairs(question, context)
            case (first, second) if not isinstance(first, Mapping):
                pairs = _pairs(first, second)
            case (rows,) if _is_stream(rows):
                batches = batched(map(_columns, rows), batch_size, strict=False)
                return (result for batch in batches for result in self._answer(batch, **options))
            case (list(rows) | tuple(rows),) | rows:
                pairs = [pair for row in rows for pair in _pairs(*_columns(row))]
        return _unwrapped(list(self._answer(pairs, **options)))

    predict = transform = __call__  # scikit-learn's names

    def _answer(
        self,
        pairs: Iterable[_Pair],
        top_k: int = 1,
        max_answer_len: int | None = None,
        handle_impossible_answer: bool = False,
    ) -> Iterator[Any]:
        found = self.reader.ask_many(pairs, top_k, min_score=0, max_answer_tokens=max_answer_len)
        for answers in found:
            rows = list(map(_row, answers))
            if not answers or (
                handle_impossible_answer and answers[0].score < self.reader.threshold
            ):
                no_answer = 1 - answers[0].score if answers else 1.0
                rows = [{"score": no_answer, "start": 0, "end": 0, "answer": ""}, *rows][:top_k]
            yield _unwrapped(rows)


def pipeline(task: str | None = None, model: str | Path | None = None, **defaults: Any) -> Pipeline:
    """Load ``model`` as :meth:`Reader.load` does.

    :param defaults: Keywords for all calls, such as ``top_k``.
    """
    if task not in (None, _TASK):
        raise HoloQAError(f"the only task is {_TASK!r}, not {task!r}; give a folder as model=")
    if not isinstance(model, str | os.PathLike | None):
        raise HoloQAError(f"cannot load a {type(model).__name__}; {_WHAT_TO_PASS}")
    try:
        reader = Reader.load(model)
    except HoloQAError as error:
        raise HoloQAError(f"{error}; {_WHAT_TO_PASS}") from error
    return Pipeline(reader, **defaults)


def _checked(keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords that have an effect. As in transformers, ``None`` leaves the default."""
    if unknown := keywords.keys() - {
        *_COUNTS,
        "topk",
        "handle_impossible_answer",
        *_WITHOUT_EFFECT,
    }:
        raise HoloQAError(f"the pipeline has no keyword {min(unknown)!r}")
    options = {
        name: value
        for name, value in keywords.items()
        if value is not None and name not in _WITHOUT_EFFECT
    }
    if "topk" in options:
        options.setdefault("top_k", options.pop("topk"))
    for name in _COUNTS:
        check_count(options.get(name, 1), name)
    return options


def _is_stream(rows: Any) -> bool:
    # A PyTorch dataset can be iterated, though it has no __iter__.
    is_iterable = isinstance(rows, Iterable) or hasattr(rows, "__getitem__")
    return is_iterable and not isinstance(rows, list | tuple | Mapping | str)


def _columns(row: Any) -> _Pair:
    if not isinstance(row, Mapping) or not {"question", "context"} <= row.keys():
        raise HoloQAError("expected a dict with the keys 'question' and 'context'")
    return row["question"], row["context"]


def _pairs(question: Any, context: Any) -> list[_Pair]:
    if not _is_many(question):
        return [(question, context)]
    questions = list(question)
    contexts = list(context) if _is_many(context) else [context] * len(questions)
    if len(contexts) != len(questions):
        raise HoloQAError(f"there are {len(questions)} questions and {len(contexts)} contexts")
    return list(zip(questions, contexts, strict=True))


def _is_many(texts: Any) -> bool:
    return isinstance(texts, Iterable) and not isinstance(texts, str | bytes | Mapping)


def _row(answer: Answer) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ("score", "start", "end", "answer")}


def _unwrapped(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items

"""Training data as arrays: annotated once, with hard negatives, and cached by content."""

import hashlib
import inspect
import math
import os
import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any, Self

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from holoqa.arrays import Ints
from holoqa.datasets.examples import Example, hold_out
from holoqa.datasets.files import read_examples
from holoqa.documents.bm25 import MemoryIndex
from holoqa.errors import HoloQAError
from holoqa.progress import track
from holoqa.reading.batch import Encoded
from holoqa.storage import cache_folder, replacing
from holoqa.text import tokeniser
from holoqa.text.tokens import Annotator
from holoqa.vectors.table import WordVectors

TOKENISER_VERSION = zlib.crc32(inspect.getsource(tokeniser).encode())
"""Part of every cache key. It follows the tokeniser's source, so nobody need raise it."""
_CACHE_VERSION = 2  # raise it when the same inputs would give other arrays
NO_SPAN = (-1, -1)

# A question's negatives: hard ones from its own document and from BM25, then a random one.
N_SAME_DOCUMENT, N_BM25 = 3, 4
RANDOM_NEGATIVE = N_SAME_DOCUMENT + N_BM25
NONE = -1
_POOL = 20_000  # questions whose passages are searched together, which keeps the time linear


@dataclass(frozen=True)
class Source:
    """One part of the training data.

    :param data: A file of questions, or examples.
    :param weight: How many times each question is seen in an epoch. With 0.25, every epoch draws
        another quarter of them.
    """

    data: Questions
    weight: float = 1

    def __post_init__(self) -> None:
        if not (isinstance(self.weight, int | float) and 0 < self.weight < math.inf):
            raise HoloQAError(f"a source's weight must be above 0, not {self.weight!r}")


type Questions = str | os.PathLike[str] | Iterable[Example]
type Data = Questions | Source | Iterable[str | os.PathLike[str] | Source]
type WeightedExamples = tuple[Sequence[Example], float]


@dataclass(frozen=True)
class PreparedDataset:
    """Questions and passages, with the tokens of all texts end to end.

    :param sources: Each source's examples, as indices, with its weight.
    :param words: ``(n_tokens,)``
    :param tags: ``(n_tokens, n_slots)``
    :param keys: ``(n_tokens, 3)``
    :param offsets: Each token's start and end in its text, ``(n_tokens, 2)``.
    :param bounds: Where each text's tokens begin, ``(n_texts + 1,)``.
    :param passages: The text that is each example's context, ``(n_examples,)``.
    :param questions: The texts of its question, as written and casually, ``(n_examples, 2)``.
    :param spans: Its first reference's first and last token, or ``NO_SPAN``, ``(n_examples, 2)``.
    :param negatives: Passages that lack its answer, or ``NONE``, ``(n_examples, 8)``.
    """

    examples: Sequence[Example]
    fingerprint: str
    sources: Sequence[tuple[Ints, float]]
    words: Ints
    tags: Ints
    keys: Ints
    offsets: Ints
    bounds: Ints
    passages: Ints
    questions: Ints
    spans: Ints
    negatives: Ints

    def __str__(self) -> str:
        return f"{len(self.examples):,} questions ({self.fingerprint[:12]})"

    def with_unanswerable_weight(self, factor: float) -> Self:
        """Return this with the weight of each source's unanswerable questions times ``factor``."""
        has_answer = self.spans[:, 0] >= 0
        if factor == 1 or has_answer.all():
            return self
        sources = [(rows[has_answer[rows]], weight) for rows, weight in self.sources]
        sources += [(rows[~has_answer[rows]], factor * weight) for rows, weight in self.sources]
        return replace(self, sources=sources)

    def text(self, index: int) -> Encoded:
        """Return one question or passage."""
        tokens = slice(*self.bounds[index : index + 2])
        return Encoded(self.words[tokens], self.tags[tokens], self.keys[tokens].T)

    def quote(self, example: int, first: int, last: int) -> str:
        """Return the words of an example's context from token ``first`` to token ``last``."""
        offsets = self.offsets[self.bounds[self.passages[example]] :]
        return self.examples[example].context[offsets[first, 0] : offsets[last, 1]]


def read_sources(data: Data, notify: Callable[[str], None]) -> list[WeightedExamples]:
    """Return the examples and weight of each source in ``data``.

    :param notify: Is told what was repaired or left out of a file.
    """
    listed: list[Any] = [data] if isinstance(data, str) else _listed(data)
    if not all(isinstance(one, str | os.PathLike | Source) for one in listed):
        return [(read_examples(listed, notify), 1)]
    sources = (one if isinstance(one, Source) else Source(one) for one in listed)
    return [(read_examples(source.data, notify), source.weight) for source in sources]


def hold_out_sources(
    sources: Sequence[WeightedExamples],
) -> tuple[list[WeightedExamples], list[Example]]:
    """Hold out documents from all the sources together, so that no other source has them."""
    _, validation = hold_out([example for examples, _ in sources for example in examples])
    held = set(validation)
    return [([one for one in part if one not in held], w) for part, w in sources], validation


def _listed(data: Any) -> list[Any]:
    return list(data) if isinstance(data, Iterable) else [data]


def prepare(
    examples: Sequence[Example], annotator: Annotator, vectors: WordVectors
) -> PreparedDataset:
    """Annotate and encode ``examples``, or read the result of having done so."""
    # Checkpoints name their data by this digest, so its recipe never changes.
    digest = hashlib.sha256(repr((1, annotator.identity, vectors.cased)).encode())
    digest.update(ascii(list(vectors.words)).encode())
    for example in examples:
        digest.update(ascii(example).encode())
    fingerprint = digest.hexdigest()[:32]
    sources = [(np.arange(len(examples)), 1)]
    key = f"{fingerprint}-{TOKENISER_VERSION:08x}-{_CACHE_VERSION}"
    path = cache_folder() / "prepared" / f"{key}.safetensors"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # of several processes, one does the work
        with suppress(OSError, SafetensorError):
            return PreparedDataset(examples, fingerprint, sources, **load_file(path))
        arrays = _arrays(examples, annotator, vectors)
        with replacing(path) as temporary:
            save_file(arrays, temporary)
    return PreparedDataset(examples, fingerprint, sources, **arrays)


def prepare_sources(
    sources: Sequence[WeightedExamples], annotator: Annotator, vectors: WordVectors
) -> PreparedDataset:
    """Prepare and cache each source alone, and join them. Negatives stay within a source."""
    parts = [prepare(examples, annotator, vectors) for examples, _ in sources if examples]
    weights = [float(weight) for examples, weight in sources if examples]
    if weights == [1]:
        return parts[0]
    sizes = [(len(part.examples), len(part.bounds) - 1, len(part.words)) for part in parts]
    first_examples, first_texts, first_tokens = (np.cumsum(sizes, axis=0) - sizes).T

    def joined(name: str) -> Ints:
        return np.concatenate([getattr(part, name) for part in parts])

    def shifted(arrays: Iterable[Ints], firsts: Ints) -> list[Ints]:
        pairs = zip(arrays, firsts, strict=True)
        return [np.where(array == NONE, NONE, array + first) for array, first in pairs]

    rows = shifted((np.arange(len(part.examples)) for part in parts), first_examples)
    identity = repr(([part.fingerprint for part in parts], weights))
    return PreparedDataset(
        examples=[example for part in parts for example in part.examples],
        fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:32],
        sources=list(zip(rows, weights, strict=True)),
        bounds=np.concatenate([[0], *shifted((part.bounds[1:] for part in parts), first_tokens)]),
        **{name: joined(name) for name in ("words", "tags", "keys", "offsets", "spans")},
        **{
            name: np.concatenate(shifted((getattr(part, name) for part in parts), first_texts))
            for name in ("passages", "questions", "negatives")
        },
    )


def casual(question: str) -> str:
    """Return ``question`` as it is typed into a search box."""
    typed = question.lower().rstrip("? ")
    return question if tokeniser.is_blank(typed) else typed


def _arrays(
    examples: Sequence[Example], annotator: Annotator, vectors: WordVectors
) -> dict[str, Any]:
    texts: dict[str, int] = defaultdict(count().__next__)
    passages = np.array([texts[example.context] for example in examples])
    negatives = mine_negatives(examples, dict(texts))
    questions = np.array([(texts[one.question], texts[casual(one.question)]) for one in examples])
    arrays = _encode(list(texts), annotator, vectors)

    bounds, spans = arrays["bounds"], np.tile(NO_SPAN, (len(examples), 1))
    for row, (example, passage) in enumerate(zip(examples, passages, strict=True)):
        starts, ends = arrays["offsets"][bounds[passage] : bounds[passage + 1]].T
        if not len(starts) or (bounds[questions[row] + 1] == bounds[questions[row]]).any():
            raise HoloQAError(f"question {example.id} or its context has nothing to read")
        if example.references:
            answer = example.references[0]
            # Every token that the answer touches belongs to it, which widens a split word.
            first = min(ends.searchsorted(answer.start, "right"), len(ends) - 1)
            spans[row] = first, max(first, starts.searchsorted(answer.start + len(answer.text)) - 1)
    return arrays | {
        "passages": passages,
        "questions": questions,
        "spans": spans,
        "negatives": negatives,
    }


def _encode(texts: list[str], annotator: Annotator, vectors: WordVectors) -> dict[str, Any]:
    key = defaultdict[Hashable, int](count().__next__).__getitem__
    # Buffers grow in place, where joining a list of arrays would hold everything twice.
    words, tags, keys, offsets = (bytearray() for _ in range(4))
    lengths = [0]
    for tokens in track(annotator.annotate(texts), "Annotating", len(texts)):
        encoded = Encoded.of(tokens, vectors, key)
        words += encoded.words.astype(np.int32).tobytes()
        tags += encoded.tags.astype(np.int16).tobytes()
        keys += encoded.keys.T.astype(np.int32).tobytes()
        offsets += np.array((tokens.starts, tokens.ends), np.int32).T.tobytes()
        lengths.append(len(encoded))
    return {
        "words": np.frombuffer(words, np.int32),
        "tags": np.frombuffer(tags, np.int16).reshape(-1, len(annotator.labels)),
        "keys": np.frombuffer(keys, np.int32).reshape(-1, 3),
        "offsets": np.frombuffer(offsets, np.int32).reshape(-1, 2),
        "bounds": np.cumsum(lengths),
    }


def mine_negatives(examples: Sequence[Example], passages: dict[str, int]) -> Ints:
    """Find passages that lack each question's answer, with ``NONE`` where too few exist.

    :param passages: Each context's index.
    """
    lower_case = [passage.lower() for passage in passages]
    in_document, asked_of = defaultdict(set), defaultdict(set)
    for example in examples:
        in_document[example.title].add(passages[example.context])
        asked_of[example.question].add(passages[example.context])
    documents = {title: sorted(members) for title, members in in_document.items()}
    generator = random.Random(0)

    def lacking_answer(example: Example, candidates: Iterable[int], count: int) -> list[int]:
        answers = [reference.text.lower() for reference in example.references]
        lacking = (
            candidate
            for candidate in candidates
            if candidate not in asked_of[example.question]
            and not any(answer in lower_case[candidate] for answer in answers)
        )
        return [*islice(lacking, count), *[NONE] * count][:count]

    found = np.full((len(examples), RANDOM_NEGATIVE + 1), NONE)
    for row, example in enumerate(track(examples, "Mining negatives")):
        if row % _POOL == 0:
            pool = list(dict.fromkeys(passages[one.context] for one in examples[row : row + _POOL]))
            index = MemoryIndex(lower_case[passage] for passage in pool)
        if example.references:  # another passage might answer an unanswerable question
            near = (pool[hit] for hit in index.search(example.question, 2 * N_BM25))
            same = documents[example.title]
            found[row] = (
                lacking_answer(example, generator.sample(same, min(len(same), 8)), N_SAME_DOCUMENT)
                + lacking_answer(example, near, N_BM25)
                + lacking_answer(example, generator.choices(range(len(passages)), k=4), 1)
            )
    return found

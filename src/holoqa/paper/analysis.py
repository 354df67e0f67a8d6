"""What compression does to word vectors: angles, neighbours and recovery. It needs no torch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from holoqa.arrays import Floats, Ints
from holoqa.errors import HoloQAError, needs_extra
from holoqa.hrr import CORRECTED, PAPER, Codebook, Formula, SlotCodebook
from holoqa.hrr.algebra import directions
from holoqa.paper.lexicon import SLOTS, Lexicon, read_corpus
from holoqa.paper.records import Record
from holoqa.paper.results import rank_correlation
from holoqa.text.tokens import Annotator
from holoqa.vectors.table import WordVectors, typical_norm

with needs_extra("report"):
    from sklearn.manifold import TSNE

PAPER_WORDS = ("radially", "sprint", "shared")
_MAX_WORDS = 40_000

THRESHOLD = 0.25
_N_PAIRS = 100_000
_N_CODEBOOKS = 3
_EDGES = np.linspace(-1, 1, 101)

N_NEIGHBOURS = 10
N_COMPARED = 2 * N_NEIGHBOURS
FATES = ("same place", "moved", "lost")
_N_CORES = 500

# Each space's formula, and whether its tag and entity slots are filled.
_SPACES = {
    "The paper's formula": (PAPER, True),
    "The same with unitary roles": (replace(PAPER, unitary=True), True),
    "The corrected formula": (CORRECTED, True),
    "Gaussian role, word alone": (replace(CORRECTED, unitary=False), False),
    "Unitary role, word alone": (CORRECTED, False),
}

_CHUNK = 256  # words compared with all the others at a time

_SLOT_COUNTS = (0, 1, 2, 4, 8, 16, 32)
_N_EXTRA_LABELS = 50  # about as many as there are tags, or dependency labels
_N_SAMPLES = 500
_N_RECOVERY_CODEBOOKS = 10  # how well a faint tag comes back depends on the draw


def analyse(
    corpus: Path | None, annotator: Annotator, table: WordVectors, words: Sequence[str] = ()
) -> Record:
    """Analyse the tokens of ``corpus``, or else the table's first words, each tagged alone.

    :param words: Whose neighbourhoods to map, besides the paper's three.
    """
    for word in words:
        if len(alone := Lexicon.of([word], annotator, table)) != 1 or not alone.known():
            raise HoloQAError(f"{word!r} is not a single word with a vector in {table.name}")
    texts = read_corpus(corpus) if corpus else table.words[:_MAX_WORDS]
    source = corpus.name if corpus else f"the table's first {len(texts):,} words, each tagged alone"
    lexicon = Lexicon.of(texts, annotator, table)
    entries = lexicon.known()
    pool = entries.one_for_each(entries.words)
    if len(pool) <= N_COMPARED:
        raise HoloQAError(
            f"the analyses need more than {N_COMPARED} words that have vectors, not {len(pool)}"
        )
    vocabulary = {
        "entries": len(entries),
        "words": len(pool),
        "entries_with_entity": int((entries.tags[:, 1] > 0).sum()),
        "entries_without_vector": len(lexicon) - len(entries),
    }
    pool = pool.take(range(min(len(pool), _MAX_WORDS)))
    cores = Lexicon.of([*PAPER_WORDS, *words], annotator, table).known()
    return {
        "used": {"corpus": source, "vectors": table.name, "annotator": annotator.identity},
        "vocabulary": vocabulary,
        "orthogonality": orthogonality(entries),
        "neighbours": preservation(pool),
        "maps": neighbourhood_maps(pool, cores),
        "recovery": recovery(pool),
    }


def orthogonality(entries: Lexicon) -> Record:
    """Measure the cosines of the same random pairs before and after compression."""
    pairs = sample_pairs(len(entries), _N_PAIRS)
    spaces = {"Uncompressed": _summary([_cosines(entries.vectors(), pairs)])}
    for name, formula in (("The paper's formula", PAPER), ("The corrected formula", CORRECTED)):
        draws = (entries.compressed(formula, seed) for seed in range(_N_CODEBOOKS))
        spaces[name] = _summary([_cosines(tokens, pairs) for tokens in draws])
    return {
        "pairs": _N_PAIRS,
        "codebooks": _N_CODEBOOKS,
        "edges": _EDGES.tolist(),
        "spaces": spaces,
    }


def sample_pairs(n_entries: int, n_pairs: int) -> Ints:
    """Draw ``(n_pairs, 2)`` indices uniformly, never pairing an entry with itself."""
    generator = np.random.default_rng(0)
    first = generator.integers(n_entries, size=n_pairs)
    return np.c_[first, (first + generator.integers(1, n_entries, n_pairs)) % n_entries]


def _cosines(vectors: Floats, pairs: Ints) -> Floats:
    unit = directions(vectors)
    chunks = np.array_split(pairs, len(pairs) // 1000 + 1)
    return np.concatenate([np.einsum("nd,nd->n", *unit[chunk.T]) for chunk in chunks])


def _summary(draws: list[Floats]) -> Record:
    cosines = np.clip(draws, -1, 1).astype(np.float64)  # (n_codebooks, n_pairs)
    below = 100 * (cosines < THRESHOLD).mean(axis=1)
    return {
        "below": below.mean(),
        "below_by_codebook": below.tolist(),
        "within": 100 * (abs(cosines) < THRESHOLD).mean(),
        "mean_cosine": cosines.mean(),
        "histogram": (100 * np.histogram(cosines, _EDGES)[0] / cosines.size).tolist(),
    }


def preservation(pool: Lexicon) -> Record:
    """Follow the neighbours of random words through compression; ``pool`` has each word once."""
    cores = np.random.default_rng(0).permutation(len(pool))[:_N_CORES]
    vectors = pool.vectors()
    wider, cosines = nearest(vectors, cores, N_COMPARED)
    before = wider[:, :N_NEIGHBOURS]
    predictors = {
        "Lead of the ten over the next ten": (
            cosines[:, :N_NEIGHBOURS].mean(axis=1) - cosines[:, N_NEIGHBOURS:].mean(axis=1)
        ),
        "Mean cosine with the ten": cosines[:, :N_NEIGHBOURS].mean(axis=1),
        "Share of the ten with the word's tags": (
            (pool.tags[before] == pool.tags[cores, None]).all(axis=2).mean(axis=1)
        ),
        "Norm of the word's vector": np.linalg.norm(vectors[cores], axis=1),
        "Rarity of the word": cores,
    }
    spaces: dict[str, dict[str, object]] = {}
    for name, (formula, is_tagged) in _SPACES.items():
        entries = pool if is_tagged else replace(pool, tags=np.zeros_like(pool.tags))
        draws = (entries.compressed(formula, seed) for seed in range(_N_CODEBOOKS))
        outcomes = np.array([fates(before, nearest(one, cores, N_NEIGHBOURS)[0]) for one in draws])
        lost = (outcomes == FATES.index("lost")).mean(axis=(0, 2))
        spaces[name] = {fate: 100 * (outcomes == index).mean() for index, fate in enumerate(FATES)}
        if is_tagged:
            spaces[name]["correlations_with_loss"] = {
                predictor: rank_correlation(values, lost)
                for predictor, values in predictors.items()
            }
    return {"words": len(pool), "cores": len(cores), "codebooks": _N_CODEBOOKS, "spaces": spaces}


def fates(before: Ints, after: Ints) -> Ints:
    """Return the index in ``FATES`` of each neighbour ``before``; all are ``(..., n)``."""
    is_kept = (before[..., None] == after[..., None, :]).any(axis=-1)
    return np.select([before == after, is_kept], [0, 1], 2)


def nearest(vectors: Floats, cores: Ints, n_neighbours: int) -> tuple[Ints, Floats]:
    """Find the rows of ``vectors`` closest to each of the rows ``cores``, itself aside.

    :returns: Their indices and cosines, closest first, each ``(n_cores, n_neighbours)``.
    """
    unit = directions(vectors)
    rows, cosines = [], []
    for first in range(0, len(cores), _CHUNK):
        chunk = cores[first : first + _CHUNK]
        distances = -unit[chunk] @ unit.T
        own = np.arange(len(chunk))[:, None]
        distances[own, chunk[:, None]] = np.inf
        closest = distances.argpartition(n_neighbours - 1)[:, :n_neighbours]
        closest = closest[own, distances[own, closest].argsort()]
        rows.append(closest)
        cosines.append(-distances[own, closest])
    return np.concatenate(rows), np.concatenate(cosines)


def neighbourhood_maps(pool: Lexicon, cores: Lexicon) -> Record:
    """Map each word of ``cores`` in each space; the word comes first, then its neighbours in order.

    A word that ``pool`` has keeps the tags that it has there.
    """
    pool += cores
    pool = pool.one_for_each(pool.words)
    rows = np.array([pool.words.index(word) for word in cores.words], np.int64)
    spaces = {
        "Uncompressed": pool.vectors(),
        "The paper's formula": pool.compressed(PAPER),
        "The corrected formula": pool.compressed(CORRECTED),
    }
    maps: Record = {word: {} for word in cores.words}
    for name, vectors in spaces.items() if maps else ():
        for shown in np.c_[rows, nearest(vectors, rows, N_NEIGHBOURS)[0]]:
            words = [pool.words[row] for row in shown]
            maps[words[0]][name] = {"words": words, "points": _flatten(vectors[shown]).tolist()}
    return maps


def _flatten(vectors: Floats) -> Floats:
    """``(n_words, dim)`` to ``(n_words, 2)``."""
    tsne = TSNE(perplexity=5, learning_rate=5, init="random", method="exact", random_state=0)
    return tsne.fit_transform(directions(vectors))


def recovery(pool: Lexicon) -> Record:
    """Return the percentage of words, tags and entity types recovered, for each number of slots.

    The first two slots are the paper's, and further ones hold random labels. A word is looked for
    among all of ``pool``, and a label among its slot's, in tokens that have one.
    """
    trial = _Trial(pool)
    formulas = {"The paper's formula": PAPER, "The corrected formula": CORRECTED}
    spaces = {
        name: {
            slot or "word": [trial.accuracy(formula, n_slots, slot) for n_slots in _SLOT_COUNTS]
            for slot in (None, *SLOTS)
        }
        for name, formula in formulas.items()
    }
    counts = {"words": len(pool), "samples": _N_SAMPLES, "codebooks": _N_RECOVERY_CODEBOOKS}
    return counts | {"slots": _SLOT_COUNTS, "spaces": spaces}


class _Trial:
    """Compresses random words of ``pool`` and takes them apart again."""

    def __init__(self, pool: Lexicon) -> None:
        generator, n_extras = np.random.default_rng(0), max(_SLOT_COUNTS) - len(SLOTS)
        self._words = Codebook(pool.words, pool.vectors())
        self._norm = typical_norm(pool.table.matrix)
        self._order = generator.permutation(len(pool))
        extras = generator.integers(1, 1 + _N_EXTRA_LABELS, (len(pool), n_extras))
        self._tags = np.c_[pool.tags, extras]
        self._sizes = [(slot, len(labels)) for slot, labels in pool.labels.items()]
        self._sizes += [(f"extra {index}", 1 + _N_EXTRA_LABELS) for index in range(n_extras)]

    def accuracy(self, formula: Formula, n_slots: int, slot: str | None) -> float | None:
        """Unbind ``slot``, or the word; return ``None`` if no token holds it."""
        sample = (
            self._order[self._tags[self._order, SLOTS.index(slot)] > 0] if slot else self._order
        )
        if slot not in (None, *SLOTS[:n_slots]) or not len(sample):
            return None
        sizes, dim = dict(self._sizes[:n_slots]), self._words.vectors.shape[1]
        hits = [
            self._hits(SlotCodebook.draw(formula, sizes, dim, self._norm, seed), rows, slot)
            for seed, rows in enumerate(np.array_split(sample[:_N_SAMPLES], _N_RECOVERY_CODEBOOKS))
        ]
        return 100 * float(np.concatenate(hits).mean())

    def _hits(self, codebook: SlotCodebook, rows: Ints, slot: str | None) -> np.ndarray:
        tags = self._tags[rows, : len(codebook.slots)]
        noisy = codebook.recover(codebook.compose(self._words.vectors[rows], tags), slot)
        if slot is None:
            return self._words.nearest(noisy) == rows
        fillers = directions(codebook.fillers_of(slot)[1:])
        return 1 + (noisy @ fillers.T).argmax(axis=1) == tags[:, SLOTS.index(slot)]

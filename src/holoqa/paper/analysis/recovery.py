"""How well does unbinding give back a token's parts, as more are bound into it?"""

import numpy as np

from holoqa.arrays import Ints
from holoqa.hrr import CORRECTED, PAPER, Codebook, Formula, SlotCodebook
from holoqa.hrr.algebra import directions
from holoqa.paper.lexicon import SLOTS, Lexicon
from holoqa.paper.records import Record
from holoqa.vectors.table import typical_norm

_SLOT_COUNTS = (0, 1, 2, 4, 8, 16, 32)
_N_EXTRA_LABELS = 50  # about as many as there are tags, or dependency labels
_N_SAMPLES = 500
_N_CODEBOOKS = 10  # they share the samples: how well a faint tag comes back depends on the draw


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
    counts = {"words": len(pool), "samples": _N_SAMPLES, "codebooks": _N_CODEBOOKS}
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
            for seed, rows in enumerate(np.array_split(sample[:_N_SAMPLES], _N_CODEBOOKS))
        ]
        return 100 * float(np.concatenate(hits).mean())

    def _hits(self, codebook: SlotCodebook, rows: Ints, slot: str | None) -> np.ndarray:
        tags = self._tags[rows, : len(codebook.slots)]
        noisy = codebook.recover(codebook.compose(self._words.vectors[rows], tags), slot)
        if slot is None:
            return self._words.nearest(noisy) == rows
        fillers = directions(codebook.fillers_of(slot)[1:])
        return 1 + (noisy @ fillers.T).argmax(axis=1) == tags[:, SLOTS.index(slot)]

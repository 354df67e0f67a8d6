"""All the analyses of one corpus and one vector table."""

from collections.abc import Sequence
from pathlib import Path

from holoqa.errors import HoloQAError
from holoqa.paper.analysis.maps import neighbourhood_maps
from holoqa.paper.analysis.neighbours import N_COMPARED, preservation
from holoqa.paper.analysis.orthogonality import orthogonality
from holoqa.paper.analysis.recovery import recovery
from holoqa.paper.corpus import read_corpus
from holoqa.paper.lexicon import Lexicon
from holoqa.paper.records import Record
from holoqa.text.tokens import Annotator
from holoqa.vectors.table import WordVectors

PAPER_WORDS = ("radially", "sprint", "shared")
_MAX_WORDS = 40_000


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

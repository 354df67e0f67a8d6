"""Word vectors in the text format of GloVe, word2vec and fastText, or in a spaCy pipeline."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from holoqa.arrays import Floats
from holoqa.decoding import naming, read_blocks
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_VECTOR_FILE_BYTES, MAX_VECTOR_LINE_BYTES
from holoqa.spacy_pipeline import describe, load_pipeline
from holoqa.storage import replacing
from holoqa.vectors.table import N_RESERVED, WordVectors, bundled_vectors

# Lines stay bytes until they are split, so that only ASCII whitespace separates: words hold others.
_Line = tuple[int, bytes]
_HEADER = re.compile(rb"\s*(\d{1,12})\s+(\d{1,6})")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_N_BATCH_LINES = 1_000


def read_vectors(source: str | Path) -> WordVectors:
    """Read ``"bundled"``, a text file (gzipped, zipped or not), or a spaCy package or folder.

    Of a word that a file repeats, the first vector is kept.
    """
    if source == "bundled":
        return bundled_vectors()
    name, path = str(source), Path(source)
    is_package = name.isidentifier() and not path.exists()
    if path.is_dir() or (is_package and find_spec(name)):
        return read_spacy_vectors(name)
    if is_package:
        raise HoloQAError(f"{name}: no such file, and no spaCy package of that name is installed")
    with naming(path):
        return _read_table(path.name, _read_lines(path))


def write_word2vec(path: str | Path, words: Sequence[str], vectors: Floats) -> None:
    """Write ``vectors``, ``(n_words, dim)``, as word2vec text, with no loss of precision."""
    n_words, dim = vectors.shape
    row_format = "%s" + " %.9g" * dim + "\n"
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        file.write(b"%d %d\n" % (n_words, dim))
        for word, vector in zip(words, vectors, strict=True):
            if word != word.strip(" \t\v\f") or "\n" in word or "\r" in word:
                raise HoloQAError(f"the word {word!r} has whitespace that word2vec text would lose")
            file.write((row_format % (word, *vector.tolist())).encode(errors="backslashreplace"))


def _read_lines(path: Path) -> Iterator[_Line]:
    blocks = read_blocks(
        path,
        max_file_bytes=MAX_VECTOR_FILE_BYTES,
        max_decompressed_bytes=MAX_VECTOR_FILE_BYTES,
        max_line_bytes=MAX_VECTOR_LINE_BYTES,
    )
    head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    lines = chain.from_iterable(map(bytes.splitlines, chain([head], blocks)))
    return ((number, line) for number, line in enumerate(map(bytes.rstrip, lines), 1) if line)


def _read_table(name: str, lines: Iterator[_Line]) -> WordVectors:
    batch = list(islice(lines, _N_BATCH_LINES))
    header = _HEADER.fullmatch(batch[0][1]) if batch else None
    if header:
        del batch[0]
    if not batch:
        raise HoloQAError("there are no vectors in it")
    dim = int(header[2]) if header else _usual_width(batch[:50])
    if dim == 0:
        raise _refusal(batch[0], "expected a word and then its numbers, separated by spaces")
    # A bytearray grows in place, where joining arrays would hold the matrix twice.
    buffer = bytearray(np.zeros((N_RESERVED, dim), np.float32).data)
    words: dict[str, None] = {}
    n_rows = 0
    while batch:
        for word, vector in _parse_batch(batch, dim):
            if word not in words:
                words[word] = None
                buffer += vector.data
        n_rows += len(batch)
        batch = list(islice(lines, _N_BATCH_LINES))
    if header and n_rows != int(header[1]):
        raise HoloQAError(f"its header promises {int(header[1]):,} vectors, but it has {n_rows:,}")
    matrix = np.frombuffer(buffer, np.float32).reshape(-1, dim)
    return WordVectors(name, list(words), matrix, cased=any(word != word.lower() for word in words))


def _usual_width(lines: Iterable[_Line]) -> int:
    """Count the numbers that most lines end in. One line may not tell: ``route 66`` is a word."""
    ends = (takewhile(_NUMBER.fullmatch, reversed(line.split()[1:])) for _, line in lines)
    return Counter(len(list(numbers)) for numbers in ends).most_common(1)[0][0]


def _parse_batch(batch: list[_Line], dim: int) -> Iterable[tuple[str, Floats]]:
    """Parse all the lines in one call, or else one at a time to name the first that is wrong."""
    try:
        words, numbers = zip(*(_split(line, dim) for _, line in batch), strict=True)
        vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2)
        if vectors.shape == (len(batch), dim) and np.isfinite(vectors).all():
            return zip(words, vectors, strict=True)
    except ValueError:
        pass
    if len(batch) == 1:
        raise _refusal(batch[0], f"expected a word and then {dim} finite numbers")
    return [row for line in batch for row in _parse_batch([line], dim)]


def _split(line: bytes, dim: int) -> tuple[str, str]:
    if line.count(b" ") == dim and b"\t" not in line:  # the usual case needs no full split
        word, _, numbers = line.partition(b" ")
    else:
        word, *fields = line.rsplit(maxsplit=dim)
        numbers = b" ".join(fields)
    if not _NUMBER.search(numbers):  # loadtxt would skip the row with a warning
        raise ValueError("no numbers")
    return word.strip().decode(), numbers.decode("ascii")


def _refusal(line: _Line, cause: str) -> HoloQAError:
    number, content = line
    if not {"\0", "\ufffd"}.isdisjoint(content.decode(errors="replace")):
        cause = "not UTF-8 text; binary word2vec and fastText files must be exported as text"
    return HoloQAError(f"line {number}: {cause}")


def read_spacy_vectors(name: str) -> WordVectors:
    """Read the vectors of a pipeline, given by package name or folder, in its own word order."""
    nlp = load_pipeline(name)
    table = nlp.vocab.vectors
    rows = {nlp.vocab.strings[key]: row for key, row in table.key2row.items()}
    if not rows:
        raise HoloQAError(f"the spaCy pipeline {name} has no word vectors")
    # A word that only repeats its lower-case form's row is found through that form.
    rows = {
        word: row
        for word, row in rows.items()
        if word == word.lower() or rows.get(word.lower()) != row
    }
    return WordVectors.of(describe(nlp), list(rows), np.asarray(table.data)[list(rows.values())])

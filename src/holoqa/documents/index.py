"""Store passages in a tantivy index, on disk or in memory.

tantivy only marks a document as deleted, which leaves its text on disk and its words in the
counts. So nothing is deleted here. Passages lie in order in segments of some thousands, each built
alone, and an update builds again the segments that differ. Where a segment ends depends only on
the file that it ends in, so an updated index has the very segments that a new one would.
"""

import hashlib
import json
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, groupby, islice
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import tantivy

from holoqa.documents.bm25 import ANALYSER, ANALYSER_NAME
from holoqa.documents.conversion import decode_passage, encode_passage
from holoqa.documents.filters import Where, filter_terms, source_query, where_query
from holoqa.documents.search import FIELD, SCHEMA, Hit, count_matches, indexed_text, search
from holoqa.errors import HoloQAError
from holoqa.text.passages import Passage

_FEW = 40  # no more passages than this are all returned, whatever their words
_META = "meta.json"  # tantivy's list of segments
_SEGMENT_PASSAGES = 32_768  # on average. Fewer make an update quicker, and a search slower
_N_BUILDERS = 2  # more would wait for the interpreter's lock
_WRITER_BYTES = 4_000_000_000  # near tantivy's most, so that it makes one segment; not reserved

type _Segment = dict[str, Any]  # an entry in that list
type _Entry = bytes | int  # an encoded passage, or the position of one in the previous index


class Index:
    """Passages that can be searched. It never changes, and threads may share it."""

    def __init__(self, index: tantivy.Index, segments: Iterable[_Segment] = ()) -> None:
        index.config_reader("manual")  # which also loads what was committed
        self._searcher = index.searcher()
        self._segments = list(segments)
        if not self._segments and self._searcher.num_segments > 1:
            raise HoloQAError("too much text to index in memory")
        self._starts = [0, *accumulate(segment["max_doc"] for segment in self._segments)]

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Return the index in ``folder`` as it is now, or raise ``ValueError``."""
        return cls(tantivy.Index.open(str(folder)), _read_meta(folder)["segments"])

    @classmethod
    def in_memory(cls, passages: Iterable[Passage]) -> Self:
        """Index ``passages`` without writing anything to disk."""
        return cls(_build(map(encode_passage, passages)))

    def __len__(self) -> int:
        return self._searcher.num_docs

    @property
    def file_names(self) -> set[str]:
        """The names of its files, up to their first dot."""
        return {"meta", *(one["segment_id"].replace("-", "") for one in self._segments)}

    def search(self, question: str, limit: int, where: Where | None = None) -> list[Hit]:
        """Return the best passages for ``question``, or all that ``where`` selects if few."""
        among = where_query(where)
        return search(self._searcher, self._load, question, limit, among, _FEW)

    def search_source(self, question: str, limit: int, source: str) -> list[Hit]:
        """Return the best passages of one document that have a word of ``question``."""
        among = source_query(source)
        return search(self._searcher, self._load, question, limit, among)

    def passages(self, source: str) -> list[Passage]:
        """Return the passages of one file or record, in order."""
        return list(map(self._load, self._addresses(source_query(source))))

    def sources(self, where: Where | None = None) -> Iterator[str]:
        """Return the source of each document that ``where`` selects, in order."""
        addresses = self._addresses(where_query(where) or tantivy.Query.all_query())
        return (source for source, _ in groupby(self._load(one).source for one in addresses))

    def _addresses(self, query: tantivy.Query) -> list[tantivy.DocAddress]:
        hits = self._searcher.search(query, count_matches(self._searcher, query) + 1).hits
        return sorted((address for _, address in hits), key=attrgetter("segment_ord", "doc"))

    def _load(self, address: tantivy.DocAddress) -> Passage:
        return decode_passage(self._searcher.doc(address)["passage"][0])

    def _encoded(self, entry: _Entry) -> bytes:
        if isinstance(entry, bytes):
            return entry
        number = bisect_right(self._starts, entry) - 1
        address = tantivy.DocAddress(number, entry - self._starts[number])
        return self._searcher.doc(address)["passage"][0]

    def _segment_of(self, entries: list[_Entry]) -> _Segment | None:
        """Return the segment that holds exactly ``entries``, if there is one."""
        if isinstance(entries[0], int):
            number = bisect_right(self._starts, entries[0]) - 1
            if entries == [*range(*self._starts[number : number + 2])]:
                return self._segments[number]
        return None


class IndexWriter:
    """Makes the index that follows ``previous``, in its ``folder`` or else in memory."""

    def __init__(self, previous: Index, folder: Path | None) -> None:
        self._previous, self._folder = previous, folder
        self._builders = ThreadPoolExecutor(_N_BUILDERS)
        self._segments: list[Future[_Segment]] = []
        self._pending: list[_Entry] = []

    def add(self, path: str, passages: Iterable[_Entry]) -> int:
        """Add all of a file's passages and return their number, or if they raise an error, none.

        :param passages: Each is encoded, or is the position of one in the previous index.
        """
        n_segments, pending, n_pending = len(self._segments), self._pending, len(self._pending)
        digest = hashlib.blake2s(os.fsencode(path)).digest()
        room, count = int.from_bytes(digest) % _SEGMENT_PASSAGES + 1, 0
        remaining = iter(passages)
        try:
            while len(entries := list(islice(remaining, room))) == room:
                self._pending += entries
                self._end_segment()
                room, count = _SEGMENT_PASSAGES, count + room
        except Exception:
            del self._segments[n_segments:]
            self._pending = pending[:n_pending]
            raise
        self._pending += entries
        return count + len(entries)

    def commit(self) -> Index:
        """Return the new index. The files that only the previous one needs are left in place."""
        if self._folder is None:
            return Index(_build(map(self._previous._encoded, self._pending)))
        self._end_segment()
        segments = [future.result() for future in self._segments]
        if segments and segments == self._previous._segments:
            return self._previous  # so that other processes see no change
        with _scratch(self._folder) as scratch:
            tantivy.Index(SCHEMA, scratch)
            meta = Path(scratch, _META)
            meta.write_text(json.dumps(_read_meta(meta.parent) | {"segments": segments}))
            meta.replace(self._folder / _META)
        return Index.open(self._folder)

    def close(self) -> None:
        """Wait until nothing is being written."""
        self._builders.shutdown(cancel_futures=True)

    def _end_segment(self) -> None:
        if self._folder is None or not self._pending:
            return
        entries, self._pending = self._pending, []
        if len(self._segments) >= _N_BUILDERS:
            self._segments[-_N_BUILDERS].result()  # so that waiting passages do not fill memory
        self._segments.append(self._builders.submit(self._segment, entries, self._folder))

    def _segment(self, entries: list[_Entry], folder: Path) -> _Segment:
        if segment := self._previous._segment_of(entries):
            return segment
        with _scratch(folder) as scratch:
            _build(map(self._previous._encoded, entries), scratch)
            (segment,) = _read_meta(Path(scratch))["segments"]
            for path in Path(scratch).glob(f"{segment['segment_id'].replace('-', '')}.*"):
                path.rename(folder / path.name)
        return segment


def _build(passages: Iterable[bytes], folder: str | None = None) -> tantivy.Index:
    index = tantivy.Index(SCHEMA, folder)
    index.config_reader("manual")
    index.register_tokenizer(ANALYSER_NAME, ANALYSER)
    with index.writer(_WRITER_BYTES, num_threads=1) as writer:  # one thread keeps the order
        for encoded in passages:
            document, passage = tantivy.Document(), decode_passage(encoded)
            document.add_text(FIELD, indexed_text(passage))
            for name, term in filter_terms(passage):
                document.add_text(name, term)
            document.add_bytes("passage", encoded)
            writer.add_document(document)
    return index


def _scratch(folder: Path) -> TemporaryDirectory[str]:
    # A thread of tantivy's may put its lock file back while the folder is being removed.
    return TemporaryDirectory(dir=folder, ignore_cleanup_errors=True)


def _read_meta(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _META).read_bytes())

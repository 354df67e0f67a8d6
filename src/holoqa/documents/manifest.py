"""What an index holds, and the proof that it is whole."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from holoqa.documents.stamps import Stamp, stamp, unchanged
from holoqa.storage import replacing

VERSION = 2
"""Goes up with any change to extraction, passages, search terms or the layout of an index."""

FILE_NAME = "manifest"


@dataclass
class Manifest:
    """Written after the index, so that one left half updated no longer matches it.

    :param files: Each document's stamp when it was read; ``None`` to have it read again.
    :param reasons: Why some of them gave no passages.
    :param seals: The stamps of the index's own files.
    """

    files: dict[str, Stamp | None] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    seals: dict[str, Stamp | None] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """Return the manifest in ``folder``, unless it is missing, damaged or another version's."""
        try:
            header, _, body = (folder / FILE_NAME).read_bytes().partition(b"\n")
        except OSError:
            return None
        return cls(**json.loads(body)) if header == _header(folder, body) else None

    def write(self, folder: Path) -> None:
        """Vouch for the index in ``folder`` as it now is."""
        # Hidden files are tantivy's locks and housekeeping, which change without a commit.
        sealed = [path for path in folder.glob("[!.]*") if path.name != FILE_NAME]
        for path in sealed:
            path.chmod(0o600)
        self.seals = {str(path): stamp(path) for path in sealed}
        body = json.dumps(vars(self)).encode()
        with replacing(folder / FILE_NAME) as temporary:
            temporary.write_bytes(_header(folder, body) + b"\n" + body)

    def is_intact(self) -> bool:
        """Say whether the index is untouched since this manifest was written."""
        return bool(self.seals) and unchanged(self.seals.items())


def _header(folder: Path, body: bytes) -> bytes:
    # With the folder in the checksum, the original's seals do not vouch for a copy.
    return b"holoqa index %d %08x" % (VERSION, zlib.crc32(body, zlib.crc32(bytes(folder))))

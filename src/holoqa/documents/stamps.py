"""Tell that a file or folder has changed, without reading it."""

import os
import time
from collections.abc import Iterable

Stamp = int
_TICK_SECONDS, _COARSE_TICK_SECONDS = 0.02, 2.0  # of file clocks; FAT's counts in twos


def stamp_of(status: os.stat_result) -> Stamp:
    """Return a number that any later change alters, even one that restores size and mtime.

    Two changes within one tick of the file clock look alike, so this waits that tick out.
    """
    changed = status.st_ctime_ns
    tick = _TICK_SECONDS if changed % 1_000_000_000 else _COARSE_TICK_SECONDS
    age = time.time() - changed / 1e9
    if abs(age) < tick:
        time.sleep(tick - age)
    return hash((status.st_size, status.st_mtime_ns, changed, status.st_ino))


def stamp(path: str | os.PathLike[str]) -> Stamp | None:
    """Return the stamp of ``path``, or ``None`` if nothing is there."""
    try:
        return stamp_of(os.stat(path))  # noqa: PTH116  (making a Path costs more than the call)
    except OSError:
        return None


def unchanged(stamps: Iterable[tuple[str, Stamp | None]]) -> bool:
    """Say whether each path still has its stamp."""
    return all(stamp(path) == known for path, known in stamps)

"""``holoqa index``"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from holoqa.cli import options
from holoqa.cli.terminal import print_json, printable, warn
from holoqa.errors import HoloQAError

if TYPE_CHECKING:
    from holoqa.documents.snapshot import Skipped

_N_REASONS = 4
_DETAILS = re.compile(r"^line \d+[^:]*: |(?:; | \().*", re.DOTALL)  # what differs from file to file


@click.command()
@click.argument("paths", type=options.NAME_OR_PATH, nargs=-1, help="Files and folders.")
@options.exclude
@click.option("--clear", is_flag=True, help="Delete the paths' index, or with no path all indexes.")
@options.json
def index(paths: Sequence[str], exclude: Sequence[str], clear: bool, json: bool) -> None:
    """Index files and folders, and list what is read and skipped."""
    if clear and exclude:
        raise HoloQAError("--clear deletes indexes whatever they exclude, so leave out --exclude")
    if clear:
        _clear(paths, json)
    else:
        _update(paths, exclude, json)


def summarise_skipped(skipped: Sequence[Skipped]) -> None:
    """Print one line that counts ``skipped`` by reason, for the commands that do not list them."""
    if not skipped:
        return
    counts = Counter(_DETAILS.sub("", one.reason) for one in skipped).most_common()
    if others := counts[_N_REASONS:]:
        counts[_N_REASONS:] = [("other reasons", sum(count for _, count in others))]
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in counts)
    warn(f"Skipped {len(skipped):,}: {reasons}. `holoqa index` lists them.")


def _clear(paths: Sequence[str], json: bool) -> None:
    from holoqa.documents.cache import clear_indexes
    from holoqa.documents.retriever import absolute_path

    n_deleted = clear_indexes([absolute_path(path) for path in paths])
    if json:
        print_json({"deleted": n_deleted})
    else:
        print(f"Deleted {n_deleted:,} {'index' if n_deleted == 1 else 'indexes'}.")


def _update(paths: Sequence[str], exclude: Sequence[str], json: bool) -> None:
    from holoqa.documents.retriever import Retriever

    retriever = Retriever.open(paths, exclude)
    counts, skipped = retriever.counts, retriever.skipped
    if json:
        read = [{"path": path, "passages": count} for path, count in counts.items()]
        folder = retriever.folder and str(retriever.folder)
        print_json({"index": folder, "passages": len(retriever), "read": read, "skipped": skipped})
        return
    here = f"{Path.cwd()}{os.sep}"
    for path, count in counts.items():
        print(printable(f"Read {path.removeprefix(here)}: {count:,} passage(s)"))
    for one in skipped:
        print(printable(f"Skipped {str(one).removeprefix(here)}"))
    print(f"{len(retriever):,} passage(s) from {len(counts):,} file(s); {len(skipped):,} skipped.")

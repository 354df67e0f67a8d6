"""Moved to snapshot.py. Delete this once collection.py imports Skipped from there."""

from holoqa.documents.snapshot import Skipped as Skipped

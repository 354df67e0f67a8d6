"""Markdown."""

from holoqa.formats.plain import read

__all__ = ["read"]

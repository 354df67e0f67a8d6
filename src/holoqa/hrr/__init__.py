"""Holographic reduced representations (Plate, 1995), for NumPy arrays and torch tensors."""

from holoqa.hrr.algebra import bind, bundle, circulant, random_vectors, unbind, unitary
from holoqa.hrr.codebook import CORRECTED, PAPER, Codebook, Formula, SlotCodebook

__all__ = [
    "CORRECTED",
    "PAPER",
    "Codebook",
    "Formula",
    "SlotCodebook",
    "bind",
    "bundle",
    "circulant",
    "random_vectors",
    "unbind",
    "unitary",
]

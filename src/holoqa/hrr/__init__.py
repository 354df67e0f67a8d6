"""Holographic reduced representations (Plate, 1995), for NumPy arrays and torch tensors."""

from holoqa.hrr.algebra import bind, bundle, circulant, random_vectors, unbind, unitary
from holoqa.hrr.codebook import Codebook

__all__ = ["Codebook", "bind", "bundle", "circulant", "random_vectors", "unbind", "unitary"]

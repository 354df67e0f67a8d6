"""Binding by circular convolution, and its inverses.

Vectors lie along the last axis and leading axes broadcast. Results have the library, device and
floating-point type of their inputs, and gradients flow through torch tensors.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from holoqa.arrays import Floats
from holoqa.errors import HoloQAError

Array = Any
"""A NumPy array or a torch tensor."""


def bind(role: Array, filler: Array) -> Array:
    """Convolve circularly: ``out[j] = sum(role[k] * filler[(j - k) % dim] for k in range(dim))``.

    :param role: ``(..., dim)``
    :param filler: ``(..., dim)``
    :returns: ``(..., dim)``
    """
    return _in_frequency(lambda xp, a, b: a * b, role, filler)


def unbind(trace: Array, role: Array, *, exact: bool = False) -> Array:
    """Recover the filler that ``trace`` binds to ``role``.

    The default, circular correlation, is exact for a unitary role and robust to noise for any.
    ``exact`` divides by the role's spectrum, which amplifies whatever else the trace holds;
    frequencies that the role lacks come back as zero.

    :param trace: ``(..., dim)``
    :param role: ``(..., dim)``
    :returns: ``(..., dim)``
    """
    if exact:
        return _in_frequency(lambda xp, t, r: t / xp.where(r == 0, xp.inf, r), trace, role)
    return _in_frequency(lambda xp, t, r: t * xp.conj(r), trace, role)


def unitary(vector: Array) -> Array:
    """Flatten the spectrum of ``vector``, ``(..., dim)``, so that binding with it is a rotation."""

    def phases(xp: Any, spectrum: Array) -> Array:
        spectrum = xp.where(spectrum == 0, 1, spectrum)
        return spectrum / xp.abs(spectrum)

    return _in_frequency(phases, vector)


def bundle(*vectors: Array) -> Array:
    """Superpose ``vectors``, each ``(..., dim)``, by adding them."""
    _common_dim(vectors)
    return sum(vectors[1:], vectors[0])


def circulant(role: Array) -> Array:
    """Return the ``(dim, dim)`` matrix for which ``filler @ matrix == bind(role, filler)``."""
    xp = array_namespace(role)
    dim = role.shape[-1]
    # Rows one short of two periods each begin a step earlier in the role than the row above.
    return xp.reshape(xp.tile(role, (2 * dim - 1,)), (dim, 2 * dim - 1))[:, :dim]


def directions(vectors: Array) -> Array:
    """Scale ``(..., dim)`` vectors to norm 1; zeros stay zeros."""
    xp = array_namespace(vectors)
    norms = xp.linalg.vector_norm(vectors, axis=-1, keepdims=True)
    return vectors / xp.where(norms == 0, 1, norms)


def random_vectors(n_vectors: int, dim: int, generator: np.random.Generator) -> Floats:
    """Draw ``(n_vectors, dim)`` elements from N(0, 1 / dim), which gives norms near 1."""
    return generator.normal(0, dim**-0.5, (n_vectors, dim)).astype(np.float32)


def _common_dim(vectors: tuple[Array, ...]) -> int:
    dims = {vector.shape[-1] if vector.ndim else 0 for vector in vectors}
    if len(dims) != 1 or 0 in dims:
        raise HoloQAError(f"expected vectors of one dimension, got dimensions {sorted(dims)}")
    return dims.pop()


def _in_frequency(operation: Callable[..., Array], *vectors: Array) -> Array:
    dim = _common_dim(vectors)
    xp = array_namespace(*vectors)
    given = xp.result_type(*vectors)
    working = xp.result_type(given, xp.float32)  # FFTs refuse half precision
    spectra = (xp.fft.rfft(xp.astype(vector, working)) for vector in vectors)
    result = xp.fft.irfft(operation(xp, *spectra), n=dim)
    return xp.astype(result, given) if xp.isdtype(given, "real floating") else result

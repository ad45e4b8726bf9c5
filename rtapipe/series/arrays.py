"""The little that differs between NumPy and torch. Time is always the last axis."""

import sys
from typing import Any

import numpy as np

from rtapipe.intervals import Span

Array = Any
"""A NumPy array or a torch tensor."""


def namespace(array: Array) -> Any:
    """The module whose functions take this array."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def to_numpy(array: Array) -> Array:
    return array.numpy(force=True) if hasattr(array, "numpy") else np.asarray(array)


def zeros(like: Array, length: int) -> Array:
    """Zeros with an array's channels, dtype and device."""
    shape = (*like.shape[:-1], length)
    return namespace(like).zeros(shape, dtype=like.dtype, device=like.device)


def runs(mask: Array, offset: int = 0) -> list[Span]:
    """The stretches in which a one-dimensional mask is true.

    >>> runs(np.array([True, True, False, True]), 10)
    [(10, 12), (13, 14)]
    """
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = to_numpy(mask)
    edges = ((padded[1:] != padded[:-1]).nonzero()[0] + offset).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def mask_of(spans: Any, start: int, stop: int) -> Array:
    """The inverse of `runs`, for spans that lie between `start` and `stop`."""
    edges = np.array([start, *(edge for span in spans for edge in span), stop])
    return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))

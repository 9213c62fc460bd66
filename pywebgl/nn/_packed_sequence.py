"""Sequences of different lengths, stored without padding."""

from typing import Any, NamedTuple

import numpy as np

import pywebgl as pw

from .._arrays import Array
from .._arrays.convert import as_array, from_host
from .._arrays.indexing import gather_block


class PackedSequence(NamedTuple):
    """The sequences' first steps, then their second steps and so on, the longest sequence first.

    All but `data` are NumPy arrays, because they decide shapes.
    """

    data: Any
    batch_sizes: Any
    sorted_indices: Any = None
    unsorted_indices: Any = None


def layout(packed: PackedSequence) -> np.ndarray:
    """The row of `data` for each step of each sequence, in their given order, or -1 after its end."""
    sizes = np.asarray(packed.batch_sizes)[:, None]
    ranks = np.arange(sizes[0, 0]) if packed.unsorted_indices is None else np.asarray(packed.unsorted_indices)
    return np.where(ranks < sizes, sizes.cumsum(0) - sizes + ranks, -1).astype(np.int32)


def padded_steps(packed: PackedSequence) -> tuple[Array, Array]:
    """The steps as (T, N, ...), and which of them belong to a sequence."""
    data = as_array("PackedSequence", packed.data)
    rows = from_host("PackedSequence", layout(packed), None, data)
    return gather_block(data, 0, 1, pw.maximum(rows, 0)), rows >= 0


def repacked(x: Array, like: PackedSequence) -> Array:
    """The inverse of `padded_steps`."""
    rows = layout(like).ravel()
    places = rows.argsort()[np.count_nonzero(rows < 0) :].astype(np.int32)
    return gather_block(x, 0, 2, from_host("PackedSequence", places, None, x))

"""Batches of sequences that differ in length."""

from collections.abc import Sequence

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from .._packed_sequence import PackedSequence, layout, padded_steps, repacked
from ..functional._arguments import require_choice

__all__ = [
    "PackedSequence",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]


def pack_padded_sequence(
    input: ArrayLike, lengths: ArrayLike, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Pack (T, N, ...). With `enforce_sorted`, the lengths must not rise."""
    op = "pack_padded_sequence"
    x, counts = as_array(op, input), np.asarray(lengths).astype(np.int64)
    x = pw.swapaxes(x, 0, 1) if batch_first and x.ndim > 1 else x
    if x.ndim < 2 or counts.shape != x.shape[1:2] or not counts.size:
        raise ValueError(f"{op}: the lengths {counts.shape} are not one for each sequence of the input")
    if counts.min() < 1 or counts.max() > len(x):
        raise ValueError(f"{op}: each length must be from 1 to {len(x)}, not {counts.tolist()}")
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise ValueError(f"{op}: the lengths must not rise; pass enforce_sorted=False to have them sorted")
    sizes = (counts > np.arange(counts.max())[:, None]).sum(1, dtype=np.int64)
    order = np.argsort(-counts, kind="stable").astype(np.int64)
    orders = () if enforce_sorted else (order, order.argsort().astype(np.int64))
    packed = PackedSequence(None, sizes, *orders)
    return packed._replace(data=repacked(x, packed))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Array, np.ndarray]:
    """The inverse of `pack_padded_sequence`: the padded batch, and the lengths."""
    x, present = padded_steps(sequence)
    present = core.reshape(present, (*present.shape, *[1] * (x.ndim - 2)))
    x = pw.where(present, x, core.filled(padding_value, x, ()))
    if total_length is not None:
        if total_length < len(x):
            raise ValueError(
                f"pad_packed_sequence: total_length {total_length} is below the longest, {len(x)}"
            )
        x = pw.concat([x, core.filled(padding_value, x, (total_length - len(x), *x.shape[1:]))])
    return pw.swapaxes(x, 0, 1) if batch_first else x, (layout(sequence) >= 0).sum(0, dtype=np.int64)


def pad_sequence(
    sequences: Sequence[ArrayLike],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Array:
    """Stack sequences (L, ...) as (T, N, ...), where T is the longest L."""
    require_choice("pad_sequence", "padding_side", padding_side, ("left", "right"))
    arrays = [as_array("pad_sequence", x) for x in sequences]
    longest, padded = max(map(len, arrays), default=0), []
    for x in arrays:
        parts = [x, core.filled(padding_value, x, (longest - len(x), *x.shape[1:]))]
        padded.append(pw.concat(parts if padding_side == "right" else parts[::-1]))
    return pw.stack(padded, axis=0 if batch_first else 1)


def unpad_sequence(padded_sequences: ArrayLike, lengths: ArrayLike, batch_first: bool = False) -> list[Array]:
    """The inverse of `pad_sequence`."""
    x = as_array("unpad_sequence", padded_sequences)
    x = x if batch_first else pw.swapaxes(x, 0, 1)
    return [x[at, :length] for at, length in enumerate(np.asarray(lengths).tolist())]


def pack_sequence(sequences: Sequence[ArrayLike], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of sequences (L, ...)."""
    lengths = [np.shape(x)[0] for x in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Array]:
    """The inverse of `pack_sequence`."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))

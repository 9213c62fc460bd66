"""Look-up tables whose rows are combined."""

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.indexing import scatter_rows
from ._arguments import checked_indices, require_choice, with_shape
from ._linear import embedding, padding_row

__all__ = ["embedding_bag"]

MODES = ("sum", "mean", "max")
_OP = "embedding_bag"


def embedding_bag(
    input: ArrayLike,
    weight: ArrayLike,
    offsets: ArrayLike = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: ArrayLike = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Array:
    """The "sum", "mean" or "max" of each bag's embeddings. An empty bag gives zeros.

    A bag is a row of `input`, or else the part of a flat `input` that starts at one of the `offsets`.
    """
    require_choice(_OP, "mode", mode, MODES)
    rows = embedding(input, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq)
    indices = as_array(_OP, input, rows)
    if indices.ndim != (2 if offsets is None else 1):
        raise ValueError(f"{_OP}: the input {indices.shape} must be a matrix, or a vector with offsets")
    if per_sample_weights is not None:
        if mode != "sum":
            raise ValueError(f"{_OP}: per_sample_weights needs the mode 'sum', not {mode!r}")
        rows = (
            rows * with_shape(_OP, "per_sample_weights", per_sample_weights, indices.shape, rows)[..., None]
        )
    counted = core.filled(1, rows, (*indices.shape, 1))
    if padding_idx is not None:
        counted = counted * (indices[..., None] != padding_row(_OP, padding_idx, len(as_array(_OP, weight))))
    kind, nothing = ("max", -pw.inf) if mode == "max" else ("sum", 0.0)
    rows = pw.where(counted > 0, rows, nothing)
    if offsets is None:
        counts = pw.sum(counted, axis=1)
        bags = pw.max(rows, axis=1) if mode == "max" and rows.shape[1] else pw.sum(rows, axis=1)
    else:
        starts = checked_indices(_OP, "offsets", offsets, len(rows) + 1, rows)
        if starts.ndim != 1 or starts.size < include_last_offset:
            raise ValueError(
                f"{_OP}: the offsets must be a vector with an entry for each bag, not {starts.shape}"
            )
        disordered = pw.any(starts[:1] != 0) | pw.any(starts[1:] < starts[:-1])
        starts = core.checked(starts, disordered, f"{_OP}: the offsets must rise from 0", ValueError)
        size, bag = (
            starts.size - include_last_offset,
            pw.searchsorted(starts, core.coordinate(indices, 0), side="right") - 1,
        )
        counts = scatter_rows("sum", core.filled(0, rows, (size, 1)), 0, 1, bag, counted)
        bags = scatter_rows(kind, core.filled(nothing, rows, (size, rows.shape[1])), 0, 1, bag, rows)
    return pw.where(counts > 0, bags / pw.maximum(counts, 1) if mode == "mean" else bags, 0)

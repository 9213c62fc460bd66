"""Dense layers and look-up tables."""

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.indexing import gather_block, scatter_rows
from ..._arrays.placement import assign
from ..._ir.dtypes import INT64
from .._packed import PackedWeight
from ._arguments import checked_indices, with_shape
from ._decoding import narrow_floats
from ._statistics import any_norm

__all__ = ["embedding", "linear", "one_hot"]


def linear(input: ArrayLike, weight: ArrayLike, bias: ArrayLike = None) -> Array:
    """`input @ weight.T + bias`. The weight may be a `PackedWeight`."""
    matrix: Array | PackedWeight
    if isinstance(weight, PackedWeight):
        x, matrix = narrow_floats("linear", input, weight._parts[0]), weight
    else:
        x = as_array("linear", input, weight if isinstance(weight, Array) else None)
        matrix = as_array("linear", weight, x)
    if len(matrix.shape) != 2 or x.shape[-1:] != matrix.shape[1:]:
        raise ValueError(f"linear: the input {x.shape} does not match the weight {matrix.shape}")
    y = matrix._product(x) if isinstance(matrix, PackedWeight) else x @ core.transpose(matrix, (1, 0))
    return y if bias is None else y + with_shape("linear", "the bias", bias, matrix.shape[:1], x)


def padding_row(op: str, padding_idx: int, rows: int) -> int:
    if not -rows <= padding_idx < rows:
        raise ValueError(f"{op}: padding_idx {padding_idx} is not one of the {rows} rows")
    return padding_idx % rows


def _uses(indices: Array, table: Array) -> Array:
    """How often each row is named, as a column."""
    ones = core.filled(1, table, (*indices.shape, 1))
    return scatter_rows("sum", core.filled(0, table, (len(table), 1)), 0, 1, indices, ones)


def shorten_rows(input: ArrayLike, table: Array, max_norm: float, norm_type: float) -> None:
    """Scale the rows that `input` names down to `max_norm`, in place. Gradients do not see it."""
    indices = checked_indices("embedding", "the input", input, len(table), table)
    norms = any_norm(table, norm_type, (1,))
    shortened = pw.where(
        (_uses(indices, table) > 0) & (norms > max_norm), table * max_norm / (norms + 1e-7), table
    )
    assign(table, core.with_gradient(core.cast(shortened, table.dtype), (table,), lambda grad, *_: (grad,)))


def embedding(
    input: ArrayLike,
    weight: ArrayLike,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Array:
    """The rows of `weight` that `input` names. The row `padding_idx` gets no gradient.

    Those above `max_norm` are first scaled down in `weight` itself. `sparse` has no effect.
    The weight may be a `PackedWeight`, whose rows come out as float32.
    """
    if isinstance(weight, PackedWeight):
        if max_norm is not None:
            raise ValueError("embedding: max_norm cannot change a packed weight")
        if padding_idx is not None:
            padding_row("embedding", padding_idx, weight.shape[0])
        return weight._rows(
            checked_indices("embedding", "the input", input, weight.shape[0], weight._parts[0])
        )
    table = as_array("embedding", weight)
    if table.ndim != 2:
        raise ValueError(f"embedding: the weight must be a matrix, not {table.shape}")
    indices = checked_indices("embedding", "the input", input, table.shape[0], table)
    if max_norm is not None:
        shorten_rows(input, table, max_norm, norm_type)
    rows = gather_block(table, 0, 1, indices)
    if scale_grad_by_freq:
        uses = gather_block(_uses(indices, table), 0, 1, indices)
        rows = core.with_gradient(rows, (rows, uses), lambda grad, _, rows, uses: (grad / uses, None))
    if padding_idx is None:
        return rows
    is_padding = indices[..., None] == padding_row("embedding", padding_idx, table.shape[0])
    return pw.where(is_padding, pw.stop_gradient(rows), rows)


def one_hot(tensor: ArrayLike, num_classes: int = -1) -> Array:
    """int64 rows with a 1 at each index. Leaving out `num_classes` reads the largest index back."""
    if num_classes == -1:
        num_classes = int(pw.max(tensor)) + 1
    indices = checked_indices("one_hot", "the input", tensor, num_classes, None)
    return core.cast(indices[..., None] == core.iota((num_classes,), 0, indices), INT64)

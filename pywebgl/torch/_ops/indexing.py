"""Reading and writing elements by index or by mask."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import as_index, gather_block, scatter_rows, update_at
from ..._arrays.operands import require
from ..._arrays.placement import assign
from ..._arrays.shapes import with_size
from ..._arrays.views import along
from ..._ir.dtypes import INT32, INT64, UINT32
from .._core import indexing
from . import views
from .arguments import Operand, as_dim, as_mask, like, same_type
from .arithmetic import scaled
from .defining import define, offered

_REDUCTIONS = {"sum": "sum", "mean": "sum", "prod": "prod", "amax": "max", "amin": "min"}


def _index(op: str, index: Array, extent: int) -> Array:
    """As int32. One outside the axis raises at the next read; as in PyTorch, so does a negative one."""
    if index.dtype not in (INT32, INT64) and index.size:
        raise RuntimeError(f"{op}: indices must be int64 or int32, not {index.dtype}")
    message, index = f"{op}: an index is out of range for a dimension of size {extent}", core.as_int32(index)
    if index.size and not extent:
        raise IndexError(message)
    return core.checked(index, pw.any(core.cast(index, UINT32) >= extent), message)


def _positions(op: str, x: Array, dim: int, index: Array) -> Array:
    """Flat positions in `x`: `index` along `dim`, and each element's own coordinates along the others."""
    axis, shape, lines = as_dim(op, dim, x), x.shape or (1,), pw.atleast_1d(index)
    if not index.size:
        return core.constant(0, index.shape, INT32, x)
    if lines.ndim != len(shape) or any(size > shape[at] for at, size in enumerate(lines.shape) if at != axis):
        raise RuntimeError(
            f"{op}: indices of shape {index.shape} do not fit {x.shape} apart from dimension {dim}"
        )
    flat = _index(op, lines, shape[axis])
    if (inner := math.prod(shape[axis + 1 :])) > 1:
        flat = flat * inner
    for at, size in enumerate(lines.shape):
        if at != axis and size > 1:
            flat = flat + core.coordinate(lines, at) * math.prod(shape[at + 1 :])
    return core.reshape(flat, index.shape)


@offered()
def gather(input: Array, dim: int, index: Array, *, sparse_grad: bool = False) -> Array:
    return core.gather(input, _positions("gather", input, dim, index))


def _combined(
    op: str, reduce: str, include_self: bool, x: Array, updates: Array, write: Callable[..., Array]
) -> Array:
    """`write(kind, base, updates)` scatters."""
    if reduce not in _REDUCTIONS:
        raise RuntimeError(f"{op}: reduce is one of {', '.join(_REDUCTIONS)}; not {reduce!r}")
    kind = _REDUCTIONS[reduce]
    if not include_self:  # an extreme starts from one of its own terms
        start = core.filled(kind == "prod", updates) if kind in ("sum", "prod") else core.detached(updates)
        if kind in ("max", "min") and x.dtype.kind == "f":  # with which it must not share a gradient
            start = core.filled(math.inf if kind == "min" else -math.inf, updates)
        x = write("set", x, start)
    result = write(kind, x, updates)
    if reduce != "mean":
        return result
    counts = pw.maximum(write("sum", core.filled(include_self, x), core.filled(1, updates)).real, 1)
    return result / counts if x.dtype.kind in "fc" else result // counts


def _scattering(
    op: str, x: Array, dim: int, index: Array, source: Operand
) -> tuple[Array, Callable[..., Array]]:
    flat = _positions(op, x, dim, index)
    if not isinstance(source, Array) or not index.size:
        updates = core.broadcast(like(op, 0 if isinstance(source, Array) else source, x), index.shape)
    else:
        wanted, source = index.shape or (1,), pw.atleast_1d(same_type(op, x, source))
        if source.ndim != len(wanted) or any(a < b for a, b in zip(source.shape, wanted, strict=True)):
            raise RuntimeError(
                f"{op}: indices of shape {index.shape} do not fit a source of shape {source.shape}"
            )
        updates = core.reshape(source[tuple(map(slice, wanted))], index.shape)
    return updates, lambda kind, base, values: scatter_rows(kind, base, 0, x.ndim, flat, values)


@offered(inplace=True)
def scatter(
    input: Array, dim: int, index: Array, src: Any = None, *, value: Any = None, reduce: str | None = None
) -> Array:
    kinds = {None: "set", "add": "sum", "multiply": "prod"}
    if reduce not in kinds:
        raise RuntimeError(f"scatter: reduce is 'add' or 'multiply', not {reduce!r}")
    updates, write = _scattering("scatter", input, dim, index, value if src is None else src)
    return write(kinds[reduce], input, updates)


@offered(inplace=True)
def scatter_add(input: Array, dim: int, index: Array, src: Array) -> Array:
    updates, write = _scattering("scatter_add", input, dim, index, src)
    return write("sum", input, updates)


@offered(inplace=True)
def scatter_reduce(
    input: Array, dim: int, index: Array, src: Array, reduce: str, *, include_self: bool = True
) -> Array:
    return _combined(
        "scatter_reduce", reduce, include_self, input, *_scattering("scatter_reduce", input, dim, index, src)
    )


def _slices(
    op: str, x: Array, dim: int, index: Array, wrap: bool = False
) -> tuple[int, Array, tuple[int, ...]]:
    """The axis, the vector of indices along it, and the shape of the slices that they name."""
    axis, shape = as_dim(op, dim, x), x.shape or (1,)
    if index.ndim > 1:
        raise IndexError(f"{op}: the index must be a vector, not of shape {index.shape}")
    rows = core.reshape(index, (index.size,))
    rows = as_index(op, rows, shape[axis], x) if wrap else _index(op, rows, shape[axis])
    return axis, rows, with_size(shape, axis, index.size)


@offered()
def index_select(input: Array, dim: int, index: Array) -> Array:
    axis, rows, _ = _slices("index_select", input, dim, index)
    result = gather_block(pw.atleast_1d(input), axis, axis + 1, rows)
    return result if input.ndim else pw.reshape(result, ())


def _indexing(op: str, x: Array, dim: int, index: Array, source: Any) -> tuple[Array, Callable[..., Array]]:
    axis, rows, shape = _slices(op, x, dim, index, wrap=op == "index_fill")
    if op == "index_fill":
        source = core.broadcast(like(op, source, x), shape)
    elif (same_type(op, x, source).shape or (1,)) != shape:
        raise RuntimeError(f"{op}: the source must have the shape {shape}, not {source.shape}")

    def write(kind: str, base: Array, values: Array) -> Array:
        return core.reshape(scatter_rows(kind, pw.atleast_1d(base), axis, axis + 1, rows, values), x.shape)

    return core.reshape(source, shape), write


@offered(inplace=True)
def index_add(input: Array, dim: int, index: Array, source: Array, *, alpha: Operand = 1) -> Array:
    updates, write = _indexing("index_add", input, dim, index, source)
    return write("sum", input, scaled("index_add", updates, alpha))


@offered(inplace=True)
def index_copy(input: Array, dim: int, index: Array, source: Array) -> Array:
    updates, write = _indexing("index_copy", input, dim, index, source)
    return write("set", input, updates)


@offered(inplace=True)
def index_fill(input: Array, dim: int, index: Array, value: Operand) -> Array:
    updates, write = _indexing("index_fill", input, dim, index, value)
    return write("set", input, updates)


@offered(inplace=True)
def index_reduce(
    input: Array, dim: int, index: Array, source: Array, reduce: str, *, include_self: bool = True
) -> Array:
    return _combined(
        "index_reduce", reduce, include_self, input, *_indexing("index_reduce", input, dim, index, source)
    )


@offered(inplace=True)
def index_put(input: Array, indices: Sequence[Array], values: Array, accumulate: bool = False) -> Array:
    key, values = tuple(indices), same_type("index_put", input, values)
    if not accumulate:
        return indexing.put(input, key, values)
    result = input.copy()._mutable()
    update_at("index_put", "sum", result, key, values)
    return result


@offered()
def take(input: Array, index: Array) -> Array:
    return pw.take(input, index)


@offered(inplace=True)
def put(input: Array, index: Array, source: Array, accumulate: bool = False) -> Array:
    if index.size != source.size:
        raise IndexError(f"put: {index.size} indices do not suit a source of {source.size} elements")
    return core.reshape(
        index_put(input.flatten(), [index.flatten()], source.flatten(), accumulate), input.shape
    )


@offered()
def take_along_dim(input: Array, indices: Array, dim: int | None = None) -> Array:
    return pw.take_along_axis(input, indices.flatten() if dim is None else indices, dim)


@offered()
def masked_select(input: Array, mask: Array) -> Array:
    x, chosen = pw.broadcast_arrays(input, as_mask("masked_select", mask))
    return x.flatten()[chosen.flatten()]


@offered(inplace=True)
def masked_scatter(input: Array, mask: Array, source: Array) -> Array:
    x, chosen = pw.broadcast_arrays(input, as_mask("masked_scatter", mask))
    counts = core.reshape(pw.cumsum(chosen, dtype=INT32), x.shape)
    if same_type("masked_scatter", x, source).size:
        x = pw.where(chosen, core.gather(source, counts - 1), x)
    message = "masked_scatter: the source has fewer elements than the mask selects"
    return require(x.copy(), counts <= source.size, message, RuntimeError)


@offered()
def nonzero(input: Array, *, as_tuple: bool = False) -> Any:
    return pw.nonzero(pw.atleast_1d(input)) if as_tuple else pw.argwhere(input)


define("argwhere", lambda input: pw.argwhere(input))


@offered()
def nonzero_static(input: Array, *, size: int, fill_value: int = -1) -> Array:
    if not input.size or not input.ndim:
        return core.constant(fill_value, (size, input.ndim), INT64, input)
    flat = pw.searchsorted(pw.cumsum(input != 0, dtype=INT32), core.iota((size,), 0, input), "right")
    return pw.where(flat[:, None] < input.size, pw.stack(unravel_index(flat, input.shape), 1), fill_value)


@offered(method=False)
def unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    sizes = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    if indices.dtype.kind not in "iu" or min(sizes, default=0) < 0:
        raise ValueError(f"unravel_index: needs integers and a shape, not {indices.dtype} and {shape}")
    return tuple(
        [core.cast(indices, INT64) // math.prod(sizes[at + 1 :]) % size for at, size in enumerate(sizes)]
    )


def _with_part(op: str, x: Array, source: Array, part_of: Callable[[Array], Array]) -> Array:
    result = x.copy()._mutable()
    part = part_of(result)
    if part.shape != source.shape:
        raise RuntimeError(f"{op}: the source must have the shape {part.shape}, not {source.shape}")
    if part.size:
        assign(part, core.cast(source, x.dtype))
    return result


@offered()
def select_scatter(input: Array, src: Array, dim: int, index: int) -> Array:
    return _with_part("select_scatter", input, src, lambda x: views.select(x, dim, index))


@offered()
def slice_scatter(
    input: Array, src: Array, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Array:
    axis = as_dim("slice_scatter", dim, input)
    return _with_part("slice_scatter", input, src, lambda x: along(x, axis, slice(start, end, step)))


@offered()
def diagonal_scatter(input: Array, src: Array, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Array:
    return _with_part("diagonal_scatter", input, src, lambda x: views.diagonal(x, offset, dim1, dim2))


@offered(function=False, method=False, inplace=True)
def fill_diagonal(input: Array, fill_value: Operand, wrap: bool = False) -> Array:
    result = input.copy()
    pw.fill_diagonal(result, like("fill_diagonal_", fill_value, input), wrap)
    return result

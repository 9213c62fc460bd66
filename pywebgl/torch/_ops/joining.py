"""Joining, repeating, reversing, and building matrices from parts."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_ints
from .._core.operator import composite
from .._core.tensor import FUNCTIONS
from .arguments import as_dim, as_dims, in_one_type, sizes
from .defining import define, offered
from .views import diagonal, meshgrid


@offered("concat concatenate", method=False)
def cat(tensors: Sequence[Array], dim: int = 0) -> Array:
    parts = in_one_type("cat", tensors)
    if not all(x.ndim for x in parts):
        raise RuntimeError("cat: a tensor without dimensions cannot be concatenated; use stack")
    # As in PyTorch, an empty vector goes with any shape.
    kept = [x for x in parts if x.shape != (0,)]
    return pw.concat(kept, dim) if kept else parts[0]


@offered(method=False)
def stack(tensors: Sequence[Array], dim: int = 0) -> Array:
    return pw.stack(in_one_type("stack", tensors), dim)


def _stacking(op: str) -> Callable[..., Array]:
    return lambda tensors: getattr(pw, op)(in_one_type(op, tensors))


for _names in ("hstack", "vstack row_stack", "dstack", "column_stack"):
    define(_names, _stacking(_names.split()[0]), method=False)


@offered()
def tile(input: Array, *counts: Any, dims: Any = None) -> Array:
    return pw.tile(input, sizes(counts, dims))


@offered(function=False)
def repeat(input: Array, *counts: Any, repeats: Any = None) -> Array:
    times = sizes(counts, repeats)
    if len(times) < input.ndim:
        raise RuntimeError(f"repeat: {len(times)} counts are too few for a tensor of {input.ndim} dimensions")
    return tile(input, times)


@offered()
def repeat_interleave(
    input: Array, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Array:
    if repeats is None:
        input, repeats = pw.arange(input.size, dtype=input.dtype, device=input.device), input
    result = pw.repeat(input, repeats, dim)
    if output_size not in (None, result.shape[dim or 0]):
        raise RuntimeError(
            f"repeat_interleave: the result has the size {result.shape[dim or 0]}, not {output_size}"
        )
    return result


@offered()
def flip(input: Array, *axes: Any, dims: Any = None) -> Array:
    return core.flip(input, as_dims("flip", sizes(axes, dims), input) or ())


define("fliplr", lambda input: pw.fliplr(input))
define("flipud", lambda input: pw.flipud(input))
define("rot90", lambda input, k=1, dims=(0, 1): pw.rot90(input, k, dims))


@offered()
def roll(input: Array, shifts: Any, dims: Any = ()) -> Array:
    axes = () if dims is None else as_ints(dims)
    if len(as_ints(shifts)) != (len(axes) or 1):
        raise RuntimeError(f"roll: the shifts {shifts} and the dimensions {dims} do not align")
    return pw.roll(input, shifts, axes or None) if input.size else input


def _triangle(op: str) -> Callable[..., Array]:
    def triangle(input: Array, diagonal: int = 0) -> Array:
        if input.ndim < 2:
            raise RuntimeError(f"{op}: the tensor must have at least 2 dimensions")
        return getattr(pw, op)(input, diagonal)

    return triangle


define("tril", _triangle("tril"), inplace=True)
define("triu", _triangle("triu"), inplace=True)
define("diag", lambda input, diagonal=0: pw.diag(input, diagonal))
define("diagflat", lambda input, offset=0: pw.diag(pw.ravel(input), offset))


@offered()
def diag_embed(input: Array, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Array:
    size = input.shape[-1] + abs(offset)
    line = pw.pad(input, [(0, 0)] * (input.ndim - 1) + [(0, abs(offset))])
    rows, columns = (core.iota((size, size), axis, input) for axis in (0, 1))
    spread = line[..., :, None] if offset >= 0 else line[..., None, :]
    square = pw.where(columns - rows == offset, spread, core.filled(0, input, ()))
    return pw.moveaxis(square, (-2, -1), (dim1, dim2))


@offered()
def trace(input: Array) -> Array:
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, not the shape {input.shape}")
    return diagonal(input).sum()


@offered(method=False)
def block_diag(*tensors: Array) -> Array:
    blocks = [pw.atleast_2d(x) for x in in_one_type("block_diag", tensors)]
    if any(x.ndim > 2 for x in blocks):
        raise RuntimeError("block_diag: each tensor must have at most 2 dimensions")
    edges = np.cumsum([0, *[x.shape[1] for x in blocks]]).tolist()
    return pw.concat(
        [pw.pad(x, [(0, 0), (edges[at], edges[-1] - edges[at + 1])]) for at, x in enumerate(blocks)]
    )


@composite(method=False)
def cartesian_prod(*tensors: Any) -> Any:
    if any(x.ndim != 1 for x in tensors):
        raise RuntimeError("cartesian_prod: expects vectors")
    return tensors[0] if len(tensors) == 1 else FUNCTIONS["stack"](meshgrid(tensors), -1).flatten(0, -2)


@offered(method=False)
def combinations(input: Array, r: int = 2, with_replacement: bool = False) -> Array:
    if input.ndim != 1:
        raise RuntimeError(f"combinations: expects a vector, not the shape {input.shape}")
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return input[np.array(list(choose(range(input.size), r)), np.int32).reshape(-1, r)] if r else input[:0]


@offered(method=False)
def constant_pad_nd(input: Array, pad: Sequence[int], value: float = 0) -> Array:
    from ...nn.functional import pad as padded

    return padded(input, pad, value=value)


@offered(method=False)
def vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:
    if x.ndim != 1:
        raise RuntimeError(f"vander: expects a vector, not the shape {x.shape}")
    return core.flip(powers(x, N), [] if increasing else [1])


def powers(x: Array, N: int | None = None) -> Array:
    """The powers of each element from 0 up, along a new last axis."""
    count = x.shape[as_dim("vander", -1, x)] if N is None else N
    factors = pw.broadcast_to(x[..., None], (*x.shape, max(count - 1, 0)))
    return pw.cumulative_prod(factors, axis=-1, include_initial=True)[..., :count]

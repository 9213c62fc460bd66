"""Results that share their elements with the input: reshapes, transposes, slices and splits."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.shapes import as_ints, with_size
from ..._arrays.views import _is_contiguous, _reshaping, _view, along
from ..._arrays.views import _reshaped_view as viewed
from ..._ir import Shape
from ..._ir import primitives as ir
from .._core.operator import composite
from .._core.size import Size
from .._core.tensor import Tensor
from .arguments import Dims, as_dim, as_dims, sizes
from .defining import define, member, offered


@functools.lru_cache(1024)
def _has_strides(root: Shape, steps: tuple[Any, ...]) -> bool:
    """Whether strides can describe these movements of a block, as they must for PyTorch to give a view."""
    strides = [math.prod(root[at + 1 :]) for at in range(len(root))]
    model = np.lib.stride_tricks.as_strided(np.empty(1, np.int8), root, strides)  # never read
    for step in steps:
        match step:
            case ir.Transpose(order):
                model = model.transpose(order)
            case ir.Broadcast(shape):
                model = np.broadcast_to(model, shape)
            case ir.Slice(_, every, shape):
                model = np.lib.stride_tricks.as_strided(model, shape, np.multiply(model.strides, every))
            case ir.Reshape(shape):
                try:
                    model = model.reshape(shape, copy=False)
                except ValueError:
                    return False
    return True


def reshaped(x: Array, shape: Shape) -> Array:
    """A view where PyTorch's `reshape` gives one, and else a copy."""
    result = pw.reshape(x, shape)
    if result._root is not None or x._root is None:
        return result
    steps = (*[step.op for step in x._steps()], ir.Reshape(result.shape))
    return viewed(x, result.shape) if _has_strides(x._root.shape, steps) else result  # type: ignore[attr-defined]


@offered(view=True)
def reshape(input: Array, *size: Any, shape: Any = None) -> Array:
    return reshaped(input, sizes(size, shape))


@offered(function=False, view=True)
def view(input: Array, *shape: Any, size: Any = None, dtype: Any = None) -> Array:
    """Any shape can be a view here, whatever the strides would be."""
    if dtype is not None or (shape and isinstance(shape[0], np.dtype)):
        wanted = shape[0] if dtype is None else dtype
        return viewed(input, input.shape) if wanted == input.dtype else input.view(wanted)
    return _view(_reshaping(input.shape, sizes(shape, size))[0], input)


define("view_as", lambda input, other: view(input, other.shape), function=False, view=True)
define("reshape_as", lambda input, other: reshaped(input, other.shape), function=False, view=True)
define("ravel", lambda input: pw.ravel(input), view=True)


@offered(view=True)
def flatten(input: Array, start_dim: int = 0, end_dim: int = -1) -> Array:
    first, last, shape = as_dim("flatten", start_dim, input), as_dim("flatten", end_dim, input), input.shape
    if first > last:
        raise RuntimeError(f"flatten: start_dim {start_dim} comes after end_dim {end_dim}")
    return reshaped(input, (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :]))


@offered(view=True)
def unflatten(input: Array, dim: int, sizes: Sequence[int]) -> Array:
    axis = as_dim("unflatten", dim, input)
    parts = _reshaping((input.shape[axis],), as_ints(sizes))[0].shape
    return view(input, *input.shape[:axis], *parts, *input.shape[axis + 1 :])


@offered(inplace=True, view=True)
def squeeze(input: Array, *dims: Any, dim: Dims = None) -> Array:
    every = not dims and dim is None
    axes = range(input.ndim) if every else as_dims("squeeze", sizes(dims, dim), input) or ()
    return viewed(input, tuple([size for at, size in enumerate(input.shape) if size != 1 or at not in axes]))


@offered(inplace=True, view=True)
def unsqueeze(input: Array, dim: int) -> Array:
    return pw.expand_dims(input, dim)


@offered(inplace=True, view=True)
def transpose(input: Array, dim0: int, dim1: int) -> Array:
    first, second = as_dim("transpose", dim0, input), as_dim("transpose", dim1, input)
    return pw.swapaxes(input, first, second) if input.ndim else viewed(input, ())


define("swapdims", transpose, inplace=True, view=True)
define("swapaxes", lambda input, axis0, axis1: transpose(input, axis0, axis1), inplace=True, view=True)


@offered(inplace=True, view=True)
def t(input: Array) -> Array:
    if input.ndim > 2:
        raise RuntimeError(f"t: expects a tensor with at most 2 dimensions, not {input.ndim}")
    return pw.transpose(input)


@offered(view=True)
def adjoint(input: Array) -> Array:
    swapped = pw.matrix_transpose(input) if input.ndim else input
    return pw.conj(swapped) if input.dtype.kind == "c" else swapped


define("T", lambda input: pw.transpose(input), attribute=True, view=True, grad_name="permute")
define("mT", lambda input: transpose(input, -2, -1), attribute=True, view=True, grad_name="transpose")
define("mH", adjoint, attribute=True, view=True)
define("H", lambda input: adjoint(t(t(input))), attribute=True, view=True)


@offered(view=True)
def permute(input: Array, *order: Any, dims: Any = None) -> Array:
    return pw.permute_dims(input, sizes(order, dims))


@offered("moveaxis", view=True)
def movedim(input: Array, source: Any, destination: Any) -> Array:
    return pw.moveaxis(input, source, destination) if input.ndim else viewed(input, ())


@offered(function=False, view=True)
def expand(input: Array, *shape: Any, size: Any = None) -> Array:
    wanted = sizes(shape, size)
    known = (-1,) * (len(wanted) - input.ndim) + input.shape
    if len(known) != len(wanted):
        raise RuntimeError(f"expand: the size {wanted} has fewer dimensions than the tensor's {input.shape}")
    return pw.broadcast_to(input, [old if new == -1 else new for old, new in zip(known, wanted, strict=True)])


define("expand_as", lambda input, other: expand(input, other.shape), function=False, view=True)
define("broadcast_to", lambda input, size: expand(input, size), view=True)


def _axis(op: str, dim: int, x: Array) -> int:
    if not x.ndim:
        raise RuntimeError(f"{op}: expects a tensor with at least one dimension")
    return as_dim(op, dim, x)


@offered(view=True)
def select(input: Array, dim: int, index: int) -> Array:
    return along(input, _axis("select", dim, input), int(index))


@offered(view=True)
def narrow(input: Array, dim: int, start: int, length: int) -> Array:
    axis, start = _axis("narrow", dim, input), int(start)
    size = input.shape[axis]
    first = start + size if start < 0 else start
    if not 0 <= first <= first + length <= size:
        raise RuntimeError(f"narrow: {length} elements from {start} do not fit a dimension of size {size}")
    return along(input, axis, slice(first, first + length))


@offered(view=True)
def unbind(input: Array, dim: int = 0) -> tuple[Array, ...]:
    axis = _axis("unbind", dim, input)
    return tuple([along(input, axis, at) for at in range(input.shape[axis])])


def _between(x: Array, axis: int, edges: Sequence[int | None]) -> tuple[Array, ...]:
    return tuple([along(x, axis, slice(*ends)) for ends in itertools.pairwise(edges)])


@offered("unsafe_split_with_sizes", view=True)
def split_with_sizes(input: Array, split_sizes: Sequence[int], dim: int = 0) -> tuple[Array, ...]:
    axis, lengths = _axis("split", dim, input), as_ints(split_sizes)
    if sum(lengths) != input.shape[axis] or min(lengths, default=0) < 0:
        raise RuntimeError(
            f"split: the sizes {lengths} must sum to {input.shape[axis]}, the size of dimension {dim}"
        )
    return _between(input, axis, [0, *itertools.accumulate(lengths)])


@offered("unsafe_split", view=True)
def split(tensor: Array, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None) -> Any:
    length = split_size if split_size_or_sections is None else split_size_or_sections
    if isinstance(length, Sequence):
        return split_with_sizes(tensor, length, dim)
    axis, length = _axis("split", dim, tensor), int(length)
    size = tensor.shape[axis]
    if length < (size > 0):
        raise RuntimeError(f"split: cannot cut a dimension of size {size} into pieces of {length}")
    return _between(tensor, axis, [*range(0, size or 1, length or 1), size])


@offered("unsafe_chunk", view=True)
def chunk(input: Array, chunks: int, dim: int = 0) -> tuple[Array, ...]:
    size = input.shape[_axis("chunk", dim, input)]
    if chunks <= 0:
        raise RuntimeError(f"chunk: the number of chunks must be positive, not {chunks}")
    return split(input, -(-size // chunks) or [0] * chunks, dim)


@offered(view=True)
def tensor_split(
    input: Array, indices_or_sections: Any = None, dim: int = 0, *, sections: Any = None, indices: Any = None
) -> tuple[Array, ...]:
    cuts = next(x for x in (indices_or_sections, sections, indices, 0) if x is not None)
    cuts, axis = cuts.tolist() if isinstance(cuts, Array) else cuts, _axis("tensor_split", dim, input)
    if isinstance(cuts, Sequence):
        return _between(input, axis, [0, *cuts, None])
    return tuple(pw.array_split(input, cuts, axis))


def _even_split(op: str, dim: int, least_rank: int) -> Callable[..., tuple[Array, ...]]:
    def even_split(input: Array, indices_or_sections: Any) -> tuple[Array, ...]:
        if input.ndim < least_rank:
            raise RuntimeError(f"{op}: needs at least {least_rank} dimensions, not {input.ndim}")
        axis, cuts = min(dim, input.ndim - 1), indices_or_sections
        if isinstance(cuts, int) and (cuts == 0 or input.shape[axis] % cuts):
            raise RuntimeError(f"{op}: a dimension of size {input.shape[axis]} is not divisible by {cuts}")
        return tensor_split(input, cuts, axis)

    return even_split


define("vsplit", _even_split("vsplit", 0, 2), view=True)
define("hsplit", _even_split("hsplit", 1, 1), view=True)
define("dsplit", _even_split("dsplit", 2, 3), view=True)


@offered(view=True)
def diagonal(input: Array, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Array:
    x = pw.moveaxis(input, (dim1, dim2), (-2, -1))
    *stack, rows, columns = x.shape
    count = max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
    return viewed(x, (*stack, rows * columns))[..., max(offset, -offset * columns) :: columns + 1][
        ..., :count
    ]


@offered(function=False, view=True)
def unfold(input: Array, dimension: int, size: int, step: int) -> Array:
    """Copies of the line, each shifted one step further, are cut into steps and set side by side."""
    axis, shape = as_dim("unfold", dimension, input), input.shape or (1,)
    length, before, after = shape[axis], math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    if not 0 <= size <= length or step <= 0:
        raise RuntimeError(f"unfold: windows of {size} in steps of {step} do not fit a size of {length}")
    count, shifts = (length - size) // step + 1, -(-size // step)
    result = (*with_size(shape, axis, count), size) if input.ndim else (size,)
    if 0 in result:
        return pw.zeros_like(input, shape=result)
    if count == 1:
        step, shifts = size, 1
    row = count * step if shifts == 1 else length + step
    copies = -(-shifts * row // length)
    x = pw.broadcast_to(viewed(input, (before, 1, length, after)), (before, copies, length, after))
    x = viewed(x, (before, copies * length, after))[:, : shifts * row]
    x = viewed(x, (before, shifts, row, after))[:, :, : count * step]
    x = pw.permute_dims(viewed(x, (before, shifts, count, step, after)), (0, 2, 4, 1, 3))
    return viewed(viewed(x, (before, count, after, shifts * step))[..., :size], result)


@offered(view=True, inplace=True)
def as_strided(
    input: Array, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Array:
    shape, strides, root = as_ints(size), as_ints(stride), input._root
    if storage_offset is None and not _is_contiguous(input):
        raise NotImplementedError("as_strided: a tensor that is not contiguous needs a storage_offset")
    block: Any = input if storage_offset is None or root is None else root
    x = viewed(block, (block.size,))[storage_offset:]
    if 0 in shape:
        return viewed(x[:0], shape)
    reach = 1 + sum((count - 1) * step for count, step in zip(shape, strides, strict=True))
    if reach > x.size or min(strides, default=0) < 0:
        raise RuntimeError(f"as_strided: the size {shape} and strides {strides} do not fit {x.size} elements")
    order, x = sorted(range(len(shape)), key=lambda at: -strides[at]), x[:reach]
    for at in order:
        reach -= (shape[at] - 1) * strides[at]
        x = unfold(x, -1, reach, strides[at] or 1)
    return pw.broadcast_to(pw.permute_dims(x[..., 0], np.argsort(order).tolist()), shape)


for _function in (
    *(as_strided, diagonal, expand, narrow, permute, select, split, split_with_sizes),
    *(squeeze, t, transpose, unbind, unfold, unsqueeze, view),
):
    define(f"{_function.__name__}_copy", _function, method=_function is narrow)
define("alias_copy", lambda input: input, method=False)


@composite(function=False)
def resize_(self: Any, *size: Any, memory_format: Any = None) -> Any:
    """The elements stay in row-major order. New ones are zeros."""
    shape, x = sizes(size), self._array
    if self.requires_grad:
        raise RuntimeError("resize_: cannot resize variables that require grad")
    if shape == x.shape:
        return self
    if x._root is not None and (not _is_contiguous(x) or math.prod(shape) > x.size):
        raise NotImplementedError("resize_: a view can only shrink, and must be contiguous; clone it first")
    line, count = viewed(x, (x.size,)), math.prod(shape)
    self._array = viewed(line[:count] if count <= x.size else pw.pad(line, (0, count - x.size)), shape)
    return self


@composite(function=False)
def resize_as_(self: Any, other: Tensor, memory_format: Any = None) -> Any:
    return resize_(self, other.shape)


# Each result of the following is a view of another tensor, so they take the tensors themselves.


def _listed(tensors: tuple[Any, ...]) -> tuple[Tensor, ...]:
    return tuple(tensors[0]) if len(tensors) == 1 and not isinstance(tensors[0], Tensor) else tensors


@composite(method=False)
def broadcast_shapes(*shapes: Any) -> Size:
    return Size(pw.broadcast_shapes(*shapes))


@composite(method=False)
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = pw.broadcast_shapes(*[x.shape for x in tensors])
    return tuple([x.expand(shape) for x in tensors])


def _at_least(rank: int) -> Callable[..., Any]:
    one = member(f"atleast_{rank}d", lambda input: getattr(pw, f"atleast_{rank}d")(input), view=True)

    def at_least(*tensors: Any) -> Any:
        is_single = len(tensors) == 1 and isinstance(tensors[0], Tensor)
        return one(tensors[0]) if is_single else tuple(map(one, _listed(tensors)))

    return at_least


for _rank in (1, 2, 3):
    composite(f"atleast_{_rank}d", method=False)(_at_least(_rank))


@composite(method=False)
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    vectors = _listed(tensors)
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"meshgrid: indexing is 'ij' or 'xy', not {indexing!r}")
    if not vectors or any(x.ndim > 1 or x.dtype != vectors[0].dtype for x in vectors):
        raise RuntimeError("meshgrid: expects scalars or vectors of one type")
    ones = (1,) * len(vectors)
    axes = [1, 0, *range(2, len(ones))] if indexing == "xy" and len(ones) > 1 else range(len(ones))
    return broadcast_tensors(
        *[x.view(with_size(ones, at, x.numel())) for x, at in zip(vectors, axes, strict=True)]
    )

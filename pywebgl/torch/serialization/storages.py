"""The runs of elements in a checkpoint, and the tensors that are strided views of them."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._arrays.array import Array
from ..._arrays.convert import from_host
from ..._arrays.shapes import MAX_SIZE, as_shape
from ..._arrays.views import _view
from ..._ir import primitives as ir
from .._core import dtypes
from .._core.tensor import Tensor

BFLOAT16 = dtypes.BY_NAME["bfloat16"]


class Geometry(NamedTuple):
    dtype: dtypes.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def end(self) -> int:
        if not all(self.shape):
            return 0
        return (
            self.offset + 1 + sum((size - 1) * by for size, by in zip(self.shape, self.strides, strict=True))
        )


class Storage:
    """Its tensors get their values last, because the older format has the data after the pickle."""

    def __init__(self, dtype: dtypes.dtype, count: int) -> None:
        if type(dtype) is not dtypes.dtype or type(count) is not int or count < 0:
            raise ValueError("a storage has no proper type or size")
        self.dtype, self.nbytes = dtype, count * dtype.itemsize
        self.tensors: dict[Geometry, list[Tensor]] = {}

    def tensor(self, dtype: Any, offset: Any, shape: Any, strides: Any) -> Tensor:
        if len(shape) != len(strides) or len(shape) > 64 or type(dtype) is not dtypes.dtype:
            raise ValueError("a tensor's shape, strides and type do not belong together")
        if not all(type(number) is int and 0 <= number < 2**63 for number in (offset, *shape, *strides)):
            raise ValueError("a tensor's offset, shape and strides must be whole numbers from 0")
        if math.prod(filter(None, shape)) > MAX_SIZE:
            raise ValueError(f"the shape {tuple(shape)} passes the limit of {MAX_SIZE} elements")
        strides = tuple([by if size > 1 else 0 for size, by in zip(shape, strides, strict=True)])
        geometry = Geometry(dtype, offset, as_shape("load", tuple(shape)), strides)
        if geometry.end * dtype.itemsize > self.nbytes:
            raise ValueError(f"a tensor of the shape {geometry.shape} reaches past the end of its storage")
        x: Tensor = object.__new__(Tensor)
        self.tensors.setdefault(geometry, []).append(x)
        return x

    def fill(self, data: bytes, order: str, spend: Callable[[int], None]) -> None:
        """Tensors that overlap become views of one array, so that a write to one shows in the others."""
        if len(data) != self.nbytes:
            raise ValueError(f"a storage has {len(data)} of its {self.nbytes} bytes")
        spans = sorted((x.offset, x.end) for x in self.tensors if x.end)
        overlap = any(after[0] < before[1] for before, after in itertools.pairwise(spans))
        whole = None
        if overlap and len({x.dtype for x in self.tensors}) == 1:
            dtype = next(iter(self.tensors)).dtype
            whole = _uploaded(data, order, Geometry(dtype, 0, (self.nbytes // dtype.itemsize,), (1,)), spend)
        for geometry, tensors in self.tensors.items():
            array = None if whole is None else _strided(whole, geometry)
            array = _uploaded(data, order, geometry, spend) if array is None else array
            for x in tensors:
                x._array = array._mutable()


def _uploaded(data: bytes, order: str, geometry: Geometry, spend: Callable[[int], None]) -> Array:
    dtype, offset, shape, strides = geometry
    stored = (np.dtype("u2") if dtype is BFLOAT16 else dtype._numpy).newbyteorder(order)  # type: ignore[arg-type]
    distinct = tuple([size if by else min(size, 1) for size, by in zip(shape, strides, strict=True)])
    spend(math.prod(distinct) * stored.itemsize)
    if geometry.end:
        host = np.ndarray(
            distinct, stored, data, offset * stored.itemsize, [by * stored.itemsize for by in strides]
        )
    else:
        host = np.zeros(distinct := shape, stored)
    if dtype is BFLOAT16:
        host = np.asarray(host.astype(np.uint32) << 16).view(np.float32)
    elif stored.kind == "b":
        host = np.asarray(host.view(np.uint8) != 0)
    x = from_host("load", host, host.dtype.newbyteorder("="))
    return x if distinct == shape else _view(ir.Broadcast(shape), x._mutable())


def _strided(whole: Array, geometry: Geometry) -> Array | None:
    """The view, if slices and a transpose of a dense block give it."""
    _, offset, shape, strides = geometry
    if not geometry.end:
        return None
    axes = sorted([axis for axis, by in enumerate(strides) if by], key=lambda axis: -strides[axis])
    sizes, steps = [shape[axis] for axis in axes] or [1], [strides[axis] for axis in axes] or [1]
    if any(outer % inner for outer, inner in itertools.pairwise(steps)):
        return None
    block = (sizes[0], *[outer // inner for outer, inner in itertools.pairwise([*steps, 1])])
    start = min(offset, whole.size - math.prod(block))
    if start < 0:
        return None
    corner = [int(at) for at in np.unravel_index(offset - start, block)]
    if any(at + size > room for at, size, room in zip(corner, [*sizes, 1], block, strict=True)):
        return None
    x = _view(ir.Reshape(block), whole[start : start + math.prod(block)])
    x = x[(*[slice(at, at + size) for at, size in zip(corner, sizes, strict=False)], corner[-1])]
    x = x.transpose(np.argsort(axes).tolist()) if axes else x
    x = _view(ir.Reshape(tuple([size if by else 1 for size, by in zip(shape, strides, strict=True)])), x)
    return x if x.shape == shape else _view(ir.Broadcast(shape), x)

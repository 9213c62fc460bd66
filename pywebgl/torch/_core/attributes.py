"""What a tensor tells about itself without being read."""

import math
from typing import Any

import numpy as np

from ..._arrays.views import _is_contiguous
from . import devices, dtypes, mode, sharing
from .calls import array_of
from .operator import composite
from .size import Size
from .tensor import Tensor, members


@composite(method=False)
def is_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)


@composite()
def numel(input: Tensor) -> int:
    return input._array.size


@composite()
def is_floating_point(input: Tensor) -> bool:
    return input._array.dtype.kind == "f"


@composite()
def is_complex(input: Tensor) -> bool:
    return input._array.dtype.kind == "c"


@composite(method=False)
def result_type(tensor: Any, other: Any) -> dtypes.dtype:
    return dtypes.FROM_NUMPY[dtypes.common_type(array_of((tensor, other)))]


def _along(values: tuple[int, ...], dim: int) -> int:
    if not -len(values) <= dim < len(values):
        raise IndexError(
            f"Dimension out of range (expected to be in range of [{-len(values)}, {len(values) - 1}], "
            f"but got {dim})"
        )
    return values[dim]


def _layout(x: Tensor) -> tuple[tuple[int, ...], int]:
    """The strides and offset that `x` would have in a row-major copy of its root."""
    array = x._array
    shape = (array if array._root is None else array._root)._value.shape
    strides = [math.prod([max(size, 1) for size in shape[at + 1 :]]) for at in range(len(shape))]
    if array._root is None:
        return tuple(strides), 0
    whole = np.lib.stride_tricks.as_strided(np.empty(math.prod(shape), np.uint8), shape, strides)
    part = sharing._part(whole, array)
    return part.strides, part.ctypes.data - whole.ctypes.data if np.may_share_memory(part, whole) else 0


class _Storage:
    """The size and place of a tensor's memory. Its bytes are out of reach."""

    device = devices.CPU

    def __init__(self, x: Tensor) -> None:
        self._root = sharing.root_of(x._array)

    def nbytes(self) -> int:
        return self._root.nbytes  # type: ignore[no-any-return]

    def data_ptr(self) -> int:
        return id(self._root) << 32

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes()

    size = __len__ = nbytes


@members
class _Members:
    @property
    def shape(self: Any) -> Size:
        return tuple.__new__(Size, self._array._value.shape)

    @property
    def dtype(self: Any) -> dtypes.dtype:
        return dtypes.FROM_NUMPY[self._array._value.dtype]

    def size(self: Any, dim: int | None = None) -> Any:
        return self.shape if dim is None else _along(self._array._value.shape, dim)

    def dim(self: Any) -> int:
        return len(self._array._value.shape)

    def __len__(self: Any) -> int:
        if not self._array._value.shape:
            raise TypeError("len() of a 0-d tensor")
        return self._array._value.shape[0]  # type: ignore[no-any-return]

    def element_size(self: Any) -> int:
        return self._array.itemsize  # type: ignore[no-any-return]

    def stride(self: Any, dim: int | None = None) -> Any:
        return _layout(self)[0] if dim is None else _along(_layout(self)[0], dim)

    def storage_offset(self: Any) -> int:
        return _layout(self)[1]

    def data_ptr(self: Any) -> int:
        """A number that is equal for tensors which start at the same element of the same memory."""
        return _Storage(self).data_ptr() + _layout(self)[1] * self.element_size()  # type: ignore[no-any-return]

    def untyped_storage(self: Any) -> _Storage:
        return _Storage(self)

    def is_contiguous(self: Any, memory_format: Any = devices.contiguous_format) -> bool:
        return memory_format is devices.contiguous_format and _is_contiguous(self._array)

    ndimension, nelement = dim, numel
    ndim, itemsize = property(dim), property(element_size)
    nbytes = property(lambda self: self._array.nbytes)
    device, layout = property(lambda self: devices.CPU), property(lambda self: devices.strided)
    is_cpu = property(lambda self: True)
    is_cuda = is_mps = is_xpu = is_meta = is_sparse = is_quantized = is_nested = property(lambda self: False)

    def is_pinned(self) -> bool:
        return False

    def is_inference(self) -> bool:
        return mode.inference

    def get_device(self) -> int:
        return -1

"""From protobuf's tensors to NumPy arrays."""

import math
from typing import Any

import numpy as np

from .._arrays.shapes import MAX_RANK, MAX_SIZE
from ._files import Bytes, ExternalReader, checked_location
from ._ops.element_types import element_type

_TYPED_FIELDS = {
    "float32": "float_data",
    "float64": "double_data",
    "int64": "int64_data",
    "uint32": "uint64_data",
    "uint64": "uint64_data",
}


def read_tensor(tensor: Any, external: ExternalReader) -> np.ndarray:
    """The tensor's values, sharing memory with its bytes where it has them."""
    dtype, shape = element_type(tensor.data_type), _shape(tensor.dims, tensor.name)
    size = math.prod(shape)
    raw = (
        _external_bytes(tensor, size * dtype.itemsize, external) if tensor.data_location else tensor.raw_data
    )
    if raw or tensor.data_location:
        if len(raw) != size * dtype.itemsize:
            raise ValueError(
                f"the tensor {tensor.name!r} is {dtype} of shape {shape}, which takes "
                f"{size * dtype.itemsize} bytes, but its {'external ' if tensor.data_location else ''}"
                f"data has {len(raw)}"
            )
        values = np.frombuffer(raw, np.uint8) != 0 if dtype.kind == "b" else np.frombuffer(raw, dtype)
        return (values if values.flags.aligned else values.copy()).reshape(shape)
    name = _TYPED_FIELDS.get(dtype.name, "int32_data")
    field = getattr(tensor, name)
    if len(field) != size:
        raise ValueError(
            f"the tensor {tensor.name!r} has the shape {shape}, which takes {size} values, "
            f"but its data has {len(field)}"
        )
    values = np.fromiter(field, np.int32 if name == "int32_data" else dtype, size).reshape(shape)
    return values.astype(np.uint16).view(dtype) if dtype == np.float16 else values.astype(dtype, copy=False)


def read_sparse_tensor(sparse: Any, external: ExternalReader) -> np.ndarray:
    values, indices = read_tensor(sparse.values, external), read_tensor(sparse.indices, external)
    dense = np.zeros(_shape(sparse.dims, sparse.values.name), values.dtype)
    try:
        if indices.ndim == 1:
            dense.reshape(-1)[indices] = values
        else:
            dense[tuple(indices.T)] = values
    except (IndexError, ValueError):
        raise ValueError(f"the sparse tensor {sparse.values.name!r} has indices that do not fit it") from None
    return dense


def _shape(dims: Any, name: str) -> tuple[int, ...]:
    shape = tuple(dims)
    if len(shape) > MAX_RANK or min(shape, default=0) < 0 or math.prod(shape) > MAX_SIZE:
        raise ValueError(
            f"the tensor {name!r} has the shape {shape[: 2 * MAX_RANK]}; sizes cannot be negative, and the "
            f"limits are {MAX_RANK} axes and {MAX_SIZE} elements"
        )
    return shape


def _external_bytes(tensor: Any, expected: int, external: ExternalReader) -> Bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    offset, length = entries.get("offset", "0"), entries.get("length", "0")
    if not (offset.isdecimal() and length.isdecimal()):
        raise ValueError(
            f"the tensor {tensor.name!r} has the external offset {offset!r} and length {length!r}"
        )
    return external(checked_location(entries.get("location", "")), int(offset), int(length) or expected)

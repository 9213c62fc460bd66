"""From protobuf's tensors and attributes to NumPy arrays and Python values."""

import math
import re
from typing import Any

import numpy as np

from .._arrays.shapes import MAX_RANK, MAX_SIZE
from ._files import Bytes, ExternalReader, checked_location
from ._ops.attributes import TYPE_NAMES
from ._ops.element_types import BFLOAT16, NARROW_BITS, STRING, element_type
from ._ops.registry import Unsupported
from ._signature import read_type

_TYPED_FIELDS = {
    "float32": "float_data",
    "float64": "double_data",
    "complex64": "float_data",
    "complex128": "double_data",
    "int64": "int64_data",
    "uint32": "uint64_data",
    "uint64": "uint64_data",
}


def read_attribute(attribute: Any, external: ExternalReader) -> Any:
    """None for a type that no operator takes."""
    kind = TYPE_NAMES[attribute.type] if 0 <= attribute.type < len(TYPE_NAMES) else ""
    match kind:
        case "float" | "int":
            if attribute.HasField("i" if kind == "float" else "f") and not attribute.HasField(kind[0]):
                raise ValueError(f"the attribute {attribute.name!r} is of type {kind}, but holds another")
            return getattr(attribute, kind[0])
        case "floats" | "ints":
            return tuple(getattr(attribute, kind))
        case "string":
            return attribute.s.decode(errors="replace")
        case "strings":
            return tuple([text.decode(errors="replace") for text in attribute.strings])
        case "tensor":
            return read_tensor(attribute.t, external)
        case "sparse_tensor":
            return read_sparse_tensor(attribute.sparse_tensor, external)
        case "type_proto":
            return read_type(attribute.tp)
    return None


def read_tensor(tensor: Any, external: ExternalReader) -> np.ndarray:
    """The tensor's values, sharing memory with its bytes where it can. Strings are objects."""
    code = tensor.data_type
    dtype, shape = element_type(code), _shape(tensor.dims, tensor.name)
    if code == STRING:
        if len(tensor.string_data) != math.prod(shape):
            raise ValueError(
                f"the tensor {tensor.name!r} has the shape {shape}, but {len(tensor.string_data)} strings"
            )
        return np.array([text.decode(errors="replace") for text in tensor.string_data], object).reshape(shape)
    if code == BFLOAT16:
        return np.asarray(_stored(tensor, np.dtype(np.uint16), shape, external).astype(np.uint32) << 16).view(
            dtype
        )
    if bits := NARROW_BITS.get(code):
        size = math.prod(shape)
        packed = _stored(tensor, np.dtype(np.uint8), (-(-size * bits // 8),), external)
        # Each code goes to the top of a byte, and comes down with its sign.
        raised = np.stack([packed << shift for shift in range(8 - bits, -1, -bits)], axis=1)
        return (raised.view(dtype).ravel()[:size] >> 8 - bits).reshape(shape)
    return _stored(tensor, dtype, shape, external)


def _stored(tensor: Any, dtype: np.dtype, shape: tuple[int, ...], external: ExternalReader) -> np.ndarray:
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
    if len(field) != (size := size * (2 if dtype.kind == "c" else 1)):
        raise ValueError(
            f"the tensor {tensor.name!r} has the shape {shape}, which takes {size} values, "
            f"but its data has {len(field)}"
        )
    if dtype.kind == "c":
        return np.fromiter(field, np.finfo(dtype).dtype, size).view(dtype).reshape(shape)
    values = np.fromiter(field, np.int32 if name == "int32_data" else dtype, size).reshape(shape)
    return values.astype(np.uint16).view(dtype) if dtype == np.float16 else values.astype(dtype, copy=False)


def read_sparse_tensor(sparse: Any, external: ExternalReader) -> np.ndarray:
    values, indices = read_tensor(sparse.values, external), read_tensor(sparse.indices, external)
    name = sparse.values.name
    if values.dtype == object:
        raise Unsupported("a sparse tensor of strings")
    shape = _shape(sparse.dims, name)
    extents = shape if indices.ndim == 2 else (math.prod(shape),)
    if (
        indices.dtype.kind != "i"
        or values.ndim != 1
        or not extents
        or indices.shape not in (values.shape, (values.size, len(shape)))
        or not ((indices >= 0) & (indices < extents)).all()
    ):
        raise ValueError(f"the sparse tensor {name!r} has indices that do not fit it")
    dense = np.zeros(extents, values.dtype)
    dense[tuple(np.atleast_2d(indices.T))] = values
    return dense.reshape(shape)


def _shape(dims: Any, name: str) -> tuple[int, ...]:
    shape = tuple(dims)
    if len(shape) > MAX_RANK or min(shape, default=0) < 0 or math.prod(filter(None, shape)) > MAX_SIZE:
        raise ValueError(
            f"the tensor {name!r} has the shape {shape[: 2 * MAX_RANK]}; sizes cannot be negative, and the "
            f"limits are {MAX_RANK} axes and {MAX_SIZE} elements"
        )
    return shape


def _external_bytes(tensor: Any, expected: int, external: ExternalReader) -> Bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    offset, length = entries.get("offset", "0"), entries.get("length", "0")
    if not re.fullmatch("[0-9]{1,19} [0-9]{1,19}", f"{offset} {length}") or int(length) not in (0, expected):
        raise ValueError(
            f"the tensor {tensor.name!r} takes {expected} bytes, but has the external offset {offset[:40]!r} "
            f"and length {length[:40]!r}"
        )
    return external(checked_location(entries.get("location", "")), int(offset), expected)

"""The declared types of inputs and outputs: checking feeds against them, and giving results in them."""

from __future__ import annotations

import importlib.util
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Array, core
from .._arrays.narrow import in_32_bits
from ._ops.element_types import HELD_IN, NARROW_BITS, STRING, element_type, type_name
from ._ops.registry import Unsupported

Size = int | str | None


@dataclass(frozen=True)
class ValueType:
    kind: str  # "tensor", "seq", "optional", "map", or "" if the model does not say
    code: int = 0
    shape: tuple[Size, ...] | None = None
    item: ValueType | None = None
    keys: tuple[Any, ...] = ()  # of an output that is a list of maps

    def __str__(self) -> str:
        if self.kind == "map":
            return f"map({type_name(self.code)},{self.item})"
        return f"{self.kind or 'tensor'}({self.item or type_name(self.code)})"

    @property
    def dtype(self) -> np.dtype | None:
        return element_type(self.code) if self.code else None

    @property
    def stand_in(self) -> int:
        """Its code, if it is one of `_stand_ins`."""
        return self.code if self.code == STRING or self.code in NARROW_BITS else 0

    @property
    def holds_stand_ins(self) -> bool:
        return self.kind == "map" or bool(self.item and (self.item.stand_in or self.item.holds_stand_ins))

    @property
    def fixed_size(self) -> int | None:
        sizes = [size for size in self.shape or () if isinstance(size, int)]
        return math.prod(sizes) if self.shape is not None and len(sizes) == len(self.shape) else None


class NodeArg:
    """An input or output: its `name`, its `type`, such as "tensor(float)", and its `shape`."""

    def __init__(self, name: str, declared: ValueType) -> None:
        self.name = name
        self.type = str(declared)
        self.shape = list(declared.shape or ())

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"


def read_type(proto: Any) -> ValueType:
    if proto.HasField("tensor_type"):
        tensor = proto.tensor_type
        if tensor.elem_type:
            element_type(tensor.elem_type)  # refuses 8-bit floats...
        shape = tuple(map(_size, tensor.shape.dim)) if tensor.HasField("shape") else None
        return ValueType("tensor", tensor.elem_type, shape)
    for kind, field in (("seq", "sequence_type"), ("optional", "optional_type")):
        if proto.HasField(field):
            return ValueType(kind, item=read_type(getattr(proto, field).elem_type))
    if proto.HasField("map_type"):
        return ValueType("map", proto.map_type.key_type, item=read_type(proto.map_type.value_type))
    if proto.HasField("sparse_tensor_type"):
        raise Unsupported("sparse tensors as inputs or outputs")
    return ValueType("")


def _size(dimension: Any) -> Size:
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return int(dimension.dim_value)
    return dimension.dim_param or None


def checked_feed(name: str, value: Any, declared: ValueType) -> Any:
    """A feed as the runner takes it: an array of either kind, a list of them, or None."""
    if declared.kind == "optional" and declared.item:
        return None if value is None else checked_feed(name, value, declared.item)
    if declared.kind == "seq" and declared.item:
        if not isinstance(value, (list, tuple)):
            raise TypeError(f"the input {name!r} is {declared}, so it takes a list of arrays")
        item = ValueType("tensor", declared.item.code)  # onnxruntime does not check the items' shapes
        return [checked_feed(name, element, item) for element in value]
    value = _of_type(name, value, declared)
    expected = declared.shape
    if expected is not None and (
        len(expected) != value.ndim
        or any(isinstance(size, int) and size != got for size, got in zip(expected, value.shape, strict=True))
    ):
        raise ValueError(f"the input {name!r} must have the shape {list(expected)}, not {list(value.shape)}")
    return value


def _of_type(name: str, value: Any, declared: ValueType) -> Array | np.ndarray:
    dtype = declared.dtype
    if declared.code in HELD_IN and str(getattr(value, "dtype", "")) == type_name(declared.code):
        value = value.astype(dtype)  # from ml_dtypes
    if isinstance(value, Array):
        if dtype is not None and dtype.itemsize == 4 and value.dtype.kind == dtype.kind:
            value = in_32_bits(value, f"the input {name!r} holds a value that does not fit {dtype}")
        if dtype is not None and value.dtype.kind == dtype.kind and 4 <= value.itemsize < dtype.itemsize:
            value = core.cast(value, dtype)  # such as float64 data, which has arrived as float32
        fits = dtype is None or value.dtype == dtype
    elif hasattr(value, "__array__"):
        value = np.asarray(value)
        # Under Pyodide, NumPy's default integer is int32.
        fits = dtype is None or value.dtype == dtype or (value.dtype == np.int32 and dtype == np.int64)
    else:
        value = np.asarray(value)
        fits = dtype is None or value.size == 0 or np.can_cast(value.dtype, dtype, "same_kind")
        if dtype is not None and dtype.kind in "iu" and value.dtype.kind in "iu":
            fits = np.array_equal(value, value.astype(dtype))
    if not fits:
        raise TypeError(f"the input {name!r} must be {dtype}, not {value.dtype}; convert it with astype")
    return value if isinstance(value, Array) or dtype is None else value.astype(dtype, copy=False)


def in_declared_type(value: Any, declared: ValueType) -> Any:
    """A host result, which must be of its declared type."""
    if not declared.kind:
        return value
    if declared.kind == "optional" and declared.item:
        return None if value is None else in_declared_type(value, declared.item)
    if isinstance(value, list) and declared.item:
        return [in_declared_type(item, declared.item) for item in value]
    if (
        isinstance(value, np.ndarray)
        and not declared.item
        and (not declared.code or value.dtype == declared.dtype)
    ):
        if declared.code in HELD_IN and importlib.util.find_spec("ml_dtypes"):
            return value.astype(getattr(importlib.import_module("ml_dtypes"), type_name(declared.code)))
        return value
    found = "nothing" if value is None else getattr(value, "dtype", "a sequence")
    raise TypeError(f"an output is declared as {declared}, but the model computes {found}")

"""PyTorch's names for the element types, and its rules for combining them."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._arrays.array import Array
from ..._ir.dtypes import BOOL, COMPLEX64, COMPLEX128, FLOAT16, FLOAT32, FLOAT64, INT64
from . import mode

_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


class dtype:
    """An element type, such as `torch.float32`."""

    def __init__(self, name: str, kind: str, itemsize: int, legacy: str = "") -> None:
        self._name, self._legacy, self.itemsize = name, legacy, itemsize
        self.is_floating_point, self.is_complex, self.is_signed = kind == "f", kind == "c", kind not in "bu"

    @functools.cached_property
    def _numpy(self) -> np.dtype:
        if self not in _TO_NUMPY:
            raise TypeError(f"{self} is not supported; use torch.float32 or torch.float16")
        return _TO_NUMPY[self]

    def to_real(self) -> dtype:
        return BY_NAME[f"float{self.itemsize * 4}"] if self.is_complex else self

    def to_complex(self) -> dtype:
        return BY_NAME[f"complex{self.itemsize * 16}"] if self.is_floating_point else self

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self._name,)


_LEGACY = {
    "bool": "Bool",
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "uint16": "UInt16",
    "uint32": "UInt32",
    "uint64": "UInt64",
    "float16": "Half",
    "float32": "Float",
    "float64": "Double",
    "complex64": "ComplexFloat",
    "complex128": "ComplexDouble",
}
BY_NAME = {name: dtype(name, np.dtype(name).kind, np.dtype(name).itemsize, x) for name, x in _LEGACY.items()}
_TO_NUMPY = {x: np.dtype(name) for name, x in BY_NAME.items()}
FROM_NUMPY = {host: x for x, host in _TO_NUMPY.items()}
# Programs name these in tables and tests. No tensor has them.
BY_NAME |= {"bfloat16": dtype("bfloat16", "f", 2, "BFloat16"), "complex32": dtype("complex32", "c", 4)}
_ALIASES = "half float16 float float32 double float64 short int16 int int32 long int64 chalf complex32 "
_ALIASES += "cfloat complex64 cdouble complex128"
BY_NAME |= {x: BY_NAME[name] for x, name in zip(_ALIASES.split()[::2], _ALIASES.split()[1::2], strict=True)}
_PYTHON_TYPES = {builtins.bool: BOOL, int: INT64, float: FLOAT64, complex: COMPLEX128}


def named(name: str) -> dtype:
    return BY_NAME[name]


def as_numpy(given: Any) -> np.dtype:
    """The NumPy type for a `dtype=` argument."""
    if type(given) is dtype:
        return given._numpy
    if isinstance(given, type) and given in _PYTHON_TYPES:
        return _PYTHON_TYPES[given]
    raise TypeError(f"dtype must be a torch.dtype, not {given!r}")


def default_float() -> np.dtype:
    return mode.default_float


def floating(given: np.dtype) -> np.dtype:
    """The type of a function of real numbers, such as `sin`, of this type."""
    return given if given.kind in "fc" else mode.default_float


def scalar_type(value: Any) -> np.dtype:
    """The type of `torch.tensor(value)` for a Python number."""
    if isinstance(value, int):
        return BOOL if isinstance(value, bool) else INT64
    if isinstance(value, float):
        return mode.default_float
    if isinstance(value, complex):
        return COMPLEX128 if mode.default_float == FLOAT64 else COMPLEX64
    raise TypeError(f"expected a Tensor or a number, not {type(value).__name__}")


@functools.cache
def promote(a: np.dtype, b: np.dtype) -> np.dtype:
    """The common type of two tensors with axes. An integer never widens a float."""
    if (a.kind in "fc") != (b.kind in "fc"):
        return a if a.kind in "fc" else b
    if a != b and any(x.kind == "u" and x.itemsize > 1 for x in (a, b)) and a.kind not in "fc":
        raise RuntimeError(f"Promotion for uint16, uint32, uint64 types is not supported: {a} and {b}")
    return np.dtype(np.promote_types(a, b).name)


def _outranking(strong: np.dtype | None, weak: np.dtype | None) -> np.dtype | None:
    """A weak operand counts only if it is of a higher kind."""
    if strong is None or weak is None:
        return weak if strong is None else strong
    if _RANKS[weak.kind] <= _RANKS[strong.kind]:
        return strong
    if strong.kind == "f":
        return COMPLEX128 if strong == FLOAT64 else COMPLEX64
    return weak


def common_type(operands: Iterable[Any]) -> np.dtype:
    """`torch.result_type` of arrays and Python numbers: those with axes, then those without, then numbers."""
    found: list[np.dtype | None] = [None, None, None]
    for x in operands:
        at, own = (0 if x.shape else 1, x.dtype) if isinstance(x, Array) else (2, scalar_type(x))
        known = found[at]
        found[at] = own if known is None or known is own else promote(known, own)
    result = _outranking(found[0], _outranking(found[1], found[2]))
    if result is None:
        raise TypeError("expected at least one Tensor")
    return result


def is_castable(source: np.dtype, target: np.dtype) -> bool:
    return _RANKS[source.kind] <= _RANKS[target.kind]


def get_default_dtype() -> dtype:
    """The type of new float tensors."""
    return FROM_NUMPY[mode.default_float]


def set_default_dtype(d: dtype, /) -> None:
    """Choose the type of new float tensors."""
    if as_numpy(d) not in (FLOAT16, FLOAT32, FLOAT64):
        raise TypeError("only floating-point types are supported as the default type")
    mode.default_float = as_numpy(d)


def promote_types(type1: dtype, type2: dtype) -> dtype:
    """The type in which tensors of these types combine."""
    return FROM_NUMPY[promote(as_numpy(type1), as_numpy(type2))]


def can_cast(from_: dtype, to: dtype) -> bool:
    """Whether a result of one type may be written into a tensor of the other."""
    return is_castable(as_numpy(from_), as_numpy(to))


class finfo:
    """The limits of a float type."""

    def __init__(self, type: Any = None) -> None:
        found = np.finfo((mode.default_float if type is None else as_numpy(type)).name)
        self.bits, self.dtype, self.eps = found.bits, found.dtype.name, float(found.eps)
        self.min, self.max, self.resolution = float(found.min), float(found.max), 10.0**-found.precision
        self.tiny = self.smallest_normal = float(found.tiny)


class iinfo:
    """The limits of an integer type."""

    def __init__(self, type: Any) -> None:
        found = np.iinfo(as_numpy(type).name)
        self.bits, self.dtype, self.min, self.max = found.bits, found.dtype.name, found.min, found.max

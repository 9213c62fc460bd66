"""Answering NumPy's functions, and the array API standard's questions, with our own."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._ir.dtypes import DTYPES, FLOAT32, INT32
from .._lazy import state
from . import elementwise, indexing
from .array import Array
from .convert import as_array, converted, first_array
from .shapes import MAX_RANK

_namespace = sys.modules["pywebgl"]
_SYNONYMS = {"amax": "max", "amin": "min"}

_ATTRIBUTES: dict[Any, Callable[..., Any]] = {
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, *axis, **named: np.size(np.broadcast_to(False, a.shape), *axis, **named),
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
}

_KINDS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}

_METHODS = {
    "reduce": _KINDS | {"logical_and": "all", "logical_or": "any"},
    "accumulate": {"add": "cumsum", "multiply": "cumprod"},
}


def _refuse(name: str) -> NoReturn:
    raise TypeError(f"{name}: pywebgl has no GPU form of this. To run it on the CPU, pass x.numpy()")


def _delivered(name: str, out: Any, result: Any) -> Any:
    if out is None:
        return result
    if not isinstance(out, Array):
        raise TypeError(
            f"{name}: the result is a pywebgl array and cannot go into a NumPy one; use x.numpy()"
        )
    return indexing.store(name, out, result)


def call_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`np.sum(x)` and the like."""
    if function in _ATTRIBUTES:
        return _ATTRIBUTES[function](*args, **kwargs)
    inner = {"numpy.linalg": "linalg", "numpy.fft": "fft"}.get(function.__module__)
    module = _namespace if function.__module__ == "numpy" else inner and getattr(_namespace, inner)
    name = _SYNONYMS.get(function.__name__, function.__name__)
    if module is None or name not in module.__all__:
        _refuse(f"{function.__module__}.{name}")
    kwargs = dict(kwargs)
    out = kwargs.pop("out", None)
    return _delivered(name, out, getattr(module, name)(*args, **kwargs))


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`np.sin(x)`, `np.add.reduce(x)`, `np.add.at(x, ...)`, and operators with a NumPy array on the left."""
    name, like = ufunc.__name__, first_array(inputs)
    outs = kwargs.pop("out", (None,))
    if method == "at" and name in _KINDS and isinstance(inputs[0], Array):
        return indexing.update_at(f"{name}.at", _KINDS[name], *inputs)
    if name in _METHODS.get(method, ()):
        return _delivered(name, outs[0], getattr(like, _METHODS[method][name])(**{"axis": 0, **kwargs}))
    known = name in vars(elementwise)["__all__"] or name in ("matmul", "vecdot")
    if not known or method not in ("__call__", "outer") or len(outs) > 1 or set(kwargs) - {"dtype", "axis"}:
        _refuse(
            f"numpy.{name}"
            + ("" if method == "__call__" else f".{method}")
            + "".join(f" with {key}=" for key in kwargs)
        )
    if (dtype := kwargs.pop("dtype", None)) is not None:
        inputs = tuple([converted(name, x, dtype, like) for x in inputs])
    if method == "outer":
        a, b = (as_array(name, x, like) for x in inputs)
        inputs = a.reshape((*a.shape, *[1] * b.ndim)), b
    return _delivered(name, outs[0], getattr(_namespace, name)(*inputs, **kwargs))


class NamespaceInfo:
    """What this library supports. Every device has the same types."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> str:
        return state.backend.name

    def devices(self) -> tuple[str, ...]:
        return ("webgl", "numpy") if sys.platform == "emscripten" else ("numpy",)

    def default_dtypes(self, *, device: str | None = None) -> dict[str, np.dtype]:
        return {"real floating": FLOAT32, "integral": INT32, "indexing": INT32}

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, np.dtype]:
        """The standard's types that arrays can have. float16 is not one of the standard's."""
        chosen = [dtype for dtype in DTYPES if kind is None or np.isdtype(dtype, kind)]
        return {dtype.name: dtype for dtype in chosen if dtype != np.float16}


__array_namespace_info__ = NamespaceInfo

"""Answering NumPy's functions, and the array API standard's questions, with our own."""

import sys
from typing import Any, NoReturn

import numpy as np

from .._ir.dtypes import COMPLEX_DTYPES, DTYPES
from .._lazy import state
from .array import Array
from .dtypes import result_type
from .shapes import MAX_RANK

_namespace = sys.modules["pywebgl"]


def _refuse(module: str, name: str) -> NoReturn:
    from .absent import advice

    hint = advice("numpy", name) if module == "numpy" else None
    raise TypeError(
        f"{module}.{name}: pywebgl has no GPU form of this{f'; {hint}' if hint else ''}. "
        "To run it on the CPU, pass x.numpy()"
    )


def _ours(module: str, name: str) -> Any:
    package, _, inner = module.partition(".")
    found = (
        getattr(_namespace, inner)
        if inner in ("linalg", "fft") and inner in _namespace.__all__
        else _namespace
    )
    if package != "numpy" or (inner and found is _namespace) or name not in found.__all__:
        _refuse(module, name)
    return getattr(found, name)


def call_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`np.sum(x)` and the like."""
    given = {name: value for name, value in kwargs.items() if name != "out" or value is not None}
    return _ours(function.__module__, function.__name__)(*args, **given)


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`np.sin(x)`, `np.add.reduce(x)`, `np.add.at(x, ...)`, and operators with a NumPy array on the left."""
    function = _ours("numpy", ufunc.__name__)
    return (function if method == "__call__" else getattr(function, method))(*inputs, **kwargs)


def einops_backend(base: type) -> type:
    """The class through which einops works on our arrays. `base` supplies what array methods can do."""
    pw = _namespace

    class Backend(base):  # type: ignore[misc]
        framework_name = "pywebgl"

        def is_appropriate_type(self, tensor: Any) -> bool:
            return isinstance(tensor, Array)

        def is_float_type(self, x: Array) -> bool:
            return x.dtype.kind in "fc"

        def __init__(self) -> None:
            self.from_numpy, self.arange, self.add_axis = pw.asarray, pw.arange, pw.expand_dims
            self.stack_on_zeroth_dimension, self.concat = pw.stack, pw.concat
            self.tile, self.einsum = pw.tile, pw.einsum

        def to_numpy(self, x: Array) -> np.ndarray:
            return x.numpy()

    return Backend


class NamespaceInfo:
    """What this library supports. Every device has the same types."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> str:
        return state.backend.name

    def devices(self) -> tuple[str, ...]:
        return ("webgl", "numpy") if sys.platform == "emscripten" else ("numpy",)

    def default_dtypes(self, *, device: str | None = None) -> dict[str, np.dtype]:
        kinds = {"real floating": 0.0, "complex floating": 0j, "integral": 0, "indexing": 0}
        return {kind: result_type(value) for kind, value in kinds.items()}

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, np.dtype]:
        """The standard's types that arrays can have. float16 is not one of the standard's."""
        chosen = [dtype for dtype in (*DTYPES, *COMPLEX_DTYPES) if kind is None or np.isdtype(dtype, kind)]
        return {dtype.name: dtype for dtype in chosen if dtype != np.float16}


__array_namespace_info__ = NamespaceInfo

"""Users' own GLSL, as a function of arrays."""

import numbers
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ._arrays import Array, core
from ._arrays.convert import ArrayLike, as_array, as_type
from ._arrays.core import with_gradient
from ._arrays.dtypes import as_dtype
from ._arrays.narrow import in_32_bits
from ._arrays.reductions import any as any_true
from ._arrays.shapes import as_shape
from ._errors import ShaderError
from ._ir import CustomKernel, Shape, has_graphics
from ._ir import primitives as ir
from ._ir.custom import without_comments
from ._ir.dtypes import BOOL, FLOAT32, FLOAT64, INT32, UINT32
from ._lazy.narrowing import NARROW
from ._lazy.node import CONSTANT

__all__ = ["kernel"]

_NAME = re.compile(r"(?!gl_|webgl_|GL_|\w*__)[A-Za-z](\w*[A-Za-z0-9])?", re.ASCII)
# These would compile, and give values that mean nothing.
_REFUSED = re.compile(r"\b(discard|uniform|gl_\w+|dFdx|dFdy|fwidth)\b")
_PARAM_TYPES = {"float": FLOAT32, "int": INT32, "uint": UINT32, "bool": BOOL}
_BOUNDARIES = ("edge", "wrap", "constant")
_MOST_ARRAYS = 16  # the samplers of a small device
_MOST_PARAMS = 128


class Kernel:
    """What `kernel` returns."""

    def __init__(
        self, description: CustomKernel, param_types: Sequence[np.dtype], gradient: Callable[..., Any] | None
    ) -> None:
        self._description, self._param_types, self._gradient = description, param_types, gradient
        self._compiles_for: set[Hashable] = set()

    def __call__(self, /, *inputs: ArrayLike, shape: Any = None, dtype: Any = None, **params: Any) -> Array:
        """Run the body for each element. `shape` and `dtype` default to the first input's."""
        description = self._description
        if len(inputs) != len(description.inputs) or params.keys() != set(description.params):
            raise TypeError(
                f"kernel: it takes the arrays {list(description.inputs)} and the keywords "
                f"{list(description.params)}, but was given {len(inputs)} and {list(params)}"
            )
        like = next((x for x in (*inputs, *params.values()) if isinstance(x, Array)), None)
        backend = core.backend_of(like)
        if not has_graphics(backend):
            raise ValueError(f"kernel: GLSL runs on the webgl backend only, not {backend.name}")
        arrays = [as_array("kernel", x, like) for x in inputs]
        if shape is None and not arrays:
            raise TypeError("kernel: with no inputs, the call needs shape=")
        shape = arrays[0].shape if shape is None else as_shape("kernel", shape)
        dtype = as_dtype("kernel", dtype) if dtype is not None else arrays[0].dtype if arrays else FLOAT32
        for found in (dtype, *(x.dtype for x in arrays)):
            if found == FLOAT64 or found.kind == "c":
                raise TypeError(f"kernel: GLSL has no {found}; convert to float32, or pass the parts apart")
        arrays = [in_32_bits(x, _too_wide(name)) for name, x in zip(description.inputs, arrays, strict=True)]
        wanted, dtype = dtype, NARROW.get(dtype, dtype)
        if len(shape) != len(description.coordinates):
            raise ValueError(
                f"kernel: the index {', '.join(description.coordinates)!r} does not fit the shape {shape}"
            )
        if 0 not in shape and any(x.size == 0 for x in arrays):
            raise ValueError(f"kernel: an input is empty, but the result's shape is {shape}")
        scalars = [
            _parameter(name, params[name], kind, like)
            for name, kind in zip(description.params, self._param_types, strict=True)
        ]
        if len(arrays) + sum(x._node.op is not CONSTANT for x in scalars) > _MOST_ARRAYS:
            raise ValueError(f"kernel: at most {_MOST_ARRAYS} inputs and parameters may be arrays")

        forms = tuple([(x.dtype, x.ndim) for x in arrays])
        if (forms, dtype) not in self._compiles_for:
            backend.check_kernel(description, forms, self._param_types, dtype)
            self._compiles_for.add((forms, dtype))
        operands = [*arrays, *scalars] or [core.constant(0, (), INT32)]  # a primitive has at least one
        if backend.may_cut_short(description):
            result = _watched(description, operands, shape, dtype)
        else:
            result = core.apply(ir.UserKernel(description, shape, dtype), *operands)
        result = core.cast(result, wanted)
        return result if self._gradient is None else self._differentiable(result, arrays, params)

    def _differentiable(self, result: Array, arrays: list[Array], params: dict[str, Any]) -> Array:
        # Copies, since the caller may write to a parameter before the gradient is taken.
        params = {name: core.snapshot(x) if isinstance(x, Array) else x for name, x in params.items()}
        count = len(arrays)

        def rule(grad: Array, result: Array, *operands: Array) -> Sequence[Array | None]:
            assert self._gradient is not None
            inputs, tuned = operands[:count], operands[count:]
            found = self._gradient(grad, result, *inputs, **params)
            found = tuple(found) if isinstance(found, (tuple, list)) else (found,)
            if len(found) != len(inputs):
                raise ValueError(f"kernel: the gradient gave {len(found)} values for {len(inputs)} inputs")
            for name, x, slope in zip(self._description.inputs, inputs, found, strict=True):
                if slope is not None and not (isinstance(slope, Array) and slope.shape == x.shape):
                    raise ValueError(
                        f"kernel: the gradient by {name} must be None or an array of shape {x.shape}"
                    )
            return (*found, *tuned)

        tuned = [with_gradient(x, [x], _refuse(name)) for name, x in params.items() if isinstance(x, Array)]
        return with_gradient(result, [*arrays, *tuned], rule)


def _too_wide(name: str) -> str:
    return f"kernel: {name} holds a value that does not fit the 32 bits of GLSL's integers"


def _watched(description: CustomKernel, operands: list[Array], shape: Shape, dtype: np.dtype) -> Array:
    """The kernel's result, such that a read raises if the driver ended any element's loops early."""
    pairs = core.apply(ir.UserKernel(description._replace(watched=True), (*shape, 2), dtype), *operands)
    result, cut_short = (core.window(pairs, (*[0] * len(shape), at), (*shape, 1)) for at in (0, 1))
    message = "kernel: this driver ends an element's loops after 65,535 rounds in all; do less in each call"
    return core.checked(
        core.reshape(result, shape), any_true(core.reshape(cut_short, shape)), message, ShaderError
    )


def _refuse(name: str) -> Callable[..., Any]:
    """A rule that runs only if a gradient by the parameter is wanted, which would otherwise come out as 0."""

    def rule(*_: Array) -> None:
        raise ValueError(f"kernel: there is no gradient by the parameter {name}; make it an input")

    return rule


def _parameter(name: str, value: Any, dtype: np.dtype, like: Array | None) -> Array:
    if isinstance(value, Array) and value.ndim == 0:
        whole = value.dtype.kind != "f"
    elif isinstance(value, (numbers.Real, np.bool_)):
        whole = isinstance(value, (numbers.Integral, np.bool_))
    else:
        raise TypeError(f"kernel: the parameter {name} must be a number or a rank-0 array")
    if dtype.kind != "f" and not whole:
        raise TypeError(f"kernel: the parameter {name} is {dtype}, but was given a float")
    if isinstance(value, Array) and dtype.kind in "iu":
        value = in_32_bits(value, _too_wide(name))
    return as_type("kernel", value, dtype, like)  # type: ignore[arg-type]


def _listed(what: str, items: str | Sequence[str]) -> list[str]:
    if isinstance(items, str):
        items = items.split(",") if items.strip() else []
    if not isinstance(items, Sequence) or not all(isinstance(item, str) for item in items):
        raise TypeError(f"kernel: {what} must be names, in a list or separated by commas")
    return [item.strip() for item in items]


def _check_names(description: CustomKernel) -> None:
    chosen = [*description.coordinates, *description.inputs, *description.params]
    for name in chosen:
        if not _NAME.fullmatch(name):
            raise ValueError(f"kernel: {name!r} is not a GLSL name")
    taken = [*chosen, "shape", "dtype", *(f"{name}_shape" for name in description.inputs)]
    for name in chosen:
        if taken.count(name) > 1:
            raise ValueError(f"kernel: the name {name!r} is already taken")


def kernel(
    body: str,
    *,
    index: str | Sequence[str],
    inputs: str | Sequence[str] = (),
    params: str | Sequence[str] = (),
    header: str = "",
    boundary: str = "edge",
    gradient: Callable[..., Any] | None = None,
) -> Kernel:
    """A function of arrays from the GLSL statements that `return` one element of its result.

    `index` names the element's coordinates. The body reads each of `inputs` as a function, `a(i, j)`.
    `params` are floats, unless declared as in "int steps"; new values compile nothing. `header` holds
    functions and constants. A read outside an input gives the nearest element ("edge"), wraps around
    ("wrap") or gives zero ("constant"), as `boundary` says. `gradient(grad, result, *inputs, **params)`
    returns an array or None for each input.
    """
    for part, code in (("body", body), ("header", header)):
        if not isinstance(code, str):
            raise TypeError(f"kernel: the {part} must be GLSL text, not a {type(code).__name__}")
        if refused := _REFUSED.search(without_comments(code)):
            raise ValueError(
                f"kernel: the {part} uses `{refused[0]}`, which has no meaning for an array's element"
            )
    if boundary not in _BOUNDARIES:
        raise ValueError(f"kernel: the boundary is one of {_BOUNDARIES}, not {boundary!r}")
    if gradient is not None and not callable(gradient):
        raise TypeError("kernel: the gradient must be a function")
    declared = [item.rpartition(" ") for item in _listed("params", params)]
    types = [kind.strip() or "float" for kind, _, _ in declared]
    if unknown := set(types).difference(_PARAM_TYPES):
        raise ValueError(f"kernel: a parameter is float, int, uint or bool, not {min(unknown)!r}")
    names = (_listed("index", index), _listed("inputs", inputs), [name for _, _, name in declared])
    description = CustomKernel(body, header, tuple(names[0]), tuple(names[1]), tuple(names[2]), boundary)
    if len(description.inputs) > _MOST_ARRAYS or len(description.params) > _MOST_PARAMS:
        raise ValueError(f"kernel: the limits are {_MOST_ARRAYS} inputs and {_MOST_PARAMS} parameters")
    _check_names(description)
    return Kernel(description, [_PARAM_TYPES[kind] for kind in types], gradient)

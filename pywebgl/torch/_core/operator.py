"""The decorator that makes a function of arrays one of `torch`, a method of `Tensor`, or both."""

import functools
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.convert import first_array
from ..._arrays.dtypes import is_beyond_single
from ..._ir.dtypes import INTEGER_RANGES
from . import dtypes, mode
from .calls import edge_of, run, store
from .devices import drop_placement
from .overriding import overridable
from .tensor import FUNCTIONS, Tensor

Function = Callable[..., Any]

# PyTorch accepts NumPy's names for these.
_SYNONYMS = {"axis": "dim", "keepdims": "keepdim", "x": "input", "a": "input", "x1": "input", "x2": "other"}


def operator(
    names: str = "",
    *,
    function: bool = True,
    method: bool = True,
    attribute: bool = False,
    inplace: bool = False,
    promote: str = "",
    floating: bool = False,
    scalars: bool = False,
    view: bool = False,
    factory: bool = False,
    differentiable: bool = True,
    exact: bool = False,
    returns: str = "",
    grad_name: str = "",
) -> Callable[[Function], Function]:
    """Decorate a function that has PyTorch's signature, and gets arrays for tensors and NumPy's types.

    - `names`: its name and aliases; by default the function's own. `function`, `method` and `attribute` say
      whether `torch` and `Tensor` get them. Any operator takes `out=`.
    - `inplace`: `Tensor` also gets `name_`, which writes the result into the first argument.
    - `promote`: the parameters that are brought to PyTorch's common type, a float one if `floating`. Lists
      count item by item, and None is left. Numbers become arrays, unless `scalars` is set and they fit.
    - `view`: a result that is a view of the first argument shares its memory; no other result ever does.
    - `factory`: it takes `device`, `layout`, `pin_memory`, `memory_format` and `requires_grad`, and its
      result has no history.
    - `exact`: see `run`. `returns`: the fields of the named tuple that a returned tuple becomes.
    """

    def decorate(formula: Function) -> Function:
        aliases = names.split() or [formula.__name__]
        name = aliases[0]
        body = _promoting(formula, promote.split(), floating, scalars) if promote else formula
        fields = namedtuple(name, returns) if returns else None  # type: ignore[misc]
        label, tracks = grad_name or name, differentiable and not factory
        parameters = _parameters(formula)

        def plain(*args: Any, **kwargs: Any) -> Any:
            out, requires_grad = None, False
            if kwargs:
                out = kwargs.pop("out", None)
                if factory:
                    requires_grad = kwargs.pop("requires_grad", False)
                    drop_placement(name, kwargs)
                    if isinstance(out, Tensor) and kwargs.get("dtype") is None and "dtype" in parameters:
                        kwargs["dtype"] = out.dtype
                _respell(kwargs, parameters)
                if not args and parameters and parameters[0] in kwargs and (view or not factory):
                    args = (kwargs.pop(parameters[0]),)
            result = run(label, body, args, kwargs, tracks, view, exact or factory)
            if out is not None:
                result = _into(name, out, result)
            if requires_grad:
                result.requires_grad_()
            return fields(*result) if fields is not None and isinstance(result, tuple) else result

        public = overridable(functools.wraps(formula)(plain), name)

        def in_place(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
            result = plain(self, *args, **kwargs)
            if view:
                return _reshape_in_place(self, result)
            return store(f"{name}_", self, result)

        public.in_place = overridable(in_place, f"{name}_")  # type: ignore[attr-defined]
        for alias in aliases:
            if function and not attribute:
                FUNCTIONS[alias] = public
            if method:
                setattr(Tensor, alias, property(public) if attribute else public)
            if inplace:
                setattr(Tensor, f"{alias}_", public.in_place)  # type: ignore[attr-defined]
        return public

    return decorate


def lifted(formula: Function, name: str = "", **options: Any) -> Function:
    """`operator`, for a function that neither `torch` nor `Tensor` gets, such as one of `torch.linalg`."""
    return operator(name, function=False, method=False, **options)(formula)


def composite(
    names: str = "", *, function: bool = True, method: bool = True
) -> Callable[[Function], Function]:
    """Give `torch` and `Tensor` a function that takes the tensors themselves."""

    def decorate(body: Function) -> Function:
        for alias in names.split() or [body.__name__]:
            if function:
                FUNCTIONS[alias] = body
            if method:
                setattr(Tensor, alias, body)
        return body

    return decorate


def _parameters(formula: Function) -> Sequence[str]:
    code = getattr(formula, "__code__", None)
    return () if code is None else code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _respell(kwargs: dict[str, Any], parameters: Sequence[str]) -> None:
    for key in _SYNONYMS.keys() & kwargs.keys():
        if key not in parameters and _SYNONYMS[key] in parameters and _SYNONYMS[key] not in kwargs:
            kwargs[_SYNONYMS[key]] = kwargs.pop(key)
    if isinstance(kwargs.get("dtype"), type):
        kwargs["dtype"] = dtypes.as_numpy(kwargs["dtype"])


def _promoting(formula: Function, names: list[str], floating: bool, scalars: bool) -> Function:
    parameters, positional = _parameters(formula), formula.__code__.co_argcount
    places = [(name, at if (at := parameters.index(name)) < positional else 1 << 30) for name in names]

    def body(*given: Any, **kwargs: Any) -> Any:
        args = list(given)
        slots: list[tuple[Any, Any]] = []
        for name, at in places:
            owner, key = (args, at) if at < len(args) else (kwargs, name)  # type: Any, Any
            value = owner[key] if owner is args else kwargs.get(name)
            if isinstance(value, (list, tuple)):
                owner[key] = items = list(value)
                slots += [(items, index) for index in range(len(items))]
            elif value is not None:
                slots.append((owner, key))
        if slots:
            values = promoted(*[owner[key] for owner, key in slots], floating=floating, scalars=scalars)
            for (owner, key), value in zip(slots, values, strict=True):
                owner[key] = value
        return formula(*args, **kwargs)

    return body


def promoted(*operands: Any, floating: bool = False, scalars: bool = False) -> list[Any]:
    """Arrays and numbers, as arrays of PyTorch's common type. With `scalars`, numbers that fit it stay."""
    dtype, like = dtypes.common_type(operands), first_array(operands)
    if floating and dtype.kind not in "fc":
        dtype = mode.default_float
    return [converted(x, dtype, like, scalars and like is not None) for x in operands]


def converted(x: Any, dtype: np.dtype, like: Array | None = None, scalars: bool = False) -> Any:
    """An array or a number in this type. An integer that does not fit wraps."""
    if isinstance(x, Array):
        return x if x._value.dtype is dtype else core.cast(x, dtype)
    if dtype.kind in "iu":
        lowest, highest = INTEGER_RANGES[dtype]
        x = (int(x) - lowest) % (highest - lowest + 1) + lowest
    elif dtype.kind == "f":
        x = float(x)
        if dtype.itemsize < 8 and is_beyond_single(x):
            x *= float("inf") if abs(x) > 1 else 0.0
    else:
        x = bool(x) if dtype.kind == "b" else complex(x)
    return x if scalars else core.constant(x, (), dtype, like)


def _into(name: str, out: Any, result: Any) -> Any:
    if not isinstance(out, Tensor):
        return tuple([_into(name, *pair) for pair in zip(out, result, strict=True)])
    if mode.grad_enabled and (edge_of(result) or edge_of(out)):
        raise RuntimeError(
            f"{name}(): functions with out=... arguments don't support automatic differentiation, "
            "but one of the arguments requires grad."
        )
    if out._array.shape != result._array.shape:
        out._array = core.filled(0, out._array, result._array.shape)._mutable()
    return store(name, out, result)


def _reshape_in_place(x: Tensor, view: Tensor) -> Tensor:
    """As `x.squeeze_()` does: `x` becomes the view, of a new base if it had none."""
    if view is x:
        return x
    if x._requires_grad and mode.grad_enabled:
        raise RuntimeError("a leaf Variable that requires grad is being used in an in-place operation.")
    x._array = view._array
    if mode.grad_enabled:
        x._edge = view._edge
    return x

"""`torch._foreach_add_` and its like, which optimisers call: a method for each tensor of a list."""

from collections.abc import Callable, Sequence
from typing import Any

from .tensor import Tensor

_METHODS = (
    "abs acos add addcdiv addcmul asin atan ceil clamp_max clamp_min copy cos cosh div erf erfc exp expm1 "
    "floor frac lerp lgamma log log10 log1p log2 max maximum minimum mul neg norm pow reciprocal round rsqrt "
    "sigmoid sign sin sinh sqrt sub tan tanh trunc zero"
)
_AS_METHODS = {"maximum": "clamp_min", "minimum": "clamp_max"}  # which also take numbers, and work in place
_KEYWORDS = {"scalars": "value", "ord": "p"}


def over_lists(name: str) -> Callable[..., Any]:
    op, in_place = name.removeprefix("_foreach_").removesuffix("_"), name.endswith("_")
    if op not in _METHODS.split():
        raise AttributeError(f"module 'torch' has no attribute {name!r} in pywebgl.torch")
    method = getattr(Tensor, _AS_METHODS.get(op, op) + "_" * in_place)

    def function(tensors: Sequence[Tensor], *args: Any, **kwargs: Any) -> Any:
        if not tensors or not isinstance(tensors, (list, tuple)):
            raise RuntimeError(f"{name}: expects a list of at least one tensor")
        if op.startswith("addc") and len(args) == 3:
            kwargs["value"] = args[2]
            args = args[:2]
        if any(isinstance(x, (list, tuple)) and len(x) != len(tensors) for x in (*args, *kwargs.values())):
            raise RuntimeError(f"{name}: the lists must have the same length")
        results = [
            method(
                x,
                *[_item(given, at) for given in args],
                **{_KEYWORDS.get(key, key): _item(given, at) for key, given in kwargs.items()},
            )
            for at, x in enumerate(tensors)
        ]
        return tensors if in_place else tuple(results)

    function.__name__ = function.__qualname__ = name
    return function


def _item(given: Any, at: int) -> Any:
    return given[at] if isinstance(given, (list, tuple)) else given

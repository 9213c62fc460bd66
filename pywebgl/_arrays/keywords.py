"""Giving public functions the keywords that NumPy's share, such as `out=`, and ufuncs their methods.

Operators, and the library's own calls, use the bare functions. The work is done in `ufuncs`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function")

_OUT = frozenset({"out"})
_SHARED = {
    **dict.fromkeys(("sum", "prod", "max", "min", "amax", "amin"), _OUT | {"where", "initial"}),
    **dict.fromkeys(("all", "any", "mean", "std", "var"), _OUT | {"where"}),
    **dict.fromkeys(
        "argmax argmin around choose clip compress concat concatenate cumprod cumsum cumulative_prod "  # noqa: SIM905
        "cumulative_sum dot einsum fix isneginf isposinf median nanargmax nanargmin nancumprod nancumsum "
        "nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar outer "
        "percentile ptp quantile round stack take trace".split(),
        _OUT,
    ),
}


def _later(name: str, /, *args: Any, **keywords: Any) -> Any:
    from . import ufuncs

    return getattr(ufuncs, name)(*args, **keywords)


@functools.cache  # so that synonyms stay one object
def _as_ufunc(function: Callable[..., Any], inputs: int) -> Any:
    def unary(x: Any, /, *out: Any, **keywords: Any) -> Any:
        return _later("call", function, (x,), out, keywords) if out or keywords else function(x)

    def binary(x1: Any, x2: Any, /, *out: Any, **keywords: Any) -> Any:
        return _later("call", function, (x1, x2), out, keywords) if out or keywords else function(x1, x2)

    public = functools.update_wrapper(unary if inputs == 1 else binary, function)
    for method in ("at",) if inputs == 1 else ("at", "reduce", "accumulate", "reduceat", "outer"):
        setattr(public, method, functools.partial(_later, method, function))
    return public


@functools.cache
def _accepting(function: Callable[..., Any], shared: frozenset[str]) -> Any:
    @functools.wraps(function)
    def public(*args: Any, **keywords: Any) -> Any:
        if shared.isdisjoint(keywords):
            return function(*args, **keywords)
        return _later("call_with_shared", function, *args, **keywords)

    return public


def with_keywords(name: str, item: Function) -> Function:
    """What the public name `name` stands for: `item`, with the keywords that NumPy has under that name."""
    if name in _SHARED:
        return cast(Function, _accepting(item, _SHARED[name]))
    ufunc = vars(np).get(name)
    return cast(Function, _as_ufunc(item, ufunc.nin)) if type(ufunc) is np.ufunc else item

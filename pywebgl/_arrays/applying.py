"""Calling a Python function on the parts of an array."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .array import Array
from .convert import ArrayLike, as_array, first_array, from_host
from .manipulation import stack
from .shapes import Sizes, as_axes, as_axis
from .views import expand_dims, moveaxis

__all__ = ["apply_along_axis", "apply_over_axes", "vectorize"]


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """`func1d` of each line along `axis`. It is called once for each; `vmap` would call it once in all."""
    x = as_array("apply_along_axis", arr)
    axis = as_axis("apply_along_axis", axis, x.ndim)
    lines = moveaxis(x, axis, -1)
    others = lines.shape[:-1]
    if 0 in others:
        raise ValueError(f"apply_along_axis: the shape {x.shape} has no lines along axis {axis}")
    results = stack(
        [as_array("apply_along_axis", func1d(lines[at], *args, **kwargs), x) for at in np.ndindex(others)]
    )
    added = results.ndim - 1
    return moveaxis(results.reshape(others + results.shape[1:]), range(-added, 0), range(axis, axis + added))


def apply_over_axes(func: Callable[..., Any], a: ArrayLike, axes: Sizes) -> Array:
    """`func(a, axis)` for each axis in turn, keeping the axes that it removes."""
    x = as_array("apply_over_axes", a)
    for axis in as_axes("apply_over_axes", axes, x.ndim):
        result = func(x, axis)
        if x.ndim - result.ndim not in (0, 1):
            raise ValueError(f"apply_over_axes: the function turned the shape {x.shape} into {result.shape}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x


def vectorize(pyfunc: Callable[..., Any], otypes: Any = None, **options: Any) -> Callable[..., Any]:
    """A function of arrays, from one of Python numbers. It takes NumPy's options.

    Differs: Python cannot run on the GPU, so the arguments are read and the results uploaded. See `vmap`.
    """
    on_host = np.vectorize(pyfunc, otypes, **options)

    def read(x: Any) -> Any:
        return x.numpy() if isinstance(x, Array) else x

    @functools.wraps(pyfunc)
    def function(*args: Any, **kwargs: Any) -> Any:
        like = first_array((*args, *kwargs.values()))
        results = on_host(*map(read, args), **{name: read(x) for name, x in kwargs.items()})
        if isinstance(results, tuple):
            return tuple([from_host("vectorize", x, x.dtype if otypes else None, like) for x in results])
        return from_host("vectorize", results, results.dtype if otypes else None, like)

    return function

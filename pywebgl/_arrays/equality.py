"""Comparing whole arrays. Each answer is a Python bool, so it waits for the GPU."""

from .convert import ArrayLike, as_array, first_array
from .elementwise import isclose, isnan

__all__ = ["allclose", "array_equal"]


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(x1: ArrayLike, x2: ArrayLike, /, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal."""
    a, b = (as_array("array_equal", x, first_array((x1, x2))) for x in (x1, x2))
    return a.shape == b.shape and bool(((a == b) | (isnan(a) & isnan(b)) if equal_nan else a == b).all())

"""NumPy's functions, by NumPy's topics. They validate their arguments and record primitives."""

from . import methods as methods
from .array import Array

__all__ = ["Array"]

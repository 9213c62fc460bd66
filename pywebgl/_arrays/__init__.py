"""Array functions: validate, work out the result's shape and type, and record primitives."""

# First, because its methods import the function modules, which all need the class.
from .array import Array

__all__ = ["Array"]

"""NumPy's functions, by NumPy's topics. They validate their arguments and record primitives."""

from types import ModuleType

from .._lazy import state
from . import methods as methods
from .array import Array

__all__ = ["Array"]


def _complex_rules() -> ModuleType:
    from . import complex_numbers

    return complex_numbers


state.complex_rules = _complex_rules

"""The arrays that training changes."""

from __future__ import annotations

import weakref
from typing import Any

from .._arrays import Array
from .._arrays.convert import ArrayLike, as_array
from .._lazy.trace import guarded


class Parameter(Array):
    """An array that a `Module` lists in `parameters()`. It starts as a copy of `data`."""

    __slots__ = ("_listed_by", "_requires_grad")

    def __init__(self, data: ArrayLike, requires_grad: bool = True) -> None:
        super().__init__(as_array("Parameter", data)._node)
        self._requires_grad = self._allowed(requires_grad)
        self._listed_by: list[weakref.ref[Any]] = []  # the modules that have given it a name

    def _allowed(self, wanted: bool) -> bool:
        if wanted and self.dtype.kind != "f":
            raise TypeError(f"Parameter: {self.dtype} has no gradient; pass floats, or requires_grad=False")
        return bool(wanted)

    @property
    def requires_grad(self) -> bool:
        """False freezes the parameter: it gets no gradient. This is part of a compiled signature."""
        return bool(guarded(self, "_requires_grad"))

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        guarded(self, "_requires_grad")  # a trace depends on the value that it found, not the one it set
        self._requires_grad = self._allowed(wanted)

    def requires_grad_(self, requires_grad: bool = True) -> Parameter:
        """Set `requires_grad`, and return the parameter."""
        self.requires_grad = requires_grad
        return self

    def __copy__(self) -> Parameter:
        return Parameter(self, self._requires_grad)

    def __deepcopy__(self, memo: Any) -> Parameter:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return Parameter, (Array(self._node), self._requires_grad)

    __hash__ = object.__hash__  # type: ignore[assignment]  # so that parameters can be put in sets

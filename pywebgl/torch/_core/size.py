"""A tensor's shape."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Self


class Size(tuple[int, ...]):
    """The tuple of a tensor's sizes."""

    __slots__ = ()

    def __new__(cls, sizes: Iterable[Any] = ()) -> Self:
        return tuple.__new__(cls, map(operator.index, sizes))

    def numel(self) -> int:
        return math.prod(self)

    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return Size(found) if type(key) is slice else found

    def __add__(self, other: Any) -> Any:
        return _sized(tuple(self) + tuple(other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return _sized(tuple(other) + tuple(self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: Any) -> Any:
        return Size(tuple(self) * times)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def _sized(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return Size(items) if all(isinstance(item, int) for item in items) else items

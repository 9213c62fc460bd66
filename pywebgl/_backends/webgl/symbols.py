"""Sizes that remember what is done with them, so that planning can be repeated for other sizes cheaply.

Planning is ordinary Python on integers. Given `Symbol`s in their place it runs just the same, and a
`Formulas` notes every sum that it works out and every question that it asks. Other numbers that answer
the questions alike would have taken the same branches, so doing the sums again gives their plan.

A symbol is no `int`, so nothing can learn its value unnoticed: `range(n)` asks for it outright. The one
exception is a set or dict that lacks it, so planning may use those only where a miss is safe.
"""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
Picker = Callable[[Sequence[Any]], tuple[Any, ...]]

_ANY_ANSWER = object()
_IN_TEXT = re.compile(r"\{(\d+)\}")


def picker(places: Sequence[int]) -> Picker:
    """A function that takes those places of a sequence, as a tuple."""
    if len(places) > 1:
        return operator.itemgetter(*places)
    return (lambda items: (items[places[0]],)) if places else lambda items: ()


class Formulas:
    """A table of numbers, and the steps that fill it from the first few."""

    def __init__(self, given: Sequence[int]) -> None:
        self._table: list[Any] = list(given)
        # Of each step and each constant, so that none is there twice. `(int, 5)` can be a key of both.
        self._places: dict[Any, int] = {}
        self._constant_places: dict[Any, int] = {}
        self._steps: dict[int, tuple[int, Callable[..., Any], Picker, Any]] = {}
        self._pickers: dict[tuple[int, ...], Picker] = {}
        self.given: list[Any] = [Symbol(self, place, value) for place, value in enumerate(given)]

    def table_for(self, given: Sequence[int]) -> list[Any] | None:
        """None if these numbers answer any question differently."""
        table = [*given, *self._table[len(given) :]]
        for place, function, operands, answer in self._steps.values():
            table[place] = value = function(*operands(table))
            if answer is not _ANY_ANSWER and value != answer:
                return None
        return table

    def picker(self, items: Sequence[Any]) -> Picker:
        """A function from a table to the values that `items`, symbols or not, have in it.

        Equal items get the very same function.
        """
        places = tuple([self._place(item) for item in items])
        return self._pickers.get(places) or self._pickers.setdefault(places, picker(places))

    def apply(self, function: Callable[..., Any], *operands: Any) -> Symbol:
        places = [self._place(operand) for operand in operands]
        key = (function, *places)
        place = self._places.get(key)
        if place is None:
            pick = picker(places)
            self._table.append(function(*pick(self._table)))
            place = self._places[key] = len(self._table) - 1
            self._steps[place] = (place, function, pick, _ANY_ANSWER)
        return Symbol(self, place, self._table[place])

    def ask(self, function: Callable[..., Any], *operands: Any) -> Any:
        """The function's plain answer, which other numbers must then give too."""
        answer = self.apply(function, *operands)
        self._steps[answer.place] = (*self._steps[answer.place][:3], answer.value)
        return answer.value

    def ask_of_text(self, function: Callable[[str], Any], text: str) -> Any:
        """`ask`, of text in which symbols were printed."""
        symbols = [Symbol(self, int(place), None) for place in _IN_TEXT.findall(text)]
        blanks = _IN_TEXT.sub("{}", text)
        return self.ask(lambda *numbers: function(blanks.format(*numbers)), *symbols)

    def _place(self, item: Any) -> int:
        if type(item) is Symbol:
            assert item.formulas is self, "a symbol has outlived its plan"
            return item.place
        place = self._constant_places.setdefault((type(item), item), len(self._table))
        if place == len(self._table):
            self._table.append(item)
        return place


def _arithmetic(function: Callable[..., Any], neutral: int | None = None, swap: bool = False) -> Any:
    def method(self: Symbol, other: Any) -> Any:
        if not isinstance(other, (int, float, Symbol)):
            return NotImplemented
        if type(other) is int:
            if other == neutral:
                return self
            if other == 0 and function is operator.mul:
                return 0
        return self.formulas.apply(function, *((other, self) if swap else (self, other)))

    return method


def _question(function: Callable[..., Any]) -> Any:
    def method(self: Symbol, other: Any) -> Any:
        if not isinstance(other, (int, float, Symbol)):
            return NotImplemented
        return self.formulas.ask(function, self, other)

    return method


class Symbol:
    __slots__ = ("formulas", "place", "value")
    __array_ufunc__ = None

    def __init__(self, formulas: Formulas, place: int, value: Any) -> None:
        self.formulas, self.place, self.value = formulas, place, value

    __add__ = __radd__ = _arithmetic(operator.add, 0)
    __mul__ = __rmul__ = _arithmetic(operator.mul, 1)
    __and__ = __rand__ = _arithmetic(operator.and_)
    __sub__, __rsub__ = _arithmetic(operator.sub, 0), _arithmetic(operator.sub, swap=True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, swap=True)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv, 1), _arithmetic(operator.floordiv, swap=True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, swap=True)
    __lshift__, __rlshift__ = _arithmetic(operator.lshift), _arithmetic(operator.lshift, swap=True)
    __rshift__ = _arithmetic(operator.rshift)
    __eq__, __ne__ = _question(operator.eq), _question(operator.ne)
    __lt__, __le__ = _question(operator.lt), _question(operator.le)
    __gt__, __ge__ = _question(operator.gt), _question(operator.ge)

    def __neg__(self) -> Symbol:
        return self.formulas.apply(operator.neg, self)

    def __abs__(self) -> Symbol:
        return self.formulas.apply(abs, self)

    def bit_length(self) -> Symbol:
        return self.formulas.apply(int.bit_length, self)

    def __getattr__(self, field: str) -> Symbol:
        """A field of what a `formula` gave."""
        return self.formulas.apply(getattr, self, field)

    def __bool__(self) -> bool:
        return bool(self.formulas.ask(bool, self))

    def __index__(self) -> int:
        return int(self.formulas.ask(int, self))

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        """For `ask_of_text`. In GLSL it would be an error, and so cannot pass for a number."""
        return f"{{{self.place}}}"


def formula(function: F) -> F:
    """Make a function of plain values one step, so that its own branches ask nothing. It is cached too."""
    cached = functools.lru_cache(4096)(function)

    @functools.wraps(function)
    def step(*operands: Any) -> Any:
        for operand in operands:
            if type(operand) is Symbol:
                return operand.formulas.apply(cached, *operands)
        return cached(*operands)

    vars(step).update(cache_info=cached.cache_info, cache_clear=cached.cache_clear)
    return step  # type: ignore[return-value]


def settled(item: Any) -> Any:
    """Nested tuples with each symbol's value in its place, which other numbers must then give too."""
    if type(item) is Symbol:
        return item.formulas.ask(operator.pos, item)
    if not isinstance(item, tuple):
        return item
    parts = [settled(part) if isinstance(part, (tuple, Symbol)) else part for part in item]
    return item if all(map(operator.is_, parts, item)) else tuple.__new__(type(item), parts)

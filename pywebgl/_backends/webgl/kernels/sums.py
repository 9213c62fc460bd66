"""Adding up stored partial results."""

import operator
from collections.abc import Sequence

from ...._ir import Elementwise
from .access import Access
from .expression import Expression, Term
from .launch import Launches
from .map import map_elements, reshaped

_ADD = Elementwise("add_parts", operator.add, {"fiu": "a + b", "d": "f64_add(a, b)"})


def sum_of(launches: Launches, parts: Sequence[Access]) -> Access:
    """The sum of a few views of one shape and type."""
    dtype, shape = parts[0].dtype, parts[0].shape
    steps = [Term("load", 0, dtype)]
    for index in range(1, len(parts)):
        steps += [Term("load", index, dtype), Term("map", _ADD, dtype, (len(steps) - 1, len(steps)))]
    value = map_elements(launches, Expression(tuple(steps), tuple(parts)), shape)
    return reshaped(launches, Access.whole(value), shape)


def core_plus(earlier: Access) -> Expression:
    """A tail that adds its kernel's result to a stored one."""
    dtype = earlier.dtype
    steps = Term("core", None, dtype), Term("load", 0, dtype), Term("map", _ADD, dtype, (0, 1))
    return Expression(steps, (earlier,))

"""Loops whose body is planned once.

Every step has the same shapes, and its number is a value on the GPU. So a factorisation takes a few
shaders whatever its size, and Python only replays their draws.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

from .._arrays import core
from .._arrays.array import Array
from .._ir.dtypes import INT32
from .._lazy import state
from .._lazy.node import TRACED
from .._transforms.compile import Compiled

# step(number, *changing, *fixed) gives the next values of those that change.
Step = Callable[..., tuple[Array, ...]]

# The steps that go column by column work on a panel this wide. Products then update the rest.
_PANEL = 32


def panels(size: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + _PANEL, size)) for start in range(0, size, _PANEL))


def have_values(*arrays: Array) -> bool:
    """False under `compile` and `vmap`, which have to see every primitive."""
    return state.trace is None and all(x._node.depth < TRACED for x in arrays)


@functools.cache
def _counting(step: Step) -> Compiled[..., tuple[Array, ...]]:
    return Compiled(lambda number, *arrays: (number + 1, *step(number, *arrays)))


def repeat(step: Step, numbers: range, changing: Sequence[Array], *fixed: Array) -> Sequence[Array]:
    if len(numbers) <= 1 or not have_values(*changing, *fixed):
        for number in numbers:
            changing = step(core.constant(number, (), INT32, changing[0]), *changing, *fixed)
        return changing
    counter, replay = core.constant(numbers.start, (), INT32, changing[0]), _counting(step)
    for _ in numbers:
        counter, *changing = replay(counter, *changing, *fixed)
    return changing

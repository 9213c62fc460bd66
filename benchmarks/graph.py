"""A piece of work as a flat list of steps, so that it is written once and every runtime does the same.

Each runtime has a table from an op's name to its own best way of doing it. Shapes follow PyTorch: an array
of rank 4 or 5 is a batch of feature maps with channels first, and `conv` and `linear` weights put outputs
first. Both the host and the page import this module.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Ops = Mapping[str, Callable[..., Any]]


class Step(NamedTuple):
    result: str
    op: str
    arguments: Sequence[str]
    options: dict[str, Any]


class Graph:
    """Builds the steps. Values are names, and the last step gives the result."""

    def __init__(self) -> None:
        self.inputs: dict[str, np.ndarray] = {}
        self.weights: dict[str, np.ndarray] = {}
        self.steps: list[Step] = []
        self.rng = np.random.default_rng(0)

    def input(self, array: np.ndarray) -> str:
        """An array that is uploaded in every timed call."""
        name = f"x{len(self.inputs)}"
        self.inputs[name] = array
        return name

    def weight(self, array: np.ndarray | float) -> str:
        """An array that stays on the device."""
        name = f"w{len(self.weights)}"
        self.weights[name] = np.asarray(array, np.float32)
        return name

    def normal(self, *shape: int, scale: float = 1.0) -> np.ndarray:
        """Seeded float32 noise."""
        return (scale * self.rng.standard_normal(shape)).astype(np.float32)

    def __call__(self, op: str, *arguments: str, **options: Any) -> str:
        name = f"v{len(self.steps)}"
        self.steps.append(Step(name, op, arguments, options))
        return name


def evaluate(steps: Sequence[Step], ops: Ops, arrays: Mapping[str, Any]) -> Any:
    """The last step's result, worked out with one runtime's table."""
    values = dict(arrays)
    for result, op, arguments, options in steps:
        values[result] = ops[op](*(values[name] for name in arguments), **options)
    return values[result]


def unsigned_svd(linalg: Any, a: Any) -> tuple[Any, ...]:
    """Each library gives the singular vectors signs of its own, so their magnitudes are compared."""
    return tuple(map(abs, linalg.svd(a)))


def as_tuple(result: Any) -> tuple[Any, ...]:
    """A step gives one array or several."""
    return tuple(result) if isinstance(result, (tuple, list)) else (result,)

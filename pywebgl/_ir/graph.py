"""The form in which work reaches a backend, and what a backend offers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .shapes import Shape

Scalar = bool | int | float


class Instruction(NamedTuple):
    op: Any  # a primitive or a source; tables over them give each function its own class
    shape: Shape
    dtype: np.dtype
    inputs: tuple[int, ...]  # positions of earlier instructions


class Graph(NamedTuple):
    """Hashable, and free of values: inputs and constants are supplied by slot when it runs."""

    instructions: tuple[Instruction, ...]
    outputs: tuple[int, ...]


class Executable(Protocol):
    """A graph made ready to run many times."""

    def bind(self, fixed: Sequence[Any]) -> None:
        """Set the leading inputs, which seldom change. What follows from them alone may be kept."""

    def run(self, inputs: Sequence[Any], spent: Sequence[int] = ()) -> list[Any]:
        """Compute the outputs from the remaining inputs. `spent` is as in `Backend.run`."""

    async def warm_up(self, inputs: Sequence[Any]) -> None:
        """Do all that makes a first run slow, without blocking."""

    def sources(self, inputs: Sequence[Any]) -> list[str]:
        """The shaders that a run draws with."""


class Backend(Protocol):
    """Holds values, in a form of its own, and never changes one that may still be read."""

    name: str

    def upload(self, host: np.ndarray) -> Any:
        """Copy a C-contiguous array of a supported type."""

    def read(self, values: Sequence[Any]) -> list[np.ndarray]:
        """Copy values into new NumPy arrays."""

    async def read_async(self, values: Sequence[Any]) -> list[np.ndarray]: ...

    def holds(self, values: Sequence[Any]) -> bool:
        """False if a fault of the device is known to have destroyed any of the values."""

    def run(
        self, graph: Graph, constants: Sequence[Scalar], inputs: Sequence[Any], spent: Sequence[int] = ()
    ) -> list[Any]:
        """Nothing will read the inputs at the places `spent` again, so an `Update` may overwrite them."""

    def compile(
        self, graph: Graph, constants: Sequence[Scalar], fixed: int, carried: int, tune: float
    ) -> Executable:
        """The first `fixed` inputs go to `bind`. The first `carried` outputs will return as inputs.

        Before its first run the backend may spend `tune` seconds on finding faster methods.
        """

    def info(self) -> dict[str, Any]: ...

"""NumPy's older interface, whose methods are also the functions of `pw.random`."""

from collections.abc import Sequence
from typing import Any

from .._arrays.array import Array
from .._arrays.shapes import as_shape
from .._ir.dtypes import INT64
from .generator import Generator


class RandomState(Generator):
    """A `Generator` that also has the older names, and can be seeded again."""

    def seed(self, seed: Any = None) -> None:
        """Restart the stream. Functions already compiled follow it."""
        self._stream.seed("seed", seed)

    def get_state(self) -> tuple[int, ...]:
        """The stream's position on the current backend, for `set_state`. This may wait for the GPU."""
        return self._stream.position()

    def set_state(self, state: Sequence[int]) -> None:
        """Go on from a position that `get_state` gave."""
        if len(state) != 2 or not all(isinstance(word, int) and 0 <= word < 2**32 for word in state):
            raise ValueError("set_state: this is not a state from pywebgl's get_state")
        self._stream.move_to(list(state))

    def rand(self, *shape: int) -> Array:
        """Floats spread evenly over [0, 1)."""
        return self.random(as_shape("rand", shape) or None)

    def randn(self, *shape: int) -> Array:
        """Gaussian floats of mean 0 and standard deviation 1."""
        return self.standard_normal(as_shape("randn", shape) or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = INT64) -> Array:
        """Integers in [low, high), or [0, low) without `high`."""
        return self._integers("randint", low, high, size, dtype, False)

    random_sample = Generator.random

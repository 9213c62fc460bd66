"""Random arrays. Layers need only the shared stream, so this imports none of the distributions."""

from .._arrays import Array
from .._arrays.random_bits import Stream
from .._ir import Shape
from .._lazy import state

shared_stream = Stream("seed", None, state.backends.values())


def random_like(x: Array, shape: Shape | None = None) -> Array:
    """Floats spread evenly over [0, 1), on `x`'s backend and by default of its shape."""
    return shared_stream.unit(x.shape if shape is None else shape, x)

"""Random arrays. Layers need only the shared stream, so this imports none of the distributions."""

from .._arrays import Array
from .._arrays.random_bits import Stream
from .._ir import Shape
from .._lazy import state

# The first import may come while a function is traced, and the stream must outlive that.
_trace, state.trace = state.trace, None
shared_stream = Stream("seed", None, state.backends.values())
state.trace = _trace
del _trace


def random_like(x: Array, shape: Shape | None = None) -> Array:
    """Floats spread evenly over [0, 1), on `x`'s backend and by default of its shape."""
    return shared_stream.unit(x.shape if shape is None else shape, x)

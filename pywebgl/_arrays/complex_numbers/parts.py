"""Taking a complex array apart, and putting one together."""

from collections.abc import Sequence

from ..._lazy.node import CONSTANT, joined, rejoined, separated
from .. import core
from ..array import Array
from ..elementwise import where
from ..shapes import broadcast_shape


def parts(z: Array) -> tuple[Array, Array]:
    """The real and the imaginary part of a complex array, as handles of their own."""
    real, imaginary = z._node.inputs
    return Array(real), Array(imaginary)


def join(real: Array, imaginary: Array) -> Array:
    """The complex array with these parts, which have one type and broadcast. It computes nothing."""
    shape = broadcast_shape("complex", real.shape, imaginary.shape)
    return Array(joined(core.broadcast(real, shape)._node, core.broadcast(imaginary, shape)._node))


def swapped(z: Array) -> Array:
    """The parts exchanged. Before and after, that makes an odd circular function its hyperbolic one."""
    return join(*parts(z)[::-1])


def scaled(z: Array, factor: float) -> Array:
    """Each part by itself, so that an infinite one does not spoil the other."""
    x, y = parts(z)
    return join(x * factor, y * factor)


def known_value(x: Array) -> float | None:
    """The one value that a real array was filled with, if it was."""
    node = x._node
    return node.value if node.op is CONSTANT else None


def with_gradient(result: Array, inputs: Sequence[Array], rule: core.OwnRule) -> Array:
    """`core.with_gradient`, where the result or an input is complex.

    A rule needs the gradients of both parts at once, so they pass through it stacked as one real array.
    """
    is_complex = result.dtype.kind == "c"
    dtypes = [x.dtype for x in inputs]

    def real_rule(grad: Array, output: Array, *sources: Array) -> list[Array | None]:
        if is_complex:
            grad, output = _unstacked(grad), _unstacked(output)
        whole = map(Array, rejoined([x._node for x in sources], dtypes))
        found: list[Array | None] = []
        for dtype, slope in zip(dtypes, rule(grad, output, *whole), strict=True):
            both = parts(slope) if slope is not None and slope.dtype.kind == "c" else (slope, None)
            found += both if dtype.kind == "c" else both[:1]
        return found

    sources = list(map(Array, separated([x._node for x in inputs])))
    tied = core.with_gradient(_stacked(result) if is_complex else result, sources, real_rule)
    return _unstacked(tied) if is_complex else tied


def _stacked(z: Array) -> Array:
    return where(core.iota((2, *[1] * z.ndim), 0, z) == 0, *parts(z))


def _unstacked(x: Array) -> Array:
    shape = x.shape[1:]
    halves = (core.window(x, (at, *[0] * len(shape)), (1, *shape)) for at in range(2))
    return join(*[core.reshape(half, shape) for half in halves])

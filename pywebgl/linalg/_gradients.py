"""Giving an algorithm a gradient by a closed formula, so that its steps are never differentiated."""

import math
from collections.abc import Callable, Sequence

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import imag, real, where
from .._arrays.manipulation import concat
from .._lazy import state
from ._scaling import from_parts, is_complex

Arrays = Sequence[Array]
# rule(grads, results, *inputs) gives a gradient for each input. Complex ones follow PyTorch's convention.
Rule = Callable[..., Arrays]


def differentiated(algorithm: Callable[..., Arrays], rule: Rule, *inputs: Array) -> Arrays:
    """The algorithm's results. They and the inputs all have the stack's axis first.

    A gradient belongs to one real array, so the results are laid side by side in one.
    """
    if not state.tapes:
        return algorithm(*inputs)
    tapes, state.tapes = state.tapes, []
    try:
        results = algorithm(*inputs)
        parts = _real_parts(results)
        joined = concat([core.reshape(x, (len(x), math.prod(x.shape[1:]))) for x in parts], 1)
    finally:
        state.tapes = tapes
    shapes = [x.shape for x in parts]
    complex_results, complex_inputs = list(map(is_complex, results)), list(map(is_complex, inputs))

    def apart(joined: Array) -> Arrays:
        pieces, start = [], 0
        for shape in shapes:
            end = start + math.prod(shape[1:])
            pieces.append(core.reshape(joined[:, start:end], shape))
            start = end
        return _whole(pieces, complex_results)

    def real_rule(grad: Array, result: Array, *sources: Array) -> Arrays:
        return _real_parts(rule(apart(grad), apart(result), *_whole(sources, complex_inputs)))

    return apart(core.with_gradient(joined, _real_parts(inputs), real_rule))


def _real_parts(arrays: Arrays) -> list[Array]:
    return [part for x in arrays for part in ((real(x), imag(x)) if is_complex(x) else (x,))]


def _whole(parts: Arrays, are_complex: Sequence[bool]) -> list[Array]:
    supply = iter(parts)
    return [from_parts(next(supply), next(supply)) if paired else next(supply) for paired in are_complex]


def quotient(x: Array, gap: Array) -> Array:
    """`x / gap`, but 0 for 0 / 0: equal eigenvalues do no harm to a loss that ignores their vectors."""
    return x / where((gap == 0) & (x == 0), 1, gap)

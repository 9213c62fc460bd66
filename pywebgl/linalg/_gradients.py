"""Giving an algorithm a gradient by a closed formula, so that its steps are never differentiated."""

import math
from collections.abc import Callable, Sequence

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import imag, real
from .._arrays.manipulation import concat
from .._lazy import state
from ._loops import have_values
from ._scaling import from_parts, is_complex
from ._stacks import adjoint

Arrays = Sequence[Array]
# rule(grads, results, *inputs) gives a gradient for each input. Complex ones follow PyTorch's convention.
Rule = Callable[..., Arrays]


def differentiated(algorithm: Callable[..., Arrays], rule: Rule, *inputs: Array) -> Arrays:
    """The algorithm's results. They and the inputs all have the stack's axis first.

    A gradient belongs to one real array, so the results are laid side by side in one.
    """
    if not state.tapes:
        return algorithm(*inputs)
    # Steps on stand-ins stay on the tapes, through which `jvp` frees their long chains safely.
    tapes, state.tapes = state.tapes, [] if have_values(*inputs) else state.tapes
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


def with_own_gradient(values: Array, rule: Callable[..., Array], a: Array, *vectors: Array) -> Array:
    """Eigenvalues or singular values, with `rule(grad, a, *vectors)` as their gradient by `a`.

    The rule that includes the vectors divides by the gaps between values. With this one, equal values
    do no harm to a function that ignores the vectors.
    """
    spare = [None] * len(vectors)
    return core.with_gradient(values, [a, *vectors], lambda grad, _, *inputs: [rule(grad, *inputs), *spare])


def by_leading_columns(grad: Array, basis: Array, size: int) -> Array:
    """A gradient by an orthonormal basis, as one by its first columns. The rest stay at right angles."""
    if basis.shape[2] == size:
        return grad
    return grad[:, :, :size] - basis[:, :, size:] @ (adjoint(grad[:, :, size:]) @ basis[:, :, :size])

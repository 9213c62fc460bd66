"""Treating many arrays as one vector. They come as an iterable, or nested in tuples, lists and dicts."""

import functools
from collections.abc import Iterator
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.placement import assign
from ..._transforms.trees import flatten
from ..functional._arguments import widened

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "get_total_norm",
    "parameters_to_vector",
    "vector_to_parameters",
]


def _arrays(op: str, tree: Any) -> list[Array]:
    leaves: list[Any] = []
    flatten(tree if isinstance(tree, (Array, dict)) else list(tree), leaves)
    for leaf in leaves:
        if leaf is not None and not isinstance(leaf, Array):
            raise TypeError(f"{op}: expected pywebgl arrays, not {type(leaf).__name__}")
    return list({id(leaf): leaf for leaf in leaves if leaf is not None}.values())


def _gradients(op: str, grads: Any) -> list[Array]:
    arrays = _arrays(op, grads)
    if any(hasattr(x, "requires_grad") for x in arrays):
        raise TypeError(f"{op}: give the gradients that pw.grad returned, not the parameters")
    return arrays


def get_total_norm(tensors: Any, norm_type: float = 2.0, error_if_nonfinite: bool = False) -> Array:
    """The norm of all the arrays' elements together."""
    arrays, p = _arrays("get_total_norm", tensors), float(norm_type)
    if not arrays:
        return pw.zeros(())
    sizes = [widened(pw.abs(x)) for x in arrays]
    if p == 2:
        # In this order each sum's kernel adds the total so far, so that they share a program.
        sizes.sort(key=lambda x: x.size)
        total = pw.sqrt(functools.reduce(pw.add, [pw.sum(x * x) for x in sizes]))
    else:
        total = pw.linalg.vector_norm(pw.stack([pw.linalg.vector_norm(x, ord=p) for x in sizes]), ord=p)
    if error_if_nonfinite and not pw.isfinite(total):
        raise RuntimeError(f"get_total_norm: the total norm of order {p} is non-finite")
    return total


def scale_to_norm(grads: list[Array], max_norm: Any, total: Array) -> None:
    factor = pw.minimum(max_norm / (total + 1e-6), 1)
    for grad in grads:
        assign(grad, core.cast(grad * factor, grad.dtype))


def clip_grad_norm_(
    grads: Any, max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False
) -> Array:
    """Scale the gradients in place, so that their joint norm is at most `max_norm`. Returns what it was."""
    arrays = _gradients("clip_grad_norm_", grads)
    total = get_total_norm(arrays, norm_type, error_if_nonfinite)
    scale_to_norm(arrays, max_norm, total)
    return total


def clip_grad_value_(grads: Any, clip_value: float) -> None:
    """Keep each element of the gradients between `-clip_value` and `clip_value`, in place."""
    for grad in _gradients("clip_grad_value_", grads):
        assign(grad, pw.clip(grad, -float(clip_value), float(clip_value)))


def parameters_to_vector(parameters: Iterator[Array] | Any) -> Array:
    """All the parameters' elements, end to end."""
    return pw.concat([pw.ravel(x) for x in _arrays("parameters_to_vector", parameters)])


def vector_to_parameters(vec: ArrayLike, parameters: Iterator[Array] | Any) -> None:
    """Write a vector such as `parameters_to_vector` gives into the parameters."""
    op, start = "vector_to_parameters", 0
    arrays = _arrays(op, parameters)
    vector, size = as_array(op, vec, next(iter(arrays), None)), sum(x.size for x in arrays)
    if vector.shape != (size,):
        raise ValueError(
            f"{op}: the parameters have {size} elements, but the vector's shape is {vector.shape}"
        )
    for x in arrays:
        assign(x, core.cast(core.reshape(vector[start : start + x.size], x.shape), x.dtype))
        start += x.size

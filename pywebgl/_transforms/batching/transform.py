"""`vmap`, and the axes of its arguments and results."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from ..._arrays.array import Array
from ..._arrays.convert import as_array, first_array
from ..._arrays.placement import assign
from ..._arrays.shapes import as_axis
from ..._arrays.views import moveaxis
from ..._lazy import state
from ..._lazy.transaction import atomically
from ..gradients.recording import check_function
from ..trees import flatten, spread, unflatten
from .batcher import Batcher


def vmap(
    function: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0, axis_size: int | None = None
) -> Callable[..., Any]:
    """The function that applies `function` to every example of a batch, in about the draws of one call.

    `in_axes` names the axis along which each positional argument holds its examples, or is None for an
    argument that they share, such as a module. One value serves a whole tuple, list or dict. Keyword
    arguments are mapped along their first axis. `out_axes` says where the examples go in the results.
    `axis_size` is their number, for when no argument tells it. Each example draws its own random numbers.
    """
    check_function("vmap", function)

    def run(*args: Any, **kwargs: Any) -> Any:
        leaves: list[Any] = []
        structure = flatten((args, kwargs), leaves)
        axes = spread("vmap: in_axes", (in_axes, 0), (args, kwargs))
        batches = {
            at: _examples_first(leaf, axis)
            for at, (leaf, axis) in enumerate(zip(leaves, axes, strict=True))
            if axis is not None and leaf is not None
        }
        batcher = Batcher(_common_size(list(batches.values()), axis_size))
        like = first_array(batches.values())
        examples = {at: batcher.example_of(x) for at, x in batches.items()}
        given = {at: x._node for at, x in examples.items()}
        args, kwargs = unflatten(structure, (examples.get(at, leaf) for at, leaf in enumerate(leaves)))
        with batcher.recording(like):
            returned = function(*args, **kwargs)
        refuse_shared_writes(batcher)
        for at, example in examples.items():
            if example._node is not given[at]:
                assign(batches[at], batcher.batch_of(example))
        results: list[Any] = []
        structure = flatten(returned, results)
        places = zip(results, spread("vmap: out_axes", out_axes, returned), strict=True)
        return unflatten(structure, (_placed(batcher, x, axis, like) for x, axis in places))

    @functools.wraps(function, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        return atomically(run, *args, **kwargs)

    return mapped


def _examples_first(leaf: Any, axis: int) -> Array:
    if isinstance(leaf, str) or callable(leaf):
        raise TypeError(f"vmap: a {type(leaf).__name__} has no axis to map; give None for it in in_axes")
    x = as_array("vmap", leaf)
    if not x.ndim:
        raise ValueError("vmap: a scalar has no axis to map; give None for it in in_axes")
    return moveaxis(x, as_axis("vmap", axis, x.ndim), 0) if axis else x


def _common_size(batches: list[Array], axis_size: int | None) -> int:
    sizes = [x.shape[0] for x in batches] + ([] if axis_size is None else [operator.index(axis_size)])
    if not sizes:
        raise ValueError("vmap: no argument is mapped; name an axis in in_axes, or give axis_size")
    if len(set(sizes)) > 1 or sizes[0] < 0:
        raise ValueError(f"vmap: the mapped axes need one size, and have {sizes}")
    return sizes[0]


def refuse_shared_writes(batcher: Batcher) -> None:
    values = [handle._value for handle, _ in (state.overwritten or {}).values()]
    if state.trace is not None:
        values += [entry.current for entry in state.trace.captured.values()]
    if any(map(batcher.is_mapped, values)):
        raise RuntimeError(
            "vmap: the function wrote one example's values to an array that all examples share, as batch "
            "norm does in training. Return the values instead, or call `model.eval()`"
        )


def _placed(batcher: Batcher, leaf: Any, axis: int | None, like: Array | None) -> Any:
    if leaf is None:
        return None
    if axis is None:
        if isinstance(leaf, Array) and batcher.is_mapped(leaf._node):
            raise ValueError("vmap: out_axes is None for a result that differs between the examples")
        return leaf
    whole = batcher.batch_of(as_array("vmap", leaf, like))
    return moveaxis(whole, 0, as_axis("vmap", axis, whole.ndim)) if axis else whole

"""Saving memory by computing part of a model again during `backward`."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.placement import assign
from ..._lazy import state
from ..._random import shared_stream
from ..._transforms.trees import flatten, unflatten
from .. import autograd
from .._core import mode
from .._core.calls import edge_of
from .._core.steps import Step
from .._core.tensor import Tensor

__all__ = ["checkpoint", "checkpoint_sequential"]


def _random_position() -> list[Array]:
    return list(map(core.snapshot, shared_stream._states[state.backend]))


def _move_random(position: list[Array]) -> None:
    for word, value in zip(shared_stream._states[state.backend], position, strict=True):
        assign(word, value)


@contextlib.contextmanager
def _random_from(position: list[Array] | None) -> Iterator[None]:
    now = _random_position()
    try:
        _move_random(position or now)
        yield
    finally:
        if position:
            _move_random(now)


def _is_followed(x: Any) -> bool:
    return isinstance(x, Tensor) and edge_of(x) is not None


def _replaced(items: list[Any], tensors: Any) -> Iterator[Any]:
    rest = iter(tensors)
    return iter([next(rest) if _is_followed(x) else x for x in items])


def _leaves_behind(outputs: list[Tensor], entries: list[Any], first: int) -> list[Tensor] | None:
    """The parameters that a call has used. None if it used an older result, or a hook would run twice."""
    seen, leaves = set(map(id, entries)), []
    edges: list[Any] = list(map(edge_of, outputs))
    for target, _ in edges:
        if id(target) in seen:
            continue
        seen.add(id(target))
        if target._hooks or (not isinstance(target, Tensor) and (target._number < first or target._retained)):
            return None
        if isinstance(target, Tensor):
            leaves.append(target)
        else:
            edges += target._edges
    return leaves


class CheckpointFunction(autograd.Function):
    @staticmethod
    def forward(ctx: Any, again: Any, outputs: list[Tensor], leaves: list[Tensor], *inputs: Tensor) -> Any:
        ctx.again, ctx.leaves = again, leaves
        ctx.save_for_backward(*inputs[: len(inputs) - len(leaves)])
        return tuple([x.detach() for x in outputs])

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        if mode.grad_enabled:
            raise NotImplementedError("checkpoint: create_graph=True is not supported")
        entries = [x.detach().requires_grad_() for x in ctx.saved_tensors]
        with autograd.enable_grad():
            outputs = ctx.again(entries)
        return None, None, None, *autograd.grad(outputs, [*entries, *ctx.leaves], grads, allow_unused=True)


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, which keeps only its arguments for `backward`, and runs again there."""
    if "context_fn" in kwargs:
        raise NotImplementedError("checkpoint: context_fn is not supported")
    if not mode.grad_enabled:
        return function(*args, **kwargs)
    given: list[Any] = []
    structure, position = flatten((args, kwargs), given), _random_position() if preserve_rng_state else None

    def call(entries: list[Tensor]) -> tuple[Any, list[Any]]:
        own, named = unflatten(structure, _replaced(given, entries))
        results: list[Any] = []
        return flatten(function(*own, **named), results), results

    def again(entries: list[Tensor]) -> list[Tensor]:
        with _random_from(position):
            return list(filter(_is_followed, call([x.clone() for x in entries])[1]))

    inputs, first = list(filter(_is_followed, given)), Step("", [], 0)._number
    entries = [x.clone() for x in inputs]
    steps = [x.grad_fn for x in entries]
    form, results = call(entries)
    outputs = list(filter(_is_followed, results))
    if not outputs or (leaves := _leaves_behind(outputs, steps, first)) is None:
        return unflatten(form, iter(results))
    return unflatten(
        form, _replaced(results, CheckpointFunction.apply(again, outputs, leaves, *inputs, *leaves))
    )


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **kwargs: Any
) -> Any:
    """Run the layers in order, in so many parts, of which all but the last are checkpointed."""
    layers = list(functions)
    size = len(layers) // segments

    def through(part: list[Any], x: Any) -> Any:
        return functools.reduce(lambda x, layer: layer(x), part, x)

    for number in range(segments - 1):
        input = checkpoint(
            functools.partial(through, layers[number * size : (number + 1) * size]), input, **kwargs
        )
    return through(layers[(segments - 1) * size :], input)

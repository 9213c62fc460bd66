"""Calling a module with its hooks."""

from collections.abc import Callable, Sequence
from typing import Any

from ...._arrays import core
from ..._core import mode
from ..._core.calls import edge_of
from ..._core.steps import Step
from ..._core.tensor import Tensor, wrap

Gradients = tuple[Tensor | None, ...]


class _Checkpoint(Step):
    """Hands the gradients by a call's arguments or results to a function, which may change them."""

    def __init__(self, values: Sequence[Any], function: Callable[[Gradients], Gradients]) -> None:
        edges = {at: edge for at, x in enumerate(values) if isinstance(x, Tensor) and (edge := edge_of(x))}
        super().__init__("BackwardHookFunctionBackward", list(edges.values()), len(edges))
        self.places, self._width, self._function = list(edges), len(values), function

    def through(self, values: Sequence[Any]) -> list[Any]:
        values = list(values)
        for output, at in enumerate(self.places):
            values[at] = wrap(core.snapshot(values[at]._array))
            values[at]._edge = self, output
        return values

    def _pull(self, grads: list[Tensor | None], wanted: list[bool]) -> Sequence[Tensor | None]:
        found = dict(zip(self.places, grads, strict=True))
        changed = self._function(tuple([found.get(at) for at in range(self._width)]))
        return [changed[at] for at in self.places]


def _changed(grads: Gradients, result: Any) -> Gradients:
    if result is not None and len(result) != len(grads):
        raise RuntimeError(f"a backward hook returned {len(result)} gradients, but {len(grads)} are needed")
    return grads if result is None else tuple(result)


def _with_backward_hooks(module: Any, args: tuple[Any, ...]) -> tuple[tuple[Any, ...], Callable[[Any], Any]]:
    """The arguments to call `forward` with, and what its result must pass through."""
    before, after = list(module._backward_pre_hooks.values()), list(module._backward_hooks.values())
    arrived: list[Gradients] = []
    count = len(args)

    def at_inputs(grads: Gradients) -> Gradients:
        if arrived:
            by_outputs = arrived.pop()
            for hook in after:
                grads = _changed(grads, hook(module, grads, by_outputs))
        return grads

    inputs = _Checkpoint(args, at_inputs)
    has_inputs = bool(inputs.places)

    def at_outputs(grads: Gradients) -> Gradients:
        for hook in before:
            grads = _changed(grads, hook(module, grads))
        arrived[:] = [grads]
        if not has_inputs:
            at_inputs((None,) * count)
        return grads

    def finish(result: Any) -> Any:
        values = result if isinstance(result, tuple) else (result,)
        passed = _Checkpoint(values, at_outputs).through(values)
        if not isinstance(result, tuple):
            return passed[0]
        return type(result)(*passed) if hasattr(result, "_fields") else tuple(passed)

    return tuple(inputs.through(args)), finish


def call_with_hooks(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    result, finish, waiting = None, None, dict(module._forward_hooks)

    def call_after(key: int) -> Any:
        given = (args, kwargs) if key in module._hooks_with_kwargs else (args,)
        return waiting.pop(key)(module, *given, result)

    try:
        for key, hook in list(module._forward_pre_hooks.items()):
            if key in module._hooks_with_kwargs:
                args, kwargs = hook(module, args, kwargs) or (args, kwargs)
            elif (changed := hook(module, args)) is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        if mode.grad_enabled and (module._backward_hooks or module._backward_pre_hooks):
            args, finish = _with_backward_hooks(module, args)
        result = module.forward(*args, **kwargs)
        waiting = dict(module._forward_hooks)
        for key in list(waiting):
            if (changed := call_after(key)) is not None:
                result = changed
    except Exception:
        for key in [key for key in waiting if key in module._hooks_always_called]:
            call_after(key)
        raise
    return result if finish is None else finish(result)

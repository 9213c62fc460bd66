"""Operators with a gradient of the user's own."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._transforms.gradients.application import unbroadcast
from .._core import mode
from .._core.calls import edge_of, rewrite_history, run
from .._core.conversion import cast
from .._core.grad_mode import no_grad
from .._core.steps import SECOND_TIME, Step
from .._core.tensor import Edge, Tensor, wrap


class FunctionCtx(Step):
    """What `forward` leaves for `backward`. It is also the results' `grad_fn`."""

    def __init__(self, function: Any, args: Sequence[Any]) -> None:
        edges = [edge_of(x) if isinstance(x, Tensor) else None for x in args]
        super().__init__(f"{function.__name__}Backward", [edge for edge in edges if edge], 0)
        self.needs_input_grad = tuple([edge is not None for edge in edges])
        self._function, self._materializes = function, True
        self._input_forms = [_outline(x) for x, edge in zip(args, edges, strict=True) if edge]
        self._output_forms: list[Array | None] = []
        self._to_save: Sequence[Any] = ()
        self._saved: list[tuple[Array, Edge | int | None] | None] = []
        self._dirty: Sequence[Tensor] = ()
        self._constant: Sequence[Tensor] = ()

    def name(self) -> str:
        return self._name

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        for x in tensors:
            if x is not None and not isinstance(x, Tensor):
                raise TypeError(f"save_for_backward can only save variables, not {type(x).__name__}")
        self._to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Nothing is kept, since `jvp` is derived from `backward`."""

    def mark_dirty(self, *args: Tensor) -> None:
        self._dirty = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        self._constant = args

    def set_materialize_grads(self, value: bool) -> None:
        self._materializes = value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """What was saved, with the values that it had then."""
        if self._is_freed:
            raise RuntimeError(SECOND_TIME)
        return tuple([saved and self._restored(*saved) for saved in self._saved])

    def _restored(self, array: Array, edge: Edge | int | None) -> Tensor:
        if isinstance(edge, tuple) and isinstance(edge[0], Tensor):
            if edge[0]._array._node is array._node:
                return edge[0]
            array = core.snapshot(array)
        x: Tensor = wrap(array)
        x._edge = (self, edge) if isinstance(edge, int) else edge
        return x

    def _attach(self, outputs: Sequence[Any]) -> list[Any]:
        """The results with this step as their history."""
        self._count = len(outputs)
        self._output_forms = [_outline(x) if isinstance(x, Tensor) else None for x in outputs]
        followed = {
            at: x
            for at, x in enumerate(outputs)
            if isinstance(x, Tensor) and x._array.dtype.kind in "fc" and not _is_among(x, self._constant)
        }
        # A result is saved by its number, since its edge would make a cycle. An input keeps its own edge.
        numbers = {id(x): at for at, x in followed.items() if not edge_of(x) or _is_among(x, self._dirty)}
        self._saved = [
            None if x is None else (core.snapshot(x._array), numbers.get(id(x), edge_of(x)))
            for x in self._to_save
        ]
        results = [wrap(x._array, type(x)) if isinstance(x, Tensor) else x for x in outputs]
        for at, x in followed.items():
            results[at]._edge = self, at
            if _is_among(x, self._dirty):
                results[at] = rewrite_history(x, results[at])
        self._to_save = self._dirty = self._constant = ()
        return results

    def _pull(self, grads: list[Tensor | None], wanted: list[bool]) -> list[Tensor | None]:
        given = [
            wrap(core.snapshot(form)) if grad is None and form is not None and self._materializes else grad
            for grad, form in zip(grads, self._output_forms, strict=True)
        ]
        found = self._function.backward(self, *given)
        found, count = found if isinstance(found, tuple) else (found,), len(self.needs_input_grad)
        if len(found) < count or any(x is not None for x in found[count:]):
            raise RuntimeError(
                f"function {self._name} returned an incorrect number of gradients (expected {count}, got "
                f"{len(found)})"
            )
        parts = [x for x, is_needed in zip(found, self.needs_input_grad, strict=False) if is_needed]
        return list(map(self._fitted, parts, self._input_forms))

    def _fitted(self, grad: Any, form: Array) -> Tensor | None:
        if grad is None:
            return None
        if not isinstance(grad, Tensor):
            raise TypeError(f"function {self._name} returned a {type(grad).__name__} as a gradient")
        sizes = zip(form.shape[::-1], grad.shape[::-1], strict=False)
        if grad.ndim < form.ndim or any(own not in (1, size) for own, size in sizes):
            raise RuntimeError(
                f"Function {self._name} returned an invalid gradient - got {list(grad.shape)} but expected "
                f"shape compatible with {list(form.shape)}"
            )
        fitted: Tensor = run(
            "sum", lambda x: cast(unbroadcast(x, form.shape), form.dtype), (grad,), exact=True
        )
        return fitted

    def _free(self) -> None:
        if self._saved:
            self._is_freed, self._saved = True, []
        self._is_used = True


def _outline(x: Tensor) -> Array:
    return core.filled(0, x._array)


def _is_among(x: Tensor, others: Sequence[Tensor]) -> bool:
    return any(x is other for other in others)


class Function:
    """Subclass this with static methods `forward` and `backward`, and call `apply`.

    `forward` takes the context first, unless the class has a `setup_context`.
    """

    generate_vmap_rule = False  # every function can be mapped
    forward: Callable[..., Any]
    setup_context: Callable[..., None]

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError("You must implement the backward method for your autograd.Function")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        is_split = hasattr(cls, "setup_context")
        if is_split:
            import inspect

            bound = inspect.signature(cls.forward).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        if kwargs:
            raise TypeError("apply() takes no keyword arguments")
        ctx = FunctionCtx(cls, args)
        with no_grad():
            output = cls.forward(*args) if is_split else cls.forward(ctx, *args)
            if is_split:
                cls.setup_context(ctx, args, output)
        outputs = output if isinstance(output, tuple) else (output,)
        if mode.grad_enabled and any(ctx.needs_input_grad):
            results = ctx._attach(outputs)
        else:
            results = [x.detach() if isinstance(x, Tensor) and edge_of(x) else x for x in outputs]
        return tuple(results) if isinstance(output, tuple) else results[0]


def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a `backward` that cannot be differentiated itself."""

    @functools.wraps(fn)
    def backward(ctx: Any, *grads: Any) -> Any:
        with no_grad():
            found = fn(ctx, *grads)
        if not mode.grad_enabled:
            return found
        parts = found if isinstance(found, tuple) else (found,)
        return _Undifferentiable.apply(*[x if x is None else x.detach().requires_grad_() for x in parts])

    return backward


class _Undifferentiable(Function):
    @staticmethod
    def forward(ctx: Any, *values: Any) -> Any:
        return values

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise RuntimeError(
            "trying to differentiate twice a function that was marked with @once_differentiable"
        )

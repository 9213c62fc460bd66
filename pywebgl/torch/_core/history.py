"""The members of `Tensor` that have to do with gradients."""

import itertools
import weakref
from collections.abc import Callable
from typing import Any, Self

from . import mode
from .calls import edge_of
from .engine import differentiate, grad_of, set_grad
from .operator import composite
from .overriding import overridable
from .tensor import Tensor, members, wrap

_ids = itertools.count()


class RemovableHandle:
    """What registering a hook returns. `id` is the hook's key in each of the dicts."""

    def __init__(self, hooks_dict: dict[int, Any], *, extra_dict: Any = None) -> None:
        extra = [] if extra_dict is None else [extra_dict] if isinstance(extra_dict, dict) else extra_dict
        self._dicts, self.id = [hooks_dict, *extra], next(_ids)

    def remove(self) -> None:
        for hooks in self._dicts:
            hooks.pop(self.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def _registered(hooks: dict[int, Any], hook: Callable[..., Any]) -> RemovableHandle:
    handle = RemovableHandle(hooks)
    hooks[handle.id] = hook
    return handle


def _changes(x: Tensor, what: str) -> None:
    if mode.compiling is not None and id(x) not in mode.compiling.born:
        mode.not_replayable(what)


def as_tensors(given: Any) -> tuple[Any, ...]:
    if given is None or isinstance(given, Tensor):
        return (given,)
    return tuple(given.values() if isinstance(given, dict) else given)


composite("detach")(overridable(lambda input: wrap(input._array), "detach"))


@composite()
def detach_(input: Tensor) -> Tensor:
    input._edge, input._base, input._requires_grad = None, None, False
    return input


@members
class _Members:
    @property
    def requires_grad(self: Any) -> bool:
        """Whether gradients are taken by this tensor."""
        return edge_of(self) is not None

    @requires_grad.setter
    def requires_grad(self: Any, wanted: bool) -> None:
        if not self.is_leaf:
            raise RuntimeError("you can only change requires_grad flags of leaf variables.")
        self.requires_grad_(wanted)

    def requires_grad_(self: Any, requires_grad: bool = True) -> Any:
        if not self.is_leaf:
            if not requires_grad:
                raise RuntimeError("you can only change requires_grad flags of leaf variables.")
            return self
        if requires_grad and self._array.dtype.kind not in "fc":
            raise RuntimeError("only Tensors of floating point and complex dtype can require gradients")
        _changes(self, "changes requires_grad")
        self._requires_grad = bool(requires_grad)
        if requires_grad and self._base is not None:
            self._base = None
        return self

    @property
    def grad_fn(self: Any) -> Any:
        """The step that made this tensor, or None for a leaf."""
        edge_of(self)
        return self._edge and self._edge[0]

    @property
    def is_leaf(self: Any) -> bool:
        return self.grad_fn is None

    @property
    def grad(self: Any) -> Any:
        """The sum of the gradients that `backward` has found, or None."""
        return grad_of(self)

    @grad.setter
    def grad(self: Any, grad: Any) -> None:
        if grad is not None:
            if not isinstance(grad, Tensor):
                raise TypeError(f"assigned grad expected to be a Tensor or None, not {type(grad).__name__}")
            if grad.shape != self.shape or grad.dtype != self.dtype:
                raise RuntimeError(
                    f"attempting to assign a gradient of {grad.dtype} and size {list(grad.shape)} to a "
                    f"tensor of {self.dtype} and size {list(self.shape)}"
                )
        set_grad(self, grad)

    @grad.deleter
    def grad(self: Any) -> None:
        set_grad(self, None)

    @property
    def data(self: Any) -> Any:
        """A tensor without history that shares this one's memory."""
        return wrap(self._array)

    @data.setter
    def data(self: Any, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(value).__name__}")
        if self._requires_grad and value._array.dtype.kind not in "fc":
            raise RuntimeError(
                "data set to a tensor that requires gradients must be floating point or complex"
            )
        if value._array is self._array:  # as after `x.data -= y`
            return
        _changes(self, "replaces a tensor's data")
        self._array = value._array
        if self._base is not None:
            self._base = None

    def backward(
        self: Any,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        """Add this tensor's gradient by each leaf to the leaf's `.grad`."""
        goals = None if inputs is None else as_tensors(inputs)
        if goals == ():
            raise RuntimeError("`inputs` argument to `backward()` cannot be empty.")
        differentiate([self], [gradient], goals, retain_graph, create_graph, accumulate=True)

    def register_hook(self: Any, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
        """Call `hook` with each gradient by this tensor. It may return another in its place."""
        if (edge := edge_of(self)) is None:
            raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")
        owner, at = edge
        if owner._hooks is None:
            owner._hooks = {}
        return _registered(owner._hooks if owner is self else owner._hooks.setdefault(at, {}), hook)

    def register_post_accumulate_grad_hook(self: Any, hook: Callable[[Tensor], None]) -> RemovableHandle:
        """Call `hook` with this leaf whenever its `.grad` has been added to."""
        if not self._requires_grad:
            raise RuntimeError(
                "post accumulate grad hooks can only be registered on leaves that require grad"
            )
        if self._hooks_after is None:
            self._hooks_after = dict[int, Any]()
        return _registered(self._hooks_after, hook)

    def retain_grad(self: Any) -> None:
        """Keep this tensor's gradient in `.grad`, although it is no leaf."""
        if edge_of(self) is None:
            raise RuntimeError("can't retain_grad on Tensor that has requires_grad=False")
        if self._edge is not None:
            step, at = self._edge
            step._retained = (step._retained or {}) | {at: weakref.ref(self)}

    @property
    def retains_grad(self: Any) -> bool:
        return not self.is_leaf and self._edge[1] in (self._edge[0]._retained or ())

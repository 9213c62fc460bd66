"""`grad` and `value_and_grad`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.convert import as_array
from ..._arrays.core import Tape, twin
from ..._arrays.placement import assign
from ..._arrays.shapes import as_ints
from ..._lazy import backlog, state
from ..._lazy.node import TRACED, Node, bytes_of
from ..._lazy.trace import guarded
from ..._lazy.transaction import atomically
from ..trees import flatten, unflatten
from .backward import backward
from .ownership import ModuleGradients


class _Variables:
    """The arrays to differentiate by. Each gets a node of its own, so that equal values stay apart.

    The function receives a stand-in for a plain array. A parameter is reached through its module, so
    the parameter itself holds the new node until `restore`.
    """

    def __init__(self, op: str, tree: Any) -> None:
        self._op = op
        leaves: list[Any] = []
        self._structure = flatten(tree, leaves)
        self.nodes: list[Node] = []
        self._scalars: list[bool] = []  # the gradient of a scalar is one too
        self._stand_ins: list[tuple[Array, Array, Node]] = []
        self._parameters: dict[int, tuple[Array, Node, int]] = {}
        pairs = [self._watch(leaf) for leaf in leaves]
        self._slots = [slot for _, slot in pairs]
        self.tree = unflatten(self._structure, (leaf for leaf, _ in pairs))
        for parameter, _, slot in self._parameters.values():
            parameter._rebind(self.nodes[slot])

    def _watch(self, leaf: Any) -> tuple[Any, Any]:
        """What the function receives for `leaf`, and where its gradient will be found."""
        if leaf is None:
            return None, None
        if hasattr(leaf, "named_parameters"):
            trainable = [(name, x) for name, x in leaf.named_parameters() if is_trainable(x)]
            return leaf, {name: (x, self._watch_parameter(x)) for name, x in trainable}
        if isinstance(leaf, Array) and hasattr(leaf, "requires_grad"):
            return leaf, self._watch_parameter(leaf)
        x = as_array(self._op, leaf)
        slot = self._add(x)
        stand_in = Array(self.nodes[slot])._mutable(not x._is_scalar)
        self._stand_ins.append((x, stand_in, self.nodes[slot]))
        return stand_in, slot

    def _watch_parameter(self, x: Array) -> int:
        if x._root is not None:
            raise ValueError(f"{self._op}: a parameter is a view of another array; give it a copy")
        if id(x) not in self._parameters:
            self._parameters[id(x)] = x, x._node, self._add(x)
        return self._parameters[id(x)][2]

    def _add(self, x: Array) -> int:
        if x.dtype.kind != "f":
            raise TypeError(f"{self._op}: only floats have gradients, and an argument holds {x.dtype}")
        self.nodes.append(twin(x._node))
        self._scalars.append(x._is_scalar)
        return len(self.nodes) - 1

    def restore(self) -> None:
        """Undo the substitutions, but keep what the function wrote."""
        for parameter, before, slot in self._parameters.values():
            if parameter._node is self.nodes[slot]:
                parameter._rebind(before)
        for x, stand_in, node in self._stand_ins:
            if stand_in._node is not node:
                assign(x, stand_in)

    def arrange(self, gradients: list[Array]) -> Any:
        """The gradients in the arguments' structure."""

        def gradient(slot: int) -> Array:
            return core.snapshot(gradients[slot])._mutable(not self._scalars[slot])

        def pick(slot: Any) -> Any:
            if isinstance(slot, dict):
                found = {name: gradient(at) for name, (_, at) in slot.items()}
                return ModuleGradients(found, {name: x for name, (x, _) in slot.items()})
            return None if slot is None else gradient(slot)

        return unflatten(self._structure, map(pick, self._slots))


def is_trainable(x: Array) -> bool:
    """Freezing a parameter later makes a compiled function trace again."""
    return not hasattr(x, "requires_grad") or bool(guarded(x, "requires_grad"))


def _value_of(op: str, returned: Any, has_aux: bool) -> Array:
    if has_aux and not (isinstance(returned, (tuple, list)) and len(returned) == 2):
        raise TypeError(f"{op}: with has_aux=True the function must return a pair, (value, aux)")
    value = returned[0] if has_aux else returned
    if not isinstance(value, Array):
        hint = "; to return more, pass has_aux=True" if isinstance(value, tuple) and not has_aux else ""
        raise TypeError(f"{op}: the function returned a {type(value).__name__}, not a pywebgl array{hint}")
    if value.size != 1 or value.dtype.kind != "f":
        raise TypeError(f"{op}: the function must return one float, not {value.dtype} of shape {value.shape}")
    return value


def _differentiate(
    op: str, function: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., tuple[Any, Any]]:
    if not callable(function):
        raise TypeError(f"{op}: it takes a function, not a {type(function).__name__}: pw.{op}(f)(x)")
    numbers = as_ints(argnums)

    def run(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        if not all(-len(args) <= at < len(args) for at in numbers):
            raise TypeError(f"{op}: argnums is {argnums}, but there are {len(args)} positional arguments")
        if len({at % len(args) for at in numbers}) < len(numbers):
            raise ValueError(f"{op}: an argument is repeated in argnums={argnums}")
        variables = _Variables(op, tuple([args[at] for at in numbers]))
        arguments = list(args)
        for at, argument in zip(numbers, variables.tree, strict=True):
            arguments[at] = argument
        tape = Tape()
        state.tapes.append(tape)
        try:
            returned = function(*arguments, **kwargs)
            result = _value_of(op, returned, has_aux)._node
        finally:
            state.tapes.pop()
            variables.restore()
        outermost = not state.tapes and result.depth < TRACED
        may_not_fit = outermost and any(bytes_of(node) >= backlog.slack for node, _ in tape)
        found = backward(tape, result, variables.nodes)
        if may_not_fit:  # so that it fails here, and not after `w -= rate * gradient` has given up the old w
            core.compute([Array(result), *found])
        gradients = variables.arrange(found)
        return returned, gradients if isinstance(argnums, Sequence) else gradients[0]

    return functools.partial(atomically, run)


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Like `grad`, but the new function returns `(value, gradients)`, or `((value, aux), gradients)`."""
    run = _differentiate("value_and_grad", function, argnums, has_aux)

    @functools.wraps(function, updated=())
    def value_and_gradients_of(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return run(*args, **kwargs)

    return value_and_gradients_of


def grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The function that gives the gradients of `function`, which returns one float.

    They are taken by the positional arguments that `argnums` names, and have their structure: arrays in
    tuples, lists and dicts. For a module it is a dict keyed like `named_parameters()`, without the frozen
    ones. With `has_aux`, `function` returns `(value, aux)` and the new one `(gradients, aux)`.
    """
    run = _differentiate("grad", function, argnums, has_aux)

    @functools.wraps(function, updated=())
    def gradients_of(*args: Any, **kwargs: Any) -> Any:
        returned, gradients = run(*args, **kwargs)
        return (gradients, returned[1]) if has_aux else gradients

    return gradients_of

"""A mutable handle on an immutable node: the base of `Array`.

Writing replaces the handle's node, so work that was recorded before never changes. A view keeps its
root handle and the steps from it, and takes them again when the root has been written.
"""

from __future__ import annotations

import weakref
from typing import Any, ClassVar, Self

from .._ir import Shape
from .._ir.primitives import Movement
from . import state
from .checks import merge
from .node import SAFE_NESTING, Node, Part, let_go
from .record import record
from .withholding import withheld


class ViewStep:
    __slots__ = ("count", "op", "previous", "shape")

    def __init__(self, previous: ViewStep | None, count: int, op: Movement | Part, shape: Shape) -> None:
        self.previous, self.count = previous, count
        self.op: Any = op
        self.shape = shape


class _JointStep(ViewStep):
    """Frees the steps before it in a loop, since freeing them by recursion can crash Pyodide."""

    __slots__ = ()

    def __del__(self) -> None:
        previous, self.previous = [self.previous], None
        let_go(previous)


class Handle:
    __slots__ = ("__weakref__", "_born", "_call", "_root", "_root_value", "_step", "_value")

    _undoable: ClassVar[bool] = True  # whether a call that fails takes its writes back
    _step: ViewStep
    _root_value: Node

    def __init__(self, node: Node) -> None:
        self._value = node  # may be out of date, but always has the right shape, type and backend
        self._root: Handle | None = None
        self._call = state.overwritten
        self._born = trace = state.trace
        if trace is not None:
            trace.born.append(weakref.ref(self))

    @property
    def _node(self) -> Node:
        """The current value."""
        root = self._root
        if root is None:
            trace = state.trace
            return self._value if trace is None or trace is self._born else trace.read(self)
        source = root._node
        if source is not self._root_value:
            self._value, self._root_value = self._path(source)[-1], source
        return self._value

    def _rebind(self, node: Node) -> None:
        """Replace the value of a handle that is not a view."""
        trace, call = state.trace, state.overwritten
        if trace is not None and trace is not self._born:
            trace.write(self, node)
            return
        if trace is None and self._undoable:
            if call is None and node.checks and not state.tapes:  # no tape could follow the choice
                (node,) = withheld([(self._value, node)], merge([node.checks]))
            elif call is not None:
                self._keep_for_undoing(call)
        self._value = node

    def _keep_for_undoing(self, call: state.Overwritten) -> None:
        if self._undoable and call is not self._call:
            call.setdefault(id(self), (self, self._value))

    def _become_view(self, parent: Handle, op: Movement | Part) -> Self:
        """Tie a new handle, whose node is `op` of `parent`'s, to `parent`'s root."""
        root = parent._root
        if root is None:
            self._root, self._root_value, previous = parent, parent._node, None
        else:
            self._root, self._root_value, previous = root, parent._root_value, parent._step
        count = 1 if previous is None else previous.count + 1
        self._step = (ViewStep if count % SAFE_NESTING else _JointStep)(
            previous, count, op, self._value.shape
        )
        return self

    def _steps(self) -> list[ViewStep]:
        steps = []
        step = self._step if self._root is not None else None
        while step is not None:
            steps.append(step)
            step = step.previous
        return steps[::-1]

    def _path(self, source: Node) -> list[Node]:
        """`source`, and its value after each of the view's steps."""
        nodes = [source]
        for step in self._steps():
            nodes.append(record(step.op, (nodes[-1],)))
        return nodes

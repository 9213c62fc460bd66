"""Writes that do not happen if a check fails. The GPU chooses the old value or the new, so nothing waits."""

import functools
from collections.abc import Sequence
from typing import Any

from .._ir.dtypes import INT32
from .._ir.primitives import MOVEMENTS, POINTWISE, Reshape, Slice, Update
from . import state
from .capture import pending_order
from .checks import Check, any_set, merge, selected
from .node import JOIN, Node, rejoined, separated
from .record import combine_checks, constant
from .unused import is_zero

Write = tuple[Node, Node]  # an array's old value, and its new one

_MOST_NOTICES = 8  # fewer than a single node may collect, so that a loop's state shares its condensed flags
_REWIRED = MOVEMENTS | POINTWISE
_LONGEST_REWIRING = 16


def withheld(writes: Sequence[Write], checks: Sequence[Check]) -> list[Node]:
    """The values to store: the new ones, unless a check has failed that the old ones did not depend on."""
    if any(new.op is JOIN for _, new in writes):
        olds, news = zip(*writes, strict=True)
        parts = withheld(list(zip(separated(olds), separated(news), strict=True)), checks)
        return rejoined(parts, [new.dtype for new in news])
    spoiling = [check for check in checks if check.spoils]
    exposed = [write for write in writes if not set(write[0].checks).issuperset(spoiling)]
    if not exposed:
        return [new for _, new in writes]
    chosen = dict(zip(exposed, unless(any_set(check.flag for check in spoiling), exposed), strict=True))
    leave_notices([(old, value) for (old, _), value in chosen.items()], checks)
    return [chosen.get(write, write[1]) for write in writes]


def leave_notices(writes: Sequence[Write], checks: Sequence[Check]) -> None:
    """Give the results of `unless` notices in place of the checks, and keep what spoilt the old values."""
    earlier = merge({old.checks: None for old, _ in writes})
    groups = [check for check in earlier if not check.spoils], [check.notice() for check in checks]
    notices = combine_checks(groups, _MOST_NOTICES)
    spoilt = any(check.spoils for check in earlier)
    for old, value in writes:
        value.checks = (*notices, *(check for check in old.checks if check.spoils)) if spoilt else notices


def unless(failed: Node, writes: Sequence[Write]) -> list[Node]:
    """For each write a node of its own, which is the old value where `failed` is set, and else the new."""
    # Where one new value is made from another, as Adam's weights are from its averages, it is made from
    # the chosen value instead. Then the choice joins the draw that there was anyway, and adds none.
    rewired: dict[Node, Node] = {}
    chosen: dict[Write, Node] = {}
    flag_sources = functools.cache(lambda: set(pending_order([failed])))
    spare = functools.partial(_spared, failed, {})
    for write in sorted(writes, key=lambda write: write[1].depth):
        old, new = write
        if new.zeros and is_zero(old):
            value = constant(new.dtype.type(0).item(), new.shape, new.dtype, new.backend)
            value.zeros = new.zeros
        elif steps := _updates_between(old, new):
            if state.trace is not None and flag_sources().isdisjoint(steps):
                # A replay's results all fail with it, so they can read the spared steps, and need no copy.
                for step in steps:
                    step.inputs = spare(step.inputs[0], step).inputs
                value = _like(new, Reshape(new.shape), (new,))
            else:
                value = functools.reduce(spare, steps, old)
        else:
            value = selected(
                failed, old, _rewired(new, rewired, _LONGEST_REWIRING) if len(writes) > 1 else new
            )
            if new.inputs:
                rewired[new] = value
        chosen[write] = value
    return [chosen[write] for write in writes]


def _rewired(node: Node, rewired: dict[Node, Node], reach: int) -> Node:
    # Not a closure: one that calls itself is a reference cycle, and would keep old weights alive.
    if node not in rewired and reach and type(node.op) in _REWIRED:
        inputs = tuple([_rewired(source, rewired, reach - 1) for source in node.inputs])
        rewired[node] = node if inputs == node.inputs else _like(node, node.op, inputs)
    return rewired.get(node, node)


def _updates_between(old: Node, new: Node) -> list[Node]:
    """The steps from `old` to `new`, if they only reshape it and write regions of it."""
    steps = []
    while new is not old:
        if not new.inputs or type(new.op) not in (Reshape, Update):
            return []
        steps.append(new)
        new = new.inputs[0]
    return steps[::-1]


def _spared(failed: Node, offsets: dict[Node, Node], base: Node, step: Node) -> Node:
    """`step` on `base`, changing nothing where `failed` is set, and still at the cost of its region alone."""
    rest = step.inputs[1:]
    if len(rest) == 2:  # an offset outside the base drops the write
        outside = constant(-(2**31), (), INT32, base.backend)
        rest = (rest[0], offsets.setdefault(rest[1], selected(failed, outside, rest[1])))
    elif type(step.op) is Update:
        (part,) = rest
        region = Slice(step.op.starts, (1,) * len(part.shape), part.shape)
        rest = (selected(failed, _like(part, region, (base,)), part),)
    return _like(step, step.op, (base, *rest))


def _like(node: Node, op: Any, inputs: tuple[Node, ...]) -> Node:
    """A node of `node`'s shape and type, which no tape sees and no check follows."""
    return Node(op, inputs, node.shape, node.dtype, node.backend, max(x.depth for x in inputs) + 1)

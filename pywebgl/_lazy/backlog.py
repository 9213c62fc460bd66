"""When lazy work is done unasked: once its chain is long, or once that would free much memory."""

import contextlib
import weakref
from collections import Counter
from collections.abc import Sequence

from .._errors import FAULTS
from .._ir.primitives import MOVEMENTS
from .._references import outside_references
from . import state
from .capture import pending_order
from .evaluate import evaluate
from .node import SAFE_NESTING, TRACED, Joint, Node, bytes_of

_LONGEST_CHAIN = 96  # bounds the cost of planning it
_LONGEST_PASS = 2048  # of work that is deferred
_FIRST_LOOK = 4
_MOST_SLACK = 16 * 2**20
_SLACKS_IN_A_LIMIT = 32
_GAIN = 3  # work is worth doing early if it frees this many times the size of its result
_BYTES_FOR_A_VISIT = 1024  # uploading them takes about as long as visiting a node

# Looking at pending work takes a walk. So it is done each time that `slack` new bytes have come into use:
# once for all small results, and then for one chain at each doubling of depth.
slack = _MOST_SLACK
look_depth = _LONGEST_CHAIN
# The pending nodes that may be smaller than their inputs, from since the last review and from before it.
_recent: set[weakref.ref[Node]] = set()
_waiting: set[weakref.ref[Node]] = set()


def fit_to_limit(limit: float | None) -> None:
    global slack
    slack = _MOST_SLACK if limit is None else int(min(_MOST_SLACK, limit / _SLACKS_IN_A_LIMIT))


def watch(node: Node) -> None:
    _recent.add(weakref.ref(node, _recent.discard))


def review() -> None:
    """Compute the small results that have kept large values alive since the last review.

    Newer ones are left, since they are likely to be part of work that is still being recorded.
    """
    global look_depth
    look_depth, state.new_bytes = _FIRST_LOOK, 0
    for reference in _worth_computing(_take_pending(_waiting)):
        if (node := reference()) is not None:
            with contextlib.suppress(*FAULTS):  # it stays lazy, and its own read will tell
                evaluate([node])
    _waiting.update(weakref.ref(node, _waiting.discard) for node in _take_pending(_recent))


def _take_pending(references: set[weakref.ref[Node]]) -> list[Node]:
    nodes = [node for reference in list(references) if (node := reference()) is not None and node.inputs]
    references.clear()
    return nodes


def _worth_computing(nodes: list[Node]) -> list[weakref.ref[Node]]:
    """The last steps come first, since computing them frees those before. The others go on waiting."""
    freed = {value: bytes_of(value) for value in _needed_only_by(nodes)}
    order = pending_order(nodes)
    state.new_bytes -= len(order) * _BYTES_FOR_A_VISIT
    for step in order:
        if step.inputs:
            freed[step] = max([freed.get(source, 0) for source in step.inputs])
    due = []
    for node in sorted(nodes, key=lambda node: -node.depth):
        if freed[node] >= _GAIN * bytes_of(node):
            due.append(weakref.ref(node))
        else:
            watch(node)
    return due


def relieve(node: Node) -> None:
    """Compute some or all of a node that is deeper than `look_depth`, if that is due."""
    global look_depth
    if state.defers or node.depth > 2 * _LONGEST_CHAIN:  # only deferred work gets so deep
        if node.depth <= _LONGEST_PASS:
            if any([source.depth // SAFE_NESTING != node.depth // SAFE_NESTING for source in node.inputs]):  # noqa: C419
                node.__class__ = Joint
            return
        due: Node | None = node
    elif node.depth > _LONGEST_CHAIN:
        due = _end_of_a_round(node)
    elif type(node.op) in MOVEMENTS:  # a view of a large array is small, but frees nothing
        return
    else:
        look_depth = min(2 * look_depth, _LONGEST_CHAIN)
        hoarded = sum(map(bytes_of, _needed_only_by([node])))
        due = node if hoarded >= max(slack, _GAIN * bytes_of(node)) else None
    if due is not None:
        evaluate([due, *(check.flag for check in due.checks if check.flag.depth < TRACED)])
        _measure(node)


def _end_of_a_round(node: Node) -> Node | None:
    """Where to cut a long chain: at the oldest step in its later half that the program still holds.

    In a loop that is the state which one round leaves to the next. So each piece is the same few rounds,
    and has the same plan, wherever in the body the chain grew too long.
    """
    if len(path := _deepest_path(node)) <= _LONGEST_CHAIN:  # some of it has been computed since
        _measure(node)
        if len(path := _deepest_path(node)) <= _LONGEST_CHAIN:
            return None
    del path[-_LONGEST_CHAIN // 2 :]
    # A step with one reference has only the next step's, so most need no count of their uses.
    shared = [(step, count) for step, count in zip(path, outside_references(path), strict=True) if count > 1]
    uses = _uses_above(node, shared[-1][0].depth)
    for step, count in reversed(shared):
        if count > uses[step] and type(step.op) not in MOVEMENTS:
            return step
    return node


def _deepest_path(node: Node) -> list[Node]:
    """The pending steps from `node` down, each the deepest input of the one before."""
    path = []
    while inputs := node.inputs:
        path.append(node)
        node = inputs[0]
        for source in inputs:
            if source.depth > node.depth:
                node = source
    return path


def _uses_above(node: Node, depth: int) -> Counter[Node]:
    """How often each node is an input of the steps of `node`'s work that are deeper than `depth`."""
    uses: Counter[Node] = Counter()
    steps = [node]
    for step in steps:
        for source in step.inputs:
            uses[source] += 1
            if uses[source] == 1 and source.depth > depth:
                steps.append(source)
    return uses


def _measure(node: Node) -> None:
    """Take what has been computed since it was recorded out of the depths of its pending work."""
    for step in pending_order([node]):
        if step.inputs:
            step.depth = 1 + max([source.depth for source in step.inputs])


def _needed_only_by(nodes: Sequence[Node]) -> list[Node]:
    """The held values that nothing but these nodes' pending work refers to."""
    uses = _uses_of_values(nodes)
    return [x for x, count in zip(uses, outside_references([*uses]), strict=True) if count <= 1 + uses[x]]


def _uses_of_values(nodes: Sequence[Node]) -> dict[Node, int]:
    uses: dict[Node, int] = {}
    for step in pending_order(nodes):
        for source in step.inputs:
            if source.data is not None:
                uses[source] = uses.get(source, 0) + 1
    return uses

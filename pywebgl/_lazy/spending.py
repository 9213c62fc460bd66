"""The held values that nothing can read once some pending work has run, so that a write may draw over them.

A mistake here would not give a wrong number: a value that was drawn over raises when it is read.
"""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from .._ir.primitives import MOVEMENTS, Update
from .._references import outside_references
from .node import Node

T = TypeVar("T")


def spent_bases(order: list[Node], references: list[int], kept: Collection[Node]) -> list[Node]:
    """`references` counts those to each node from outside `order`. `kept` nodes will drop their inputs."""
    bases = update_bases(order)
    if not bases:
        return []
    left = dict(zip(order, references, strict=True))
    # A gradient's tape shares the tuple of a node's inputs, and so keeps them however the node fares.
    holders = outside_references([node.inputs for node in order])
    for node, count in zip(reversed(order), reversed(holders), strict=True):
        if count == 1 and (node in kept or not left[node]):
            for source in node.inputs:
                left[source] = left.get(source, 0) - 1
    return unshared([node for node in bases if node.data is not None and left.get(node) == 0])


def update_bases(order: list[Node]) -> dict[Node, None]:
    """The nodes that an update writes into, directly or through a view."""
    return {_moved_from(node.inputs[0]): None for node in order if type(node.op) is Update and node.inputs}


def _moved_from(node: Node) -> Node:
    while node.inputs and type(node.op) in MOVEMENTS:
        (node,) = node.inputs
    return node


def unshared(nodes: list[Node]) -> list[Node]:
    """Those whose data no other node or compiled function holds."""
    counts = outside_references([node.data for node in nodes])
    return [node for node, count in zip(nodes, counts, strict=True) if count == 1]


def uninterrupted(function: Callable[..., T], *arguments: Any) -> T:
    """Call it with Ctrl+C put off, which could fall between giving up an old value and storing the new."""
    import signal

    handler, arrived = signal.getsignal(signal.SIGINT), []
    try:
        if callable(handler):
            signal.signal(signal.SIGINT, lambda *event: arrived.append(event))
    except ValueError:  # only the main thread is ever interrupted
        handler = None
    try:
        return function(*arguments)
    finally:
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
            if arrived:
                handler(*arrived[0])

"""Putting a graph's nodes in an order in which they can run."""

import graphlib
from collections.abc import Iterator, Sequence
from typing import Any


def subgraphs(node: Any) -> list[Any]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _names_used(node: Any) -> Iterator[str]:
    """A node's inputs, and what its subgraphs take from around them."""
    yield from node.input
    for graph in subgraphs(node):
        local = {item.name for item in (*graph.input, *graph.initializer)}
        local.update(name for inner in graph.node for name in inner.output)
        used = [name for inner in graph.node for name in _names_used(inner)]
        yield from {*used, *(info.name for info in graph.output)} - local


def in_order(nodes: Sequence[Any]) -> list[Any]:
    """Each node after those that it uses. A file's own order is kept if it is such an order."""
    nodes = list(nodes)
    makers = {name: at for at, node in enumerate(nodes) for name in node.output if name}
    needs = {at: {makers[n] for n in _names_used(node) if n in makers} for at, node in enumerate(nodes)}
    if all(max(earlier, default=-1) < at for at, earlier in needs.items()):
        return nodes
    try:
        return [nodes[at] for at in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as error:
        names = [repr(nodes[at].name or nodes[at].output[0]) for at in error.args[1][:8]]
        raise ValueError(f"the graph has a cycle, through the nodes {' -> '.join(names)}") from None

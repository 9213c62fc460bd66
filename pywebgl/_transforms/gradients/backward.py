"""Walking a tape from the result back to the arguments."""

from collections.abc import Sequence

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.core import Tape, twin
from ..._ir import primitives as ir
from ..._lazy.checks import merge
from ..._lazy.node import JOIN, UNUSED, Node, rejoined, separated
from . import rules, window_rules
from .accumulator import Accumulator
from .application import Application, unbroadcast

_RULES = rules.RULES | window_rules.RULES


def backward(tape: Tape, seeds: Sequence[tuple[Node, Array]], sources: Sequence[Node]) -> list[Array]:
    """The gradient by each source, from those by some results. It empties the tape, to free values.

    The gradient by a complex value has those by its two parts as its parts, as in PyTorch.
    """
    results = [result for result, _ in seeds]
    if any(node.op is JOIN for node in (*results, *sources)):
        given = map(Array, separated([seed._node for _, seed in seeds]))
        found = backward(tape, list(zip(separated(results), given, strict=True)), separated(sources))
        return list(map(Array, rejoined([x._node for x in found], [node.dtype for node in sources])))
    totals: dict[Node, Accumulator] = {}
    seeds = [(result, spoilt_with(result, seed) if result.checks else seed) for result, seed in seeds]
    propagate(tape, seeds, sources, totals)
    return [totals[x].result() if x in totals else _unused(x) for x in sources]


def propagate(
    tape: Tape, seeds: Sequence[tuple[Node, Array]], sources: Sequence[Node], totals: dict[Node, Accumulator]
) -> None:
    """Add the gradient by each real source to its entry in `totals`, which is made if there is none."""
    active = _reached_from(sources, tape)

    def total_of(node: Node) -> Accumulator:
        return totals.get(node) or totals.setdefault(node, Accumulator(node.shape))

    for result, seed in seeds:
        if result in active:
            total_of(result).add(seed)
    ends = set(sources)
    while tape:
        node, inputs = tape.pop()
        own_rule = tape.own_rules.pop(node, None)
        active.discard(node)
        if node in ends or node not in totals:
            continue
        grad = totals.pop(node).result()
        if type(node.op) is ir.Slice:
            total_of(inputs[0]).add(grad, (node.op.starts, node.op.steps, node.shape))
            continue
        forward = Application(Array(node), list(map(Array, inputs)), node.op, [x in active for x in inputs])
        if own_rule:
            parts = own_rule(grad, forward.result, *forward.inputs)
        else:
            parts = _RULES[type(node.op)](grad, forward)
        for source, part, wanted in zip(inputs, parts, forward.wanted, strict=True):
            if wanted and part is not None:
                total_of(source).add(core.cast(unbroadcast(part, source.shape), source.dtype))


def spoilt_with(result: Node, seed: Array) -> Array:
    """A bad index spoils the gradients as well as the value."""
    node = twin(seed._node)
    node.checks = merge([node.checks, result.checks])
    return Array(node)


def _unused(source: Node) -> Array:
    zeros = core.filled(0, Array(source))
    zeros._node.zeros = UNUSED
    return zeros


def _reached_from(sources: Sequence[Node], tape: Tape) -> set[Node]:
    """The nodes that a gradient can pass through."""
    active = {node for node in sources if 0 not in node.shape}
    for node, inputs in tape:
        if node.dtype.kind == "f" and not active.isdisjoint(inputs) and 0 not in node.shape:
            active.add(node)
    return active

"""What the passes share that find a formula among a graph's steps, and put another in its place."""

from collections import Counter

from ...._ir import Graph, Instruction
from ...._ir import primitives as ir


def use_counts(graph: Graph) -> Counter[int]:
    return Counter([*graph.outputs, *[source for step in graph.instructions for source in step.inputs]])


def source_of(steps: list[Instruction], at: int | None, op: object, place: int = 0) -> int | None:
    """An input of a step, if that has this op or name. Reshapes that change nothing are passed over."""
    if at is None or op not in (steps[at].op, steps[at].op.name):
        return None
    at = steps[at].inputs[place]
    while type(steps[at].op) is ir.Reshape and steps[at].shape == steps[steps[at].inputs[0]].shape:
        (at,) = steps[at].inputs
    return at


def redirect(steps: list[Instruction], uses: Counter[int], at: int, source: int) -> None:
    """Make a step a reshape of `source`. What only it needed loses its inputs, so as to use nothing."""
    dropped = list(steps[at].inputs)
    steps[at] = steps[at]._replace(op=ir.Reshape(steps[at].shape), inputs=(source,))
    uses[source] += 1
    for unused in dropped:
        uses[unused] -= 1
        if not uses[unused] and steps[unused].inputs:
            dropped += steps[unused].inputs
            steps[unused] = steps[unused]._replace(op=ir.Iota(0), inputs=())

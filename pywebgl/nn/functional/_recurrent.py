"""The cells of recurrent networks. Each gate arrives as the sum of its projections, before its activation."""

from collections.abc import Callable, Iterator

import pywebgl as pw

from ..._arrays import Array

Activation = Callable[[Array], Array]

_FAN_OUT = 8


def each_step(x: Array) -> Iterator[Array]:
    """`x[0]`, `x[1]`... A slice's gradient is as large as its source, so a long `x` is cut up in stages."""
    if x.shape[0] <= _FAN_OUT:
        yield from (x[step] for step in range(x.shape[0]))
        return
    length = -(-x.shape[0] // _FAN_OUT)
    for start in range(0, x.shape[0], length):
        yield from each_step(x[start : start + length])


def lstm_cell(
    admit: Array,
    keep: Array | None,
    candidate: Array,
    emit: Array,
    cell: Array,
    gate: Activation = pw.sigmoid,
    squash_candidate: Activation = pw.tanh,
    squash_cell: Activation = pw.tanh,
    peephole: Array | None = None,
) -> tuple[Array, Array]:
    """The next hidden state and cell. Without `keep`, the cell forgets as much as it admits."""
    admitted = gate(admit)
    cell = (1 - admitted if keep is None else gate(keep)) * cell + admitted * squash_candidate(candidate)
    return gate(emit if peephole is None else emit + peephole * cell) * squash_cell(cell), cell


def gru_cell(
    reset: Array,
    update: Array,
    new: Array,
    recall: Activation,
    hidden: Array,
    gate: Activation = pw.sigmoid,
    squash: Activation = pw.tanh,
) -> Array:
    """The next hidden state. `recall` gives the hidden state's part of `new`, for the reset gate's value."""
    candidate = squash(new + recall(gate(reset)))
    return candidate + gate(update) * (hidden - candidate)

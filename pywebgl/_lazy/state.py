"""What is in force while arrays are being recorded."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._ir import Backend
    from .handle import Handle
    from .node import Node
    from .trace import Trace

    Overwritten = dict[int, tuple[Handle, Node]]

backends: dict[str, Backend] = {}  # by name; filled when the package is imported
backend: Backend  # of new arrays; chosen when the package is imported
complex_rules: Callable[[], Any]  # imports `_arrays.complex_numbers`, which is written with array functions
trace: Trace | None = None
# Whether the work belongs to a pass that will be computed as a whole, such as a tensor's way to its gradient.
defers = False
reads = 0  # how often values have been read back
new_bytes = 0  # of the values made since the backlog was last reviewed
postpones_uploads = False  # while the items of a batch are made, which are then uploaded together
# Each open gradient's list of (node, inputs). A node forgets its inputs once it is evaluated.
tapes: list[list[tuple[Node, tuple[Node, ...]]]] = []
# For each open `vmap`: what stands for the example's uint32 number, and how many examples there are.
examples: list[tuple[Node, int]] = []
# During a call that is made `atomically`: the older handles that it has written, by id, and their old values.
overwritten: Overwritten | None = None


def backend_named(name: str) -> Backend:
    if name not in backends:
        raise ValueError(f"there is no backend {name!r}: choose 'webgl' or 'numpy'")
    return backends[name]

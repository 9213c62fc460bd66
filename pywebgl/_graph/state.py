"""What is in force while arrays are being recorded."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._primitives import Backend
    from .handle import Handle
    from .node import Node
    from .trace import Trace

backends: dict[str, Backend] = {}  # by name; filled when the package is imported
backend: Backend  # of new arrays; chosen when the package is imported
trace: Trace | None = None
# Each open gradient's list of (node, inputs). A node forgets its inputs once it is evaluated.
tapes: list[list[tuple[Node, tuple[Node, ...]]]] = []
# Handles written in the latest differentiated function, such as batch norm's statistics, by id.
written_on_tape: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()


def backend_named(name: str) -> Backend:
    if name not in backends:
        raise ValueError(f"there is no backend {name!r}: choose 'webgl' or 'numpy'")
    return backends[name]

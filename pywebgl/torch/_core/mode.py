"""What is in force while tensors are computed with."""

from typing import Any

from ..._ir.dtypes import FLOAT32

grad_enabled = True
inference = False
default_float = FLOAT32
call: Any = None  # the `Call` of the operator that is running
overriding = False  # whether a class with a `__torch_function__` may be among an operator's arguments
compiling: Any = None  # what `torch.compile` notes while it watches a call


def not_replayable(obstacle: str) -> None:
    """Keep `torch.compile` from replaying a function that does this, such as changing a Python value."""
    if compiling is not None:
        compiling.refuse(obstacle)

"""Data loading and checkpointing. Each part is imported on first use."""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import Any as _Any


def __getattr__(name: str) -> _Any:
    if not name.isidentifier() or name.startswith("__") or not _find_spec(f"{__name__}.{name}"):
        raise AttributeError(f"module 'torch.utils' has no attribute {name!r} in pywebgl.torch")
    return _import_module(f".{name}", __name__)

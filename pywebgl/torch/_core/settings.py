"""PyTorch's switches for its own hardware. They are accepted, and none changes a result."""

from typing import Any

from .devices import CPU, device

_chosen: dict[str, Any] = {"precision": "highest"}


def set_default_device(name: Any, /) -> None:
    if name is not None:
        device(name)


def get_default_device() -> device:
    return CPU


def set_float32_matmul_precision(precision: str) -> None:
    _chosen["precision"] = precision


def get_float32_matmul_precision() -> str:
    return str(_chosen["precision"])


def set_num_threads(count: int, /) -> None:
    pass


set_num_interop_threads = set_num_threads


def get_num_threads() -> int:
    return 1


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """They always are."""

"""There is no CUDA. These are the calls that programs make without asking first."""

from typing import Any

from . import amp as amp


def is_available() -> bool:
    return False


is_initialized = is_bf16_supported = is_available


def device_count() -> int:
    return 0


def set_device(device: Any) -> None:
    pass


def synchronize(device: Any = None) -> None:
    pass


def empty_cache() -> None:
    pass


def manual_seed(seed: int) -> None:
    """`torch.manual_seed` seeds the only generator."""


manual_seed_all = manual_seed

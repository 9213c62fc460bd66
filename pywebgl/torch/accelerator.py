"""No accelerator is reported, so programs choose "cpu". Tensors are on the GPU all the same."""

from .cuda import device_count as device_count
from .cuda import is_available as is_available
from .cuda import synchronize as synchronize


def current_accelerator(check_available: bool = False) -> None:
    return None

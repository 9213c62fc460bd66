"""A choice among PyTorch's kernels for attention is accepted and changes nothing: there is one kernel."""

import contextlib
import enum
from collections.abc import Iterator


class SDPBackend(enum.Enum):
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


@contextlib.contextmanager
def sdpa_kernel(backends: SDPBackend | list[SDPBackend], set_priority: bool = False) -> Iterator[None]:
    yield

"""What only a backend that draws can do."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeGuard

import numpy as np

from .custom import CustomKernel
from .graph import Backend


class Graphics(Backend, Protocol):
    """A backend that runs users' GLSL, and exchanges pixels with the browser."""

    def check_kernel(
        self,
        kernel: CustomKernel,
        inputs: Sequence[tuple[np.dtype, int]],
        params: Sequence[np.dtype],
        dtype: np.dtype,
    ) -> None:
        """Raise ShaderError unless the kernel compiles for inputs of these types and ranks."""

    def may_cut_short(self, kernel: CustomKernel) -> bool:
        """Whether the kernel has loops, and the driver ends long ones without a word."""

    async def decode_picture(self, file: Any) -> Any:
        """A picture file as a source for `import_picture`, which the caller closes."""

    def measure_picture(self, source: Any) -> tuple[int, int]:
        """A picture's height and width."""

    def import_picture(self, source: Any, shape: tuple[int, int, int]) -> Any:
        """A picture's pixels, as a uint8 value."""

    def show_picture(self, rgba: Any, canvas: Any) -> None:
        """Put a uint8 (H, W, 4) value on the canvas."""


def has_graphics(backend: Backend) -> TypeGuard[Graphics]:
    return hasattr(backend, "check_kernel")

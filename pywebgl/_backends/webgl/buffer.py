"""A value on the GPU."""

from typing import NamedTuple

import numpy as np

from ..._ir import Shape
from .device import Device, Texture, error_for
from .storage import Layout, ceil_div


class Buffer(NamedTuple):
    """An empty array has neither texture nor layout."""

    texture: Texture | None
    layout: Layout | None
    shape: Shape
    dtype: np.dtype

    def on(self, device: Device) -> Texture:
        """The texture, if it still exists."""
        texture = self.texture
        assert texture is not None
        if texture.pool is not device.pool or texture.fault:
            raise error_for(texture.fault or "lost")
        return texture

    @property
    def rows(self) -> int:
        assert self.texture is not None and self.layout is not None
        extent = self.texture.extent
        if self.dtype.itemsize == 8 and extent.targets == self.layout.targets:  # the words are in two pages
            return extent.pages * extent.height
        return ceil_div(self.layout.positions, extent.width)

    def decode(self, texels: np.ndarray) -> np.ndarray:
        """The array that the words read from its `rows` stand for."""
        assert self.texture is not None and self.layout is not None
        if self.dtype.itemsize == 8:
            from .words import joined

            texels = joined(texels, self.texture.extent, self.layout.targets)
        words = self.layout.gather(texels[:, : self.layout.positions])
        return np.ascontiguousarray(words, f"u{self.dtype.itemsize}").view(self.dtype).reshape(self.shape)

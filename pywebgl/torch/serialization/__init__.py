"""PyTorch's checkpoint files. They hold pickles, which are read here as data: nothing in one is ever run."""

from .loading import load
from .saving import save

__all__ = ["load", "save"]

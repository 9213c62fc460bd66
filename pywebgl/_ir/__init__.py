"""The language between arrays and backends: types, the primitives, and graphs of them."""

from .custom import CustomKernel
from .dtypes import saturating_cast
from .elementwise import Elementwise
from .graph import Backend, Executable, Graph, Instruction, Scalar
from .graphics import Graphics, has_graphics
from .shapes import Shape
from .window import Window

__all__ = [
    "Backend",
    "CustomKernel",
    "Elementwise",
    "Executable",
    "Graph",
    "Graphics",
    "Instruction",
    "Scalar",
    "Shape",
    "Window",
    "has_graphics",
    "saturating_cast",
]

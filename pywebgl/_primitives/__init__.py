"""What a backend must be able to compute. Everything else is composed from these.

A `Graph` is a list of `Instruction`s. Each names one primitive in `op`; its `shape` and `dtype` are
those of the result, already validated by the array layer.

| op | inputs | params | result |
|---|---|---|---|
| input | | (slot,) | an existing value |
| const | | (slot,) | one scalar, repeated to the shape |
| iota | | (axis,) | each element's int32 coordinate along `axis` |
| reshape, broadcast | x | | as in NumPy |
| transpose | x | (order,) | as in NumPy |
| slice | x | (starts, steps) | x[starts + i * steps]; unspecified where that is outside x |
| map | operands | (Elementwise,) | the row's function; operands broadcast to the shape |
| cast | x | | x converted as by `astype`; see `saturating_cast` |
| bitcast | x | | x's bits, as a type of the same width |
| gather | x, index | | x.flat[index]; an index outside x is clamped |
| reduce | x | (kind, axes) | "sum", "prod", "max" or "min"; the shape tells whether axes are kept |
| matmul | a, b | | equal ranks of at least 2; batch axes broadcast |
| conv | x, weight | (Window, groups) | cross-correlation of (N, C, ...) with (O, C / groups, ...) |
| conv_weight_grad | x, grad | (Window, groups) | the gradient of conv by its weight |
| pool | x | (kind, Window) | "max", "sum" or "argmax" (flat over the spatial axes); padding is ignored |
| unpool | grad[, argmax] | (Window,) | the gradient of a sum pool, or with `argmax` of a max pool |
| scan | x | (kind, axis) | inclusive running "sum" or "prod" |
| argsort | x | (descending,) | the first shape[-1] of the last axis's stable order; NaN is the largest |
| scatter | x, index, updates | (kind,) | x (R, D) with row index[i] combined with updates[i], by "sum", |
| | | | "prod", "max", "min" or "set" (the last wins); rows outside x are dropped |
| kernel | inputs, scalars | (CustomKernel,) | a user's GLSL body |

Sums of float16 run in float32, and integer arithmetic wraps. No input of a non-empty result is empty.
"""

from .custom import CustomKernel
from .dtypes import saturating_cast
from .elementwise import Elementwise
from .graph import MOVEMENTS, Backend, Executable, Graph, Instruction, Scalar, Shape
from .graphics import Graphics, has_graphics
from .window import Window

__all__ = [
    "MOVEMENTS",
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

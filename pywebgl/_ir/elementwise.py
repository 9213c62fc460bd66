"""The description of one elementwise function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .dtypes import BOOL, FLOAT64
from .shapes import Spec, Typed, broadcast_shape


@dataclass(frozen=True, eq=False, repr=False)
class Elementwise:
    """One row of the elementwise table, and the primitive that applies it. Operands broadcast.

    `glsl` maps NumPy kind letters ("f", "i", "u", "b", or several together) to an expression, or to
    statements that `return`. The kind is that of the last operand. Operands are `a`, `b` and `c`, four
    lanes at a time: `vec4`, `ivec4`, or `uvec4` for unsigned and for bool (0 or 1). `T` stands for that
    type and `BITS` for the element's width. A predicate returns `bvec4`. Results are wrapped or rounded
    to narrow types afterwards. Functions of the WebGL backend's GLSL library may be called by name.

    "f" does not cover float64, whose key is "d". That text is for one element: each operand is a `uvec2`
    of its bits, low word first, for the library's `f64_` functions, and a predicate returns `bool`. A row
    with no "d" refuses float64. int64 and uint64 use the "i" and "u" expressions, or text for one element
    under "q" and "Q".

    `gradient(grad, result, *operands)` returns one array, or None, for each operand. They may still
    have the result's shape: broadcasting is undone by the caller.
    """

    name: str
    numpy: Callable[..., Any]
    glsl: Mapping[str, str]
    gradient: Callable[..., tuple[Any, ...]] | None = None
    predicate: bool = False

    def result(self, *operands: Typed) -> Spec:
        shape = operands[0].shape
        for operand in operands:
            if operand.shape != shape and operand.shape:
                shape = broadcast_shape(self.name, *[x.shape for x in operands])
                break
        return shape, BOOL if self.predicate else operands[-1].dtype

    def glsl_for(self, kind: str) -> str | None:
        return next((text for kinds, text in self.glsl.items() if kind in kinds), None)

    def takes(self, dtype: np.dtype) -> bool:
        return self.glsl_for("d" if dtype == FLOAT64 else dtype.kind) is not None

    def __repr__(self) -> str:
        return self.name


# The one row that the lazy layer needs for itself, to keep an old value where a check has failed.
SELECT = Elementwise("where", np.where, {"fiub": "select(bvec4(a), b, c)", "d": "pick(a != 0u, b, c)"})

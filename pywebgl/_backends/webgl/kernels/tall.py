"""A tall matrix of a few columns times a vector. Lanes run down the rows, so nothing is padded or copied."""

import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ..storage import Layout
from .access import Access, Value
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import names, parameters
from .launch import Launches
from .map import reshaped

_MOST_COLUMNS = 7
_LEAST_ROWS = 1024


class Tall(NamedTuple):
    """The factors are over (*batch, row, term), and the tail over (*batch, row)."""

    dtype: np.dtype
    a: ExpressionForm
    b: ExpressionForm
    tail: ExpressionForm

    def glsl(self) -> str:
        numbers, coordinates = arithmetic(self.dtype), names("i", self.tail.rank)
        at = ", ".join(coordinates)
        return f"""{self.a.glsl()}

            {self.b.glsl()}

            {self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              a_begin({at}, 0);
              b_begin({at}, 0);
              {numbers.begin_sum("sum")}
              for (int k = 0; k < depth; k++) {{
                {numbers.add_products("sum", [("a(k)", "b(k)")])}
              }}
              tail_begin({at});
              store0(tail({numbers.sum("sum")}, 0));
            }}"""


def is_tall(a: Access) -> bool:
    return a.shape[-1] <= _MOST_COLUMNS and a.shape[-2] >= _LEAST_ROWS


def tall_product(launches: Launches, a: Access, b: Access, shape: Shape, tail: Expression) -> Value:
    rows, depth = shape[:-1], a.shape[-1]
    last = len(rows)
    b = b.split((*b.shape[:-2], 1, depth))
    left, right = (
        Expression.load(factor.broadcast((*rows, depth))).bind(name, last + 1, last - 1, last)
        for name, factor in (("a", a), ("b", b))
    )
    after = tail.viewed(lambda access: reshaped(launches, access, rows)).bind("tail", last, last - 1)
    return launches.emit(
        Tall(a.dtype, left.form, right.form, after.form),
        Layout.packed(rows),
        tail.dtype,
        {},
        {"depth": depth},
        left,
        right,
        after,
        cost=depth * (80 + arithmetic(a.dtype).product_cost),
        multiply_adds=math.prod(rows) * depth,
    )

"""The fast Fourier transform, in Stockham's order, which needs no shuffle.

Each stage is one draw, which joins `radix` finished transforms into a longer one. Lengths are uniforms, so
all later stages of one radix share a program.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._ir.dtypes import FLOAT32, FLOAT64
from ...._ir.fourier import unit_roots
from ..storage import Layout, ceil_div
from .access import Access, Value
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines, literal, names, parameters
from .launch import Launches
from .map import flattened, map_elements, reshaped

# A stage's axes. Each group joins one transform for each `_TERM`, whose own terms the stage before left as
# (`_UPPER`, `_LOWER`). In the output, `_TERM` counts the real parts and then the imaginary ones.
_TERM, _GROUP, _UPPER, _LOWER, _BATCH = range(5)
_COORDINATES = names("i", 5)


def _begin(loads: tuple[ExpressionForm, ...]) -> str:
    return lines(f"{load.name}_begin(0, {', '.join(_COORDINATES[1:])});" for load in loads)


class Butterfly(NamedTuple):
    """In float32 a fragment computes a whole small transform in each lane, with a target for each part."""

    radix: int
    targets: int
    is_first: bool  # so nothing is turned
    loads: tuple[ExpressionForm, ...]

    def glsl(self) -> str:
        turns = [f"turn(a{t}, b{t}, i2 * lower + i3, {t} * groups);" for t in range(1, self.radix)]
        results = [*names("real", self.radix), *names("imaginary", self.radix)]
        return f"""{lines(load.glsl() for load in self.loads)}

            {"" if self.is_first else self._turning()}

            void compute({parameters(_COORDINATES)}) {{
              {_begin(self.loads)}
              {lines(f"vec4 a{t} = first({t}), b{t} = second({t});" for t in range(self.radix))}
              {"" if self.is_first else lines(turns)}
              {lines(map(self._mirrored_terms, range(self.radix // 2 + 1)))}
              {lines(self._store(results, first) for first in range(0, len(results), self.targets))}
            }}"""

    def _turning(self) -> str:
        factors = "vec2 w = root(k * stride);\nfloat c = w.x, s = w.y;"
        if self.loads[0].lane == _LOWER:
            factors = f"""{lines(f"vec2 w{lane} = root((k + {lane}) * stride);" for lane in range(4))}
                vec4 c = vec4(w0.x, w1.x, w2.x, w3.x), s = vec4(w0.y, w1.y, w2.y, w3.y);"""
        return f"""vec2 root(int at) {{
              vec4 two = roots_fetch(at >> 1, 0);
              return (at & 1) == 0 ? two.xy : two.zw;
            }}

            void turn(inout vec4 a, inout vec4 b, int k, int stride) {{
              {factors}
              vec4 real = a * c - b * s;
              b = a * s + b * c;
              a = real;
            }}"""

    def _mirrored_terms(self, u: int) -> str:
        """Terms `u` and `-u` share their products, and so do inputs `t` and `-t`."""
        radix = self.radix
        inner = np.arange(1, (radix + 1) // 2)
        roots = unit_roots(u * inner, radix)

        def weighted(part: str, sign: str, weights: np.ndarray) -> list[str]:
            pairs = [
                (f"({part}{t} {sign} {part}{radix - t})", w) for t, w in zip(inner, weights, strict=True)
            ]
            return [x if w == 1 else f"{x} * {literal(w, FLOAT32)}" for x, w in pairs if w]

        def even(part: str) -> str:
            middle = "" if radix % 2 else f" {'+-'[u % 2]} {part}{radix // 2}"
            return " + ".join([f"{part}0{middle}", *weighted(part, "+", roots.real)])

        if 2 * u % radix == 0:
            return f"vec4 real{u} = {even('a')};\nvec4 imaginary{u} = {even('b')};"
        return f"""vec4 even_a{u} = {even("a")};
            vec4 even_b{u} = {even("b")};
            vec4 odd_a{u} = {" + ".join(weighted("a", "-", -roots.imag))};
            vec4 odd_b{u} = {" + ".join(weighted("b", "-", -roots.imag))};
            vec4 real{u} = even_a{u} + odd_b{u}, imaginary{u} = even_b{u} - odd_a{u};
            vec4 real{radix - u} = even_a{u} - odd_b{u}, imaginary{radix - u} = even_b{u} + odd_a{u};"""

    def _store(self, results: list[str], first: int) -> str:
        """With too few targets for a butterfly, several fragments compute it and each stores a share."""
        stores = lines(f"store{t}({x});" for t, x in enumerate(results[first : first + self.targets]))
        return stores if len(results) == self.targets else f"if (i0 == {first}) {{\n{stores}\n}}"


class FourierSum(NamedTuple):
    """In float64 a fragment sums one part of one term in a loop: a butterfly is too slow to compile."""

    loads: tuple[ExpressionForm, ...]

    def glsl(self) -> str:
        numbers = arithmetic(FLOAT64)
        return f"""{lines(load.glsl() for load in self.loads)}

            wide4 root_part(ivec4 at, int part) {{
              return {numbers.of(*(f"roots_value(2 * at.{lane} + part, 0)" for lane in "xyzw"))};
            }}

            void compute({parameters(_COORDINATES)}) {{
              {_begin(self.loads)}
              int part = int(i0 >= radix);
              int k = ((i0 - part * radix) * upper + i2) * lower + i3;
              ivec4 stride = (k + {"LANES" if self.loads[0].lane == _LOWER else "ivec4(0)"}) * groups;
              ivec4 at = ivec4(0);
              {numbers.begin_sum("total")}
              for (int t = 0; t < radix; t++) {{
                wide4 by_real = root_part(at, part), by_imaginary = root_part(at, 1 - part);
                if (part == 0) by_imaginary = f64_negative_x4(by_imaginary);
                {numbers.add_products("total", [("first(t)", "by_real"), ("second(t)", "by_imaginary")])}
                at += stride;
                at -= points * ivec4(greaterThanEqual(at, ivec4(points)));
              }}
              store0({numbers.sum("total")});
            }}"""


def fourier(
    launches: Launches, radices: tuple[int, ...], real: Access, imaginary: Access, roots: Access
) -> Value:
    length, batch = math.prod(radices), math.prod(real.shape[1:])
    parts = [reshaped(launches, x, (length, batch)) for x in (real, imaginary)]
    table = flattened(launches, roots).stored
    upper = lower = 1
    for radix in radices:
        shape = (radix, length // (radix * upper * lower), upper, lower, batch)
        results = _stage(launches, [reshaped(launches, x, shape) for x in parts], table)
        upper, lower = radix, upper * lower
        both = results.split((2, *shape)).transpose((0, 2, 1, 3, 4, 5))
        parts = [both.narrow(0, part, 1) for part in range(2)]
    # The targets hold terms that are far apart, and later kernels want them as one axis.
    if results.tiled:
        return map_elements(launches, Expression.load(results), results.shape, flat=batch == 1)
    return results.stored


def _lane(shape: tuple[int, ...]) -> int:
    if shape[_BATCH] > 2:
        return _BATCH
    return _LOWER if shape[_LOWER] % 4 == 0 or shape[_LOWER] > shape[_GROUP] else _GROUP


def _stage(launches: Launches, parts: list[Access], roots: Value) -> Access:
    shape, dtype = parts[0].shape, parts[0].dtype
    (radix, groups, upper, lower, _), lane = shape, _lane(shape)
    bound = [
        Expression.load(x).bind(name, len(shape), lane, _TERM)
        for x, name in zip(parts, ("first", "second"), strict=True)
    ]
    loads = tuple([x.form for x in bound])
    uniforms = {"groups": groups, "lower": lower}
    template: Butterfly | FourierSum
    if arithmetic(dtype).is_long:
        template, targets, inputs = FourierSum(loads), 1, {"roots": roots}
        uniforms |= {"radix": radix, "upper": upper, "points": radix * groups * upper * lower}
    else:
        targets = ceil_div(2 * radix, ceil_div(2 * radix, launches.traits.tile))
        template, inputs = (
            Butterfly(radix, targets, upper == 1, loads),
            {} if upper == 1 else {"roots": roots},
        )
    layout = Layout.packed((2 * radix, *shape[1:]), lane, _TERM, targets)
    cost = radix * (128 + arithmetic(dtype).product_cost)
    return Access.whole(
        launches.emit(template, layout, dtype, inputs, uniforms, *bound, cost=cost, sampled=None)
    )

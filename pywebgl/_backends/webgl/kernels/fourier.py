"""The fast Fourier transform, in Stockham's order, which needs no shuffle.

Each stage is one draw. A fragment computes a whole butterfly in each lane, and writes its results to
different targets. Lengths are uniforms, so all later stages of one radix share a program.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._ir.fourier import twiddle_places, unit_roots
from ..storage import Layout, ceil_div
from .access import STILL, Access, Value
from .expression import Expression, ExpressionForm
from .glsl import lines, literal, names, parameters, vector_type
from .launch import Launches
from .map import map_elements, reshaped

# A stage's axes. Its inputs are `radix` interleaved groups of finished transforms, whose terms the last
# stage left as (`_UPPER`, `_LOWER`). In the output, `_TERM` counts the real parts and then the imaginary.
_TERM, _GROUP, _UPPER, _LOWER, _BATCH = range(5)
_RANK = 5


class _Butterfly:
    """The statements of one small transform. A complex value is the names of its two parts."""

    def __init__(self, dtype: np.dtype) -> None:
        self._dtype, self._vector = dtype, vector_type(dtype)
        self.statements: list[str] = []

    def named(self, value: str) -> str:
        name = f"v{len(self.statements)}"
        self.statements.append(f"{self._vector} {name} = {value};")
        return name

    def _add(self, a: str, b: str) -> str:
        return self.named(f"{a} + {b}")

    def _subtract(self, a: str, b: str) -> str:
        return self.named(f"{a} - {b}")

    def _multiply(self, a: str, b: str) -> str:
        return self.named(f"{a} * {b}")

    def _weighted(self, total: str | None, terms: list[str], weights: np.ndarray) -> str:
        for term, weight in zip(terms, weights.tolist(), strict=True):
            if weight:
                scaled = term if weight == 1 else self._multiply(term, literal(weight, self._dtype))
                total = scaled if total is None else self._add(total, scaled)
        assert total is not None
        return total

    def turned(self, x: list[str], factor: list[str]) -> list[str]:
        (a, b), (c, d), times = x, factor, self._multiply
        return [self._subtract(times(a, c), times(b, d)), self._add(times(a, d), times(b, c))]

    def transform(self, x: list[list[str]]) -> list[str]:
        """The real parts and then the imaginary ones. Terms `u` and `-u` share their products."""
        radix, add, subtract = len(x), self._add, self._subtract
        mirrored = np.arange(1, (radix + 1) // 2)
        sums = [[add(x[t][part], x[-t][part]) for t in mirrored] for part in range(2)]
        differences = [[subtract(x[t][part], x[-t][part]) for t in mirrored] for part in range(2)]
        starts = [x[0]] * 2  # of the even terms and of the odd ones
        if radix % 2 == 0:
            starts = [list(map(combine, x[0], x[radix // 2])) for combine in (add, subtract)]
        real, imaginary = [""] * radix, [""] * radix
        for u in range(radix // 2 + 1):
            roots = unit_roots(u * mirrored, radix)
            a, b = (self._weighted(starts[u % 2][part], sums[part], roots.real) for part in range(2))
            real[u], imaginary[u] = a, b
            if 0 < 2 * u < radix:
                c, d = (self._weighted(None, differences[part], -roots.imag) for part in range(2))
                real[u], imaginary[u] = add(a, d), subtract(b, c)
                real[-u], imaginary[-u] = subtract(a, d), add(b, c)
        return real + imaginary


class Fourier(NamedTuple):
    dtype: np.dtype
    radix: int
    targets: int
    loads: tuple[ExpressionForm, ...]  # the two parts, and after the first stage those of the twiddles

    def glsl(self) -> str:
        coordinates, work = names("i", _RANK), _Butterfly(self.dtype)
        terms = []
        for t in range(self.radix):
            term = [work.named(f"{load.name}({t})") for load in self.loads[:2]]
            if t and self.loads[2:]:
                term = work.turned(term, [work.named(f"{load.name}({t - 1})") for load in self.loads[2:]])
            terms.append(term)
        results = work.transform(terms)
        return f"""{lines(load.glsl() for load in self.loads)}

            void compute({parameters(coordinates)}) {{
              {lines(f"{load.name}_begin(0, {', '.join(coordinates[1:])});" for load in self.loads)}
              {lines(work.statements)}
              {lines(self._store(results, first) for first in range(0, len(results), self.targets))}
            }}"""

    def _store(self, results: list[str], first: int) -> str:
        """With too few targets for a butterfly, several fragments compute it and each stores a share."""
        stores = lines(f"store{t}({x});" for t, x in enumerate(results[first : first + self.targets]))
        return stores if len(results) == self.targets else f"if (i0 == {first}) {{\n{stores}\n}}"


def fourier(
    launches: Launches, radices: tuple[int, ...], real: Access, imaginary: Access, table: Access
) -> Value:
    length, batch = math.prod(radices), math.prod(real.shape[1:])
    parts = [reshaped(launches, x, (length, batch)) for x in (real, imaginary)]
    upper = lower = 1
    for radix, place in zip(radices, twiddle_places(radices), strict=False):
        shape = (radix, length // (radix * upper * lower), upper, lower, batch)
        loads = [reshaped(launches, x, shape) for x in parts]
        if upper > 1:
            loads += [_twiddles(table, part, place, shape) for part in range(2)]
        lane = _lane(shape)
        results = _stage(launches, loads, lane)
        upper, lower = radix, upper * lower
        both = results.split((2, *shape)).transpose((0, 2, 1, 3, 4, 5))
        parts = [both.narrow(0, part, 1) for part in range(2)]
    # The targets hold terms that are far apart, and later kernels want them as one axis.
    return map_elements(launches, Expression.load(results), results.shape, flat=batch == 1)


def _twiddles(table: Access, part: int, place: int, shape: tuple[int, ...]) -> Access:
    radix, _, upper, lower, _ = shape
    factors = table.narrow(0, part, 1).narrow(1, place, (radix - 1) * upper * lower)
    term, *within = factors.split((radix - 1, upper, lower)).strides
    return factors._replace(shape=shape, strides=(term, STILL, *within, STILL))


def _lane(shape: tuple[int, ...]) -> int:
    if shape[_BATCH] > 2:
        return _BATCH
    return _LOWER if shape[_LOWER] % 4 == 0 or shape[_LOWER] > shape[_GROUP] else _GROUP


def _stage(launches: Launches, loads: list[Access], lane: int) -> Access:
    (radix, *rest), dtype = loads[0].shape, loads[0].dtype
    targets = ceil_div(2 * radix, ceil_div(2 * radix, launches.traits.targets))
    bound = [
        Expression.load(x).bind(name, _RANK, lane, _TERM)
        for x, name in zip(loads, ("real", "imaginary", "cosine", "sine"), strict=False)
    ]
    template = Fourier(dtype, radix, targets, tuple([x.form for x in bound]))
    layout = Layout.packed((2 * radix, *rest), lane, _TERM, targets)
    return Access.whole(launches.emit(template, layout, dtype, {}, {}, *bound, cost=64 * radix, sampled=None))

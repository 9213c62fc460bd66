"""Fused elementwise work, and its GLSL.

An expression called `tail` becomes two functions. `tail_begin(i0, i1, ...)` finds its inputs at a
position. `tail([core,] t)` is then its value `t` steps further along one chosen axis, so a kernel can walk
a tile or a sum without working out addresses again, or fetching what does not change on the way.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...._ir import Elementwise
from .access import STILL, Access, Value, address
from .arithmetic import arithmetic
from .glsl import converted, decoded, encoded, lines, names, narrowed, parameters, vector_type
from .work import row_cost


class Scalar(NamedTuple):
    """A uniform that the graph's constant in this slot fills at each run."""

    slot: int
    word: int = 0  # 1 for the high word of a 64-bit type


Uniforms = dict[str, "int | Scalar"]


class Term(NamedTuple):
    op: str  # "load", "const", "core", "map", "cast", "bitcast" or "gather"
    param: Any  # a map's row, or an index into the expression's loads, scalars or tables
    dtype: np.dtype
    operands: tuple[int, ...] = ()


class Expression(NamedTuple):
    """The last step is the result. `core` stands for what the kernel around it computes."""

    steps: tuple[Term, ...]
    loads: tuple[Access, ...] = ()
    scalars: tuple[int, ...] = ()
    tables: tuple[Access, ...] = ()  # flat, for gathers

    @staticmethod
    def load(access: Access) -> Expression:
        return Expression((Term("load", 0, access.dtype),), (access,))

    @staticmethod
    def core(dtype: np.dtype) -> Expression:
        return Expression((Term("core", None, dtype),))

    @property
    def dtype(self) -> np.dtype:
        return self.steps[-1].dtype

    def viewed(self, view: Callable[[Access], Access]) -> Expression:
        return Expression(self.steps, tuple(map(view, self.loads)), self.scalars, self.tables)

    def with_core(self, access: Access) -> Expression:
        """The same work on a core that was stored first, perhaps in a wider type."""
        steps = [Term("load", len(self.loads), access.dtype)]
        for step in self.steps:
            operands = tuple([operand + 1 for operand in step.operands])
            steps.append(
                Term("cast", None, step.dtype, (0,))
                if step.op == "core"
                else step._replace(operands=operands)
            )
        return Expression(tuple(steps), (*self.loads, access), self.scalars, self.tables)

    def bind(self, name: str, rank: int, lane: int, walk: int | None = None) -> Bound:
        """Ready for a kernel whose lanes run along the axis `lane`, and whose `t` along `walk`."""
        inputs: dict[str, Value] = {}
        uniforms: Uniforms = {}
        forms = []
        for index, access in enumerate(self.loads):
            if access.value is not None:
                inputs[f"{name}{index}"] = access.value
            uniforms |= access.uniforms(f"{name}{index}")
            moves = walk is not None and access.strides[walk] != STILL
            forms.append(LoadForm(_lane_mode(access, lane), access.tiled, moves))
        for index, slot in enumerate(self.scalars):
            uniforms[f"{name}_scalar{index}"] = Scalar(slot)
        for step in self.steps if self.scalars else ():
            if step.op == "const" and step.dtype.itemsize == 8:
                uniforms[f"{name}_scalar{step.param}_high"] = Scalar(self.scalars[step.param], 1)
        for index, table in enumerate(self.tables):
            inputs[f"{name}_table{index}"] = table.stored
            uniforms[f"{name}_table{index}_last"] = table.shape[0] - 1
        form = ExpressionForm(name, self.steps, tuple(forms), rank, lane, walk)
        return Bound(form, inputs, uniforms, 16 * len(inputs) + self.work()[0])

    def work(self) -> tuple[int, int, int]:
        """The cost of one evaluation, fetches aside, and the rounds and branches of its 64-bit steps."""
        cost, rounds, branches = len(self.steps), 0, 0
        for step in self.steps:
            if not step.operands:
                continue
            source = self.steps[step.operands[-1]].dtype
            if source.itemsize == 8 or step.dtype.itemsize == 8:
                from .wide.rows import step_work

                operands = tuple([self.steps[at].dtype for at in step.operands])
                work = step_work(step.op, step.param, operands, step.dtype)
                cost, rounds, branches = cost + work.cost, rounds + work.rounds, branches + work.branches
            elif step.op == "map":
                cost += row_cost(step.param, source.kind)
        return cost, rounds, branches


def _lane_mode(access: Access, lane: int) -> str:
    if access.value is None:
        return "iota"
    if access.is_packed(lane):
        return "texel"
    return {STILL: "value", (1, 0): "run"}.get(access.strides[lane], "apart")


class LoadForm(NamedTuple):
    mode: str  # how four lanes are fetched
    tiled: bool
    moves: bool  # with `t`


class Bound(NamedTuple):
    form: ExpressionForm
    inputs: dict[str, Value]
    uniforms: Uniforms
    cost: int


class ExpressionForm(NamedTuple):
    name: str
    steps: tuple[Term, ...]
    loads: tuple[LoadForm, ...]
    rank: int
    lane: int
    walk: int | None
    optional: tuple[int, ...] = ()  # steps that a bit of the uniform `skipped` replaces with `passed_on`

    def passed_on(self, at: int) -> int | None:
        """The first operand of a step that follows from the core, if it has the step's type."""
        follows: list[bool] = []
        for step in self.steps[:at]:
            follows.append(step.op == "core" or any(follows[operand] for operand in step.operands))
        step = self.steps[at]
        return next((x for x in step.operands if follows[x] and self.steps[x].dtype == step.dtype), None)

    def glsl(self) -> str:
        name, coordinates = self.name, names("i", self.rank)
        functions: dict[str, str] = {}
        shared, begin, body, core = [], [], [], ""
        for index, step in enumerate(self.steps):
            vector = vector_type(step.dtype)
            if step.op == "core":
                core = f"{vector} core, "
            if step.op != "load":
                value = self._computed(step, functions)
            else:
                a, form = f"{name}{step.param}", self.loads[step.param]
                start = f"ivec2({address(a, coordinates, form.tiled)})"
                shared.append(f"ivec2 {a}_start;")
                begin.append(f"{a}_start = {start};")
                if form.moves:
                    body.append(f"ivec2 {a}_at = {a}_start + t * {self._stride(a, form, self.walk)};")
                    value = self._fetched(a, form, f"{a}_at", step.dtype)
                else:
                    shared.append(f"{vector} {a}_held;")
                    begin.append(f"{a}_held = {self._fetched(a, form, f'{a}_start', step.dtype)};")
                    value = f"{a}_held"
            if index in self.optional:
                value = f"select(bvec4({name}_skipped & {1 << index}), v{self.passed_on(index)}, {value})"
            body.append(f"{vector} v{index} = {value};")
        return f"""{lines(functions.values())}
            {lines(shared)}

            void {name}_begin({parameters(coordinates)}) {{
              {lines(begin)}
            }}

            {vector_type(self.steps[-1].dtype)} {name}({core}int t) {{
              {lines(body)}
              return v{len(self.steps) - 1};
            }}"""

    @staticmethod
    def _stride(a: str, form: LoadForm, axis: int | None) -> str:
        return f"ivec2({a}_element{axis}, {f'{a}_tile{axis}' if form.tiled else 0})"

    def _fetched(self, a: str, form: LoadForm, at: str, dtype: np.dtype) -> str:
        vector_of = arithmetic(dtype).of
        if form.mode == "iota":
            return f"{at}.x + LANES * {a}_element{self.lane}"
        if form.mode != "apart":
            return vector_of(f"{a}_{form.mode}({at}.x, {at}.y)")
        element, tile = f"{a}_element{self.lane}", f"{a}_tile{self.lane}" if form.tiled else "0"
        lanes = [f"{a}_value({at}.x + {lane} * {element}, {at}.y + {lane} * {tile})" for lane in (1, 2, 3)]
        return vector_of(",\n".join([f"{a}_value({at}.x, {at}.y)", *lanes]))

    def _computed(self, step: Term, functions: dict[str, str]) -> str:
        operands, vector = [f"v{index}" for index in step.operands], vector_type(step.dtype)
        sources = [self.steps[index].dtype for index in step.operands]
        if step.op == "core":
            return narrowed("core", step.dtype)
        if step.op == "const":
            scalar = f"{self.name}_scalar{step.param}"
            if step.dtype.itemsize == 8:
                return f"wide4_of(uvec2({scalar}, {scalar}_high))"
            return (
                narrowed(f"vec4(intBitsToFloat({scalar}))", step.dtype)
                if vector == "vec4"
                else f"{vector}({scalar})"
            )
        if step.op == "cast":
            if 8 in (sources[0].itemsize, step.dtype.itemsize):
                from .wide import values

                return values.converted(operands[0], sources[0], step.dtype)
            return converted(operands[0], sources[0], step.dtype)
        if step.op == "bitcast":
            if step.dtype.itemsize == 8:
                return operands[0]
            return decoded(encoded(operands[0], sources[0]), step.dtype)
        if step.op == "gather":
            table = f"{self.name}_table{step.param}"
            functions[table] = f"""{vector} {table}_gather(ivec4 index) {{
                ivec4 at = clamp(index, 0, {table}_last);
                return {arithmetic(step.dtype).of(*(f"{table}_value(at.{lane}, 0)" for lane in "xyzw"))};
              }}"""
            return f"{table}_gather({operands[0]})"
        # Different rows of one name get different functions.
        text = _row_function(step.param, sources, step.dtype)
        function = f"{self.name}_{step.param.name}_{sources[-1].name}"
        while functions.setdefault(function, text.replace("@", function)) != text.replace("@", function):
            function += "x"
        call = f"{function}({', '.join(operands)})"
        if step.dtype == np.float32:
            # No compiler may merge this op's rounding with the next one's. Work is sometimes repeated in
            # two shaders, and `y == y.max()` needs the same y in both.
            return f"opaque({call})"
        return f"uvec4({call})" if step.param.predicate else narrowed(call, step.dtype)


def _row_function(row: Elementwise, operands: list[np.dtype], result: np.dtype) -> str:
    """The row's GLSL as a function called `@`."""
    dtype = operands[-1]
    if dtype.itemsize == 8:
        from .wide.rows import row_function

        return row_function(row, operands, result)
    text = row.glsl_for(dtype.kind)
    assert text is not None, f"{row.name} has no GLSL for {dtype}"
    text = re.sub(r"\bBITS\b", str(8 * dtype.itemsize), re.sub(r"\bT\b", vector_type(dtype), text.strip()))
    arguments = ", ".join(
        f"{vector_type(operand)} {name}" for operand, name in zip(operands, "abcdef", strict=False)
    )
    head = f"{'bvec4' if row.predicate else vector_type(result)} @({arguments})"
    return f"{head} {{\n{text}\n}}" if "return" in text else f"{head} {{ return {text}; }}"

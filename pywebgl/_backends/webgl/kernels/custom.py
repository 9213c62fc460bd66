"""A user's GLSL body, run for each element."""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...._ir import CustomKernel, Shape
from ...._ir.custom import without_comments
from ..storage import Layout
from . import library
from .access import Access, Value, address, best_lane
from .expression import Scalar
from .glsl import lines, names, narrowed, parameters, scalar_type, vector_type
from .launch import Launches

_WORD = re.compile(r"\b[A-Za-z_]\w*")
_FRAME_NAME = re.compile(
    r"(?:kernel|output|user)_\w*|relayed\d+|u|main|compute|store0|target0|opaque_zero|OPAQUE_ZERO"
)
_LOOP = re.compile(r"\b(?:for|while)\b")
_COUNTED_LOOP = re.compile(
    r"for ?\( ?int (\w+) ?= ?(-?\d{1,10}) ?; ?"  # the start
    r"\1 ?<(=?) ?(?:(\d{1,10})|(\w+)\[(\d)\]) ?; ?"  # the end: a number, or a size
    r"(?:\1\+\+|\+\+\1) ?\)"
)
_ROUNDS_ASSUMED = 400  # of the loops whose bounds are not plain to see, together
_MOST_ROUNDS = 16_000  # that the manual asks for


def value_type(dtype: np.dtype) -> str:
    """The type in which a user sees an element."""
    return "bool" if dtype.kind == "b" else scalar_type(dtype)


@functools.lru_cache(256)
def _code(kernel: CustomKernel) -> str:
    return " ".join(without_comments(f"{kernel.header}\n{kernel.body}").split())


def has_loops(kernel: CustomKernel) -> bool:
    return bool(_LOOP.search(_code(kernel)))


def _likely_rounds(code: str, shapes: Mapping[str, Shape]) -> int:
    """For sharing the work among draws. Loops are taken to lie inside one another."""
    counts = []
    for _, start, inclusive, end, array, axis in _COUNTED_LOOP.findall(code):
        for size in [int(end)] if end else shapes.get(array, ())[int(axis) :][:1]:
            counts.append(max(1, size + len(inclusive) - int(start)))
    if len(counts) < len(_LOOP.findall(code)):
        counts.append(_ROUNDS_ASSUMED)
    return min(math.prod(counts), _MOST_ROUNDS)


def set_apart(code: str) -> str:
    """Rename what would clash with the shader around it, so that users may choose any names."""
    return _WORD.sub(
        lambda w: f"user_x{w[0]}" if _FRAME_NAME.fullmatch(w[0]) or library.has(w[0]) else w[0], code
    )


def signature(kernel: CustomKernel, result: np.dtype, params: Sequence[np.dtype], name: str) -> str:
    declared = [f"{value_type(dtype)} {param}" for param, dtype in zip(kernel.params, params, strict=True)]
    return f"{value_type(result)} {name}({', '.join([*(f'int {i}' for i in kernel.coordinates), *declared])})"


class Operand(NamedTuple):
    dtype: np.dtype
    rank: int
    tiled: bool
    stored: bool  # else a uniform


class UserKernel(NamedTuple):
    kernel: CustomKernel
    inputs: tuple[Operand, ...]
    params: tuple[Operand, ...]
    dtype: np.dtype
    lane: int

    def glsl(self) -> str:
        kernel, rank = self.kernel, len(self.kernel.coordinates)
        coordinates = names("kernel_i", max(rank + kernel.watched, 1))
        head = set_apart(signature(kernel, self.dtype, [param.dtype for param in self.params], "@"))
        header, body = [set_apart(without_comments(code)) for code in (kernel.header, kernel.body)]
        macros = dict.fromkeys(re.findall(r"#\s*define\s+(\w+)", f"{header}\n{body}"))
        arrays = [("shape", "kernel_size", rank)]
        for at, (name, form) in enumerate(zip(kernel.inputs, self.inputs, strict=True)):
            arrays.append((set_apart(f"{name}_shape"), f"kernel_in{at}_size", form.rank))
        arrays = [array for array in arrays if array[2]]
        return f"""{lines(f"int {name}[{count}];" for name, _, count in arrays)}

            void kernel_set_shapes() {{
              {lines(f"{name} = int[]({', '.join(names(size, count))});" for name, size, count in arrays)}
            }}

            {lines(map(self._reader, range(len(self.inputs))))}
            {header}

            {head.replace("@", "kernel_body")} {{
              {body}
            }}
            {lines(f"#undef {macro}" for macro in macros)}

            void compute({parameters(coordinates)}) {{
              kernel_set_shapes();
              {self._result(coordinates)}
              store0({narrowed("kernel_result", self.dtype)});
            }}"""

    def _result(self, coordinates: list[str]) -> str:
        vector = vector_type(self.dtype)
        own_lane = [f"{at} + kernel_lane" if axis == self.lane else at for axis, at in enumerate(coordinates)]
        arguments = [*own_lane[: len(self.kernel.coordinates)], *map(self._param, range(len(self.params)))]
        value = f"{vector}(kernel_body({', '.join(arguments)}))"
        if self.kernel.watched:
            return f"""{vector} kernel_result = {value};
                kernel_result.y = {scalar_type(self.dtype)}(loops_were_cut_short());"""
        return f"""{vector} kernel_result = {vector}(0);
            int kernel_lanes = min(4, kernel_size{self.lane} - {coordinates[self.lane]});
            for (int kernel_lane = 0; kernel_lane < kernel_lanes; kernel_lane++) {{
              kernel_result = select(equal(LANES, ivec4(kernel_lane)), {value}, kernel_result);
            }}"""

    def _param(self, at: int) -> str:
        form, name = self.params[at], f"kernel_param{at}"
        if form.stored:
            return f"{value_type(form.dtype)}({name}_value({address(name, [], form.tiled)}))"
        return f"intBitsToFloat({name})" if form.dtype.kind == "f" else f"{value_type(form.dtype)}({name})"

    def _reader(self, at: int) -> str:
        """The function by which the body reads an input."""
        form, name, boundary = self.inputs[at], f"kernel_in{at}", self.kernel.boundary
        result, coordinates = value_type(form.dtype), names("kernel_at", form.rank)
        axes = list(zip(coordinates, names(f"{name}_size", form.rank), strict=True))
        value = f"{result}({name}_value({address(name, coordinates, form.tiled)}))"
        if boundary == "wrap":
            steps = [f"{i} = wrap_coordinate({i}, {size});" for i, size in axes]
        elif boundary == "edge":
            steps = [f"{i} = clamp({i}, 0, {size} - 1);" for i, size in axes]
        else:
            steps = [f"if (!within({i}, {size})) return {result}(0);" for i, size in axes]
        return f"""{result} {set_apart(self.kernel.inputs[at])}({parameters(coordinates)}) {{
              {lines(steps)}
              return {value};
            }}
            """


def custom(
    launches: Launches,
    kernel: CustomKernel,
    inputs: Sequence[Access],
    params: Sequence[tuple[Access | Scalar, np.dtype]],
    shape: Shape,
    dtype: np.dtype,
) -> Value:
    for used in (dtype, *(x.dtype for x in inputs), *(kind for _, kind in params)):
        if used.itemsize == 8:
            raise TypeError(f"kernel: GLSL has no {used}; convert to a type of 32 bits with astype")
    shape = shape or (1,)
    uniforms: dict[str, int | Scalar] = {f"kernel_size{axis}": size for axis, size in enumerate(shape)}
    textures: dict[str, Value] = {}

    def bind(name: str, operand: Access | Scalar, dtype: np.dtype) -> Operand:
        if isinstance(operand, Scalar):
            uniforms[name] = operand
            return Operand(dtype, 0, tiled=False, stored=False)
        textures[name] = operand.stored
        uniforms.update(operand.uniforms(name))
        uniforms.update({f"{name}_size{axis}": size for axis, size in enumerate(operand.shape)})
        return Operand(dtype, len(operand.shape), operand.tiled, stored=True)

    input_forms = tuple([bind(f"kernel_in{at}", x, x.dtype) for at, x in enumerate(inputs)])
    param_forms = tuple([bind(f"kernel_param{at}", *param) for at, param in enumerate(params)])
    shapes = {f"{name}_shape": x.shape for name, x in zip(kernel.inputs, inputs, strict=True)}
    lane, code = len(shape) - 1 if kernel.watched else best_lane(shape, []), _code(kernel)
    cost = len(code) * max(4, _likely_rounds(code, shapes | {"shape": shape}))
    template = UserKernel(kernel, input_forms, param_forms, dtype, lane)
    return launches.emit(template, Layout.packed(shape, lane), dtype, textures, uniforms, cost=cost)

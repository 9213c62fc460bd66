"""Launches as a ready-made command stream, with textures given out by lifetime."""

import struct
from collections.abc import Sequence

import numpy as np

from ...._primitives import Graph, Scalar
from ...._primitives import primitives as ir
from ..device import Device, Program, Texture, commands
from ..kernels import expression
from ..kernels.access import Value
from ..kernels.launch import Launch
from ..kernels.work import rectangles
from ..storage import Extent, ceil_div, extent_for


def pack_constants(graph: Graph, constants: Sequence[Scalar]) -> bytes:
    """The start of a stream's table: one word for each of the graph's constants."""
    kinds = [step.dtype.kind for step in graph.instructions if type(step.op) is ir.Constant]
    layout = "<" + "".join(kinds).replace("u", "I").replace("b", "I")
    try:
        return struct.pack(layout, *constants)
    except OverflowError:  # struct refuses to round a double to infinity
        with np.errstate(over="ignore"):
            return struct.pack(layout, *(np.float32(c) if isinstance(c, float) else c for c in constants))


class Stream:
    """Its table holds the constants, then the inputs' textures, then those that it draws to."""

    def __init__(
        self,
        device: Device,
        launches: Sequence[Launch],
        constants: int,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
    ) -> None:
        self._device = device
        self.programs = [device.program(launch.shader) for launch in launches]
        self._linked = False
        self._extents: list[Extent] = []
        first = constants + len(inputs)
        slots = {value: slot for slot, value in enumerate(inputs, constants)}
        last_use = {value: at for at, launch in enumerate(launches) for value in launch.inputs}
        last_use |= dict.fromkeys([*inputs, *outputs], -1)
        spare: dict[Extent, list[int]] = {}
        self._launches = launches
        self._draws: list[list[bytes]] = []
        for at, (launch, program) in enumerate(zip(launches, self.programs, strict=True)):
            layout = launch.output.layout
            extent = extent_for(layout.positions, layout.targets, launch.output.dtype.itemsize, device.traits)
            if spare.get(extent):
                slots[launch.output] = spare[extent].pop()
            else:
                slots[launch.output] = first + len(self._extents)
                self._extents.append(extent)
            self._draws.append(_draws(launch, program, extent, slots))
            for value in dict.fromkeys(launch.inputs):
                if last_use[value] == at:
                    spare.setdefault(self._extents[slots[value] - first], []).append(slots[value])
        self._words = b"".join(draw for draws in self._draws for draw in draws)
        self._draw_count = sum(map(len, self._draws))
        self._header = commands.table(first + len(self._extents))
        self._bytes = sum(extent.bytes for extent in self._extents)
        self._outputs = [slots[value] - first for value in outputs]
        self._scratch = sorted(set(range(len(self._extents))).difference(self._outputs))

    def run(self, table: bytes) -> list[Texture]:
        """Queue the draws. `table` has the constants and the inputs' names."""
        device, pool, extents = self._device, self._device.pool, self._extents
        if not self._linked:
            device.link(self.programs)
            self._linked = True
        names = pool.take(extents, self._bytes)
        results = [Texture(pool, names[at], extents[at]) for at in self._outputs]
        pool.returned += [(names[at], extents[at]) for at in self._scratch]
        table = self._header + table + commands.words(names)
        if device.stopwatch is None:
            device.enqueue(table + self._words, self._draw_count)
        else:
            for launch, draws in zip(self._launches, self._draws, strict=True):
                device.stopwatch(launch, table + b"".join(draws), len(draws))
        return results


def _draws(launch: Launch, program: Program, extent: Extent, slots: dict[Value, int]) -> list[bytes]:
    uniforms, scalars = [0] * (ceil_div(len(launch.uniforms), 4) * 4), []
    for at, uniform in enumerate(launch.uniforms):
        if isinstance(uniform, expression.Scalar):
            scalars += [at, uniform.slot]
        else:
            uniforms[at] = uniform
    samplers = [slots[value] for value in launch.inputs]
    all_rows = ceil_div(launch.output.layout.positions, extent.width)
    draws = []
    for page in range(extent.pages):
        uniforms[0] = page * extent.width * extent.height
        areas = rectangles(extent.width, min(extent.height, all_rows - page * extent.height), launch.cost)
        target, submit = slots[launch.output], len(areas) > 1 or extent.pages > 1
        draws += [
            commands.draw(program.name, target, page, *area, submit, samplers, uniforms, scalars)
            for area in areas
        ]
    return draws

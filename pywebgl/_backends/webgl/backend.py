"""The backend's face: values in, graphs run, values out."""

from __future__ import annotations

import asyncio
import contextlib
import copy
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._errors import FAULTS
from ..._primitives import CustomKernel, Graph, Scalar
from . import custom_check, pictures
from .buffer import Buffer
from .device import Device, Texture
from .planning.plan import Plan
from .planning.stream import pack_constants
from .storage import Layout, extent_for
from .tuning import Tuning

_MOST_PLANS = 256
_MOST_LAYOUT_VARIANTS = 4


class WebGLBackend:
    name = "webgl"

    def __init__(self) -> None:
        self._device: Device | None = None
        self._plans: OrderedDict[Hashable, Plan] = OrderedDict()
        self.tuning = Tuning()
        self._limit: int | None = None
        self._counters = dict.fromkeys(("draws", "programs", "crossings", "uploaded_bytes", "read_bytes"), 0)

    @property
    def device(self) -> Device:
        """The context, opened at first need and again after a loss."""
        if self._device is None or self._device.failure:
            self._plans.clear()
            self._device = Device(self._counters)
            self._device.pool.limit = self._limit
        return self._device

    @property
    def polled_device(self) -> Device:
        """`device`, for work that needs no earlier array, and so need not fail for an earlier loss."""
        self.device.poll()
        return self.device

    def holds(self, values: Sequence[Buffer]) -> bool:
        return not any(value.texture is not None and value.texture.fault for value in values)

    def upload(self, host: np.ndarray) -> Buffer:
        if host.size == 0:
            return Buffer(None, None, host.shape, host.dtype)
        elements = np.require(host, requirements=["A", "C"]).reshape(-1).view(f"u{host.itemsize}")
        device = self.device
        serial = device.serial
        try:
            return self._upload(host, elements)
        except FAULTS:
            if device.serial == serial:
                raise
        return self._upload(host, elements)  # the fault may be of older arrays, whose reads will say so

    def _upload(self, host: np.ndarray, elements: np.ndarray) -> Buffer:
        device, layout = self.device, Layout.flat(host.size)
        texture = device.pool.texture(extent_for(layout.positions, 1, host.itemsize, device.traits))
        device.upload(texture, elements)
        return Buffer(texture, layout, host.shape, host.dtype)

    def read(self, values: Sequence[Buffer]) -> list[np.ndarray]:
        if not (requests := self._requests(values)):
            return _decoded(values, [])
        try:
            texels = self.device.read(requests)
        except FAULTS:
            if not self.holds(values):
                raise
            texels = self.device.read(requests)  # the fault was in other work
        return _decoded(values, texels)

    async def read_async(self, values: Sequence[Buffer]) -> list[np.ndarray]:
        if not (requests := self._requests(values)):
            return _decoded(values, [])
        try:
            texels = await self.device.read_async(requests)
        except FAULTS:
            if not self.holds(values):
                raise
            texels = await self.device.read_async(requests)
        return _decoded(values, texels)

    def _requests(self, values: Sequence[Buffer]) -> list[tuple[Texture, int]]:
        return [(value.on(self.device), value.rows) for value in values if value.texture is not None]

    def run(self, graph: Graph, constants: Sequence[Scalar], inputs: Sequence[Buffer]) -> list[Buffer]:
        device = self.device if inputs else self.polled_device
        layouts = tuple([value.layout for value in inputs])
        key = (graph, layouts, self.tuning.revision)
        plan = self._plans.pop(key, None) or Plan(device, graph, layouts, self.tuning.methods)
        self._plans[key] = plan
        if len(self._plans) > _MOST_PLANS:
            self._plans.popitem(last=False)
        return plan.run(pack_constants(graph, constants), inputs)

    def compile(
        self, graph: Graph, constants: Sequence[Scalar], fixed: int, carried: int, tune: float
    ) -> _Executable:
        return _Executable(self, graph, pack_constants(graph, constants), carried, tune)

    def check_kernel(
        self,
        kernel: CustomKernel,
        inputs: Sequence[tuple[np.dtype, int]],
        params: Sequence[np.dtype],
        dtype: np.dtype,
    ) -> None:
        custom_check.check(self.polled_device, kernel, inputs, params, dtype)

    def may_cut_short(self, kernel: CustomKernel) -> bool:
        return custom_check.may_cut_short(self, self.device, kernel)

    async def decode_picture(self, file: Any) -> Any:
        return await pictures.decode(self.polled_device, file)

    def measure_picture(self, source: Any) -> tuple[int, int]:
        return pictures.measure(self.device, source)

    def import_picture(self, source: Any, shape: tuple[int, int, int]) -> Buffer:
        return pictures.import_picture(self.polled_device, source, shape)

    def show_picture(self, rgba: Buffer, canvas: Any) -> None:
        pictures.show(self.device, rgba, canvas)

    def info(self) -> dict[str, Any]:
        return {"backend": self.name, **copy.deepcopy(self.device.description)}

    def stats(self) -> dict[str, int]:
        alive = self._device is not None and not self._device.failure
        return {**self._counters, "gpu_bytes": self.device.pool.bytes if alive else 0}

    def set_memory_limit(self, limit: int | None) -> None:
        self._limit = limit
        if self._device is not None and not self._device.failure:
            self._device.pool.limit = limit
            with contextlib.suppress(*FAULTS):  # the arrays that one touches will tell of it
                self._device.flush()


def _decoded(values: Sequence[Buffer], texels: list[np.ndarray]) -> list[np.ndarray]:
    parts = iter(texels)
    return [np.empty(v.shape, v.dtype) if v.texture is None else v.decode(next(parts)) for v in values]


class _Executable:
    """Keeps a plan for each arrangement in which its inputs have lately come."""

    def __init__(
        self, backend: WebGLBackend, graph: Graph, constants: bytes, carried: int, tune: float
    ) -> None:
        self._backend, self._graph, self._constants, self._carried = backend, graph, constants, carried
        self._tuning_budget = tune
        self._revision = backend.tuning.revision
        self._fixed: Sequence[Buffer] = ()
        self._fixed_layouts: list[Layout | None] = []
        self._plans: dict[tuple[Layout | None, ...], Plan] = {}
        self._bound: dict[Plan, int] = {}  # with the serial that its device had

    def bind(self, fixed: Sequence[Buffer]) -> None:
        layouts = [value.layout for value in fixed]
        self._bound.clear()
        if layouts != self._fixed_layouts:
            self._plans.clear()
        self._fixed, self._fixed_layouts = fixed, layouts

    def _plan(self, inputs: Sequence[Buffer]) -> Plan:
        device, layouts = self._backend.device, tuple([value.layout for value in inputs])
        tuning, plan = self._backend.tuning, self._plans.get(layouts)
        if plan is None or plan.device is not device or self._revision != tuning.revision:
            if (
                len(self._plans) >= _MOST_LAYOUT_VARIANTS
                or plan is not None
                or self._revision != tuning.revision
            ):
                self._plans.clear()
                self._bound.clear()
            plan = Plan(
                device,
                self._graph,
                [*self._fixed_layouts, *layouts],
                tuning.methods,
                len(self._fixed),
                self._carried,
            )
            self._plans[layouts], self._revision = plan, tuning.revision
        return plan

    def _trials(self, inputs: Sequence[Buffer]) -> Iterator[None]:
        budget, self._tuning_budget = self._tuning_budget, 0
        if budget:
            plan = self._plan(inputs)
            try:
                yield from self._backend.tuning.trials(plan.device, plan.sites, self._constants, budget)
            except BaseException:
                self._tuning_budget = budget  # the next call goes on with it
                raise

    def run(self, inputs: Sequence[Buffer]) -> list[Buffer]:
        for _ in self._trials(inputs):
            pass
        plan = self._plan(inputs)
        if self._bound.get(plan) != plan.device.serial:
            plan.bind(self._constants, self._fixed)
            self._bound[plan] = plan.device.serial
        return plan.run(self._constants, inputs)

    async def warm_up(self, inputs: Sequence[Buffer]) -> None:
        for _ in self._trials(inputs):
            await asyncio.sleep(0)
        plan = self._plan(inputs)
        if all(program.linked for program in plan.programs):
            return
        await plan.device.link_async(plan.programs)
        self.run(inputs)  # drivers finish compiling a program at its first draw
        await plan.device.finish()

    def sources(self, inputs: Sequence[Buffer]) -> list[str]:
        return [program.shader.source() for program in dict.fromkeys(self._plan(inputs).run_programs)]

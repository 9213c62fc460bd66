"""The backend's face: values in, graphs run, values out."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import sys
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._errors import FAULTS, retried, retried_async
from ..._ir import CustomKernel, Graph, Scalar
from ..._ir.primitives import Update
from ..._references import outside_references
from . import pictures
from .buffer import Buffer
from .device import Device, Texture
from .device.shelf import Shelf
from .kernels import library
from .planning.lowering import Request, lower
from .planning.plan import Plan
from .planning.planner import Planner
from .planning.stream import constants_format, pack_constants
from .storage import Layout, extent_for
from .tuning import Tuning

_MOST_LAYOUT_VARIANTS = 4


class WebGLBackend:
    name = "webgl"

    def __init__(self) -> None:
        self._device: Device | None = None
        self._planner: Planner | None = None
        self._revision = 0  # of the tuning that the planner follows
        self.tuning = Tuning(Shelf() if sys.platform == "emscripten" else None)
        self._limit: int | None = None
        self._counters = dict.fromkeys(("draws", "programs", "crossings", "uploaded_bytes", "read_bytes"), 0)

    @property
    def device(self) -> Device:
        """The context, opened at first need and again after a loss."""
        if self._device is None or self._device.failure:
            self._planner = None
            self._device = Device(self._counters, library.needed_by)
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
        # The fault may be of older arrays, whose reads will say so.
        return retried(lambda: self._upload(host, elements), lambda: device.serial != serial)

    def _upload(self, host: np.ndarray, elements: np.ndarray) -> Buffer:
        device, layout = self.device, Layout.flat(host.size)
        texture = device.pool.texture(extent_for(layout.positions, 1, host.itemsize, device.traits))
        if host.itemsize == 8:
            from .words import parted

            elements = parted(elements, texture.extent)
        device.upload(texture, elements)
        return Buffer(texture, layout, host.shape, host.dtype)

    def read(self, values: Sequence[Buffer]) -> list[np.ndarray]:
        if not (requests := self._requests(values)):
            return _decoded(values, [])
        return _decoded(values, retried(lambda: self.device.read(requests), lambda: self.holds(values)))

    async def read_async(self, values: Sequence[Buffer]) -> list[np.ndarray]:
        if not (requests := self._requests(values)):
            return _decoded(values, [])
        texels = await retried_async(lambda: self.device.read_async(requests), lambda: self.holds(values))
        return _decoded(values, texels)

    def _requests(self, values: Sequence[Buffer]) -> list[tuple[Texture, int]]:
        return [(value.on(self.device), value.rows) for value in values if value.texture is not None]

    def planner(self, device: Device) -> Planner:
        self.tuning.recall(device)
        if self._planner is None or (self._planner.device, self._revision) != (device, self.tuning.revision):
            self._planner, self._revision = Planner(device, self.tuning.methods), self.tuning.revision
        return self._planner

    def run(
        self, graph: Graph, constants: Sequence[Scalar], inputs: Sequence[Buffer], spent: Sequence[int] = ()
    ) -> list[Buffer]:
        layouts = tuple([value.layout for value in inputs])
        planner = self.planner(self.device if inputs else self.polled_device)
        plan = planner.plan(Request(graph, layouts, spent=_unshared(inputs, spent)))
        return plan.run(pack_constants(plan.constants_format, constants), inputs)

    def compile(
        self, graph: Graph, constants: Sequence[Scalar], fixed: int, carried: int, tune: float
    ) -> _Executable:
        request = Request(graph, (), fixed, carried)
        return _Executable(self, request, pack_constants(constants_format(graph), constants), tune)

    def check_kernel(
        self,
        kernel: CustomKernel,
        inputs: Sequence[tuple[np.dtype, int]],
        params: Sequence[np.dtype],
        dtype: np.dtype,
    ) -> None:
        from . import custom_check  # few programs have kernels of their own

        custom_check.check(self.polled_device, kernel, inputs, params, dtype)

    def may_cut_short(self, kernel: CustomKernel) -> bool:
        from . import custom_check

        return custom_check.may_cut_short(self.device, kernel)

    async def decode_picture(self, file: Any) -> Any:
        return await pictures.decode(self.polled_device, file)

    def measure_picture(self, source: Any) -> tuple[int, int]:
        return pictures.measure(self.device, source)

    def import_picture(self, source: Any, shape: tuple[int, int, int]) -> Buffer:
        return pictures.import_picture(self.polled_device, source, shape)

    def show_picture(self, rgba: Buffer, canvas: Any) -> None:
        pictures.show(self.device, rgba, canvas)

    def info(self) -> dict[str, Any]:
        device = self.device
        return {
            "backend": self.name,
            **copy.deepcopy(device.description),
            "planning": device.traits._asdict(),
        }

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


def _unshared(inputs: Sequence[Buffer], spent: Sequence[int], first: int = 0) -> tuple[int, ...]:
    """The slots of those spent inputs whose texture holds no other value, as a reshape's may."""
    if not spent:
        return ()
    references = outside_references([inputs[at].texture for at in spent])
    return tuple([first + at for at, count in zip(spent, references, strict=True) if count == 1])


class _Executable:
    """Holds what follows from a graph's fixed inputs, for each arrangement in which the others have come."""

    def __init__(self, backend: WebGLBackend, request: Request, constants: bytes, tune: float) -> None:
        self._backend, self._request, self._constants = backend, request, constants
        self._tuning_budget = tune
        self._fixed: Sequence[Buffer] = ()
        self._bound: dict[Hashable, tuple[Plan, list[Texture]]] = {}
        self._bound_under: object = None
        self._outdated: list[Texture] = []  # kept until a new binding has taken what it can use of them

    def bind(self, fixed: Sequence[Buffer]) -> None:
        self._fixed, self._bound_under = fixed, None

    def _request_for(self, inputs: Sequence[Buffer], spent: tuple[int, ...] = ()) -> Request:
        layouts = tuple([value.layout for value in (*self._fixed, *inputs)])
        return self._request._replace(layouts=layouts, spent=spent)

    def _plan(self, inputs: Sequence[Buffer], spent: tuple[int, ...] = ()) -> Plan:
        return self._backend.planner(self._backend.device).plan(self._request_for(inputs, spent))

    def _trials(self, inputs: Sequence[Buffer]) -> Iterator[None]:
        device, tuning = self._backend.device, self._backend.tuning
        tuning.recall(device)
        budget, self._tuning_budget = self._tuning_budget, 0
        if budget:
            choices = lower(self._request_for(inputs), device.traits, tuning.methods.get).choices
            try:
                yield from tuning.trials(device, choices, self._constants, budget)
            except BaseException:
                self._tuning_budget = budget  # the next call goes on with it
                raise

    def run(self, inputs: Sequence[Buffer], spent: Sequence[int] = ()) -> list[Buffer]:
        for _ in self._trials(inputs):
            pass
        conditions = (self._backend.device.serial, self._backend.tuning.revision)
        slots = _unshared(inputs, spent, len(self._fixed))
        key = (slots, *[value.layout for value in inputs])
        bound = self._bound.get(key) if conditions == self._bound_under else None
        if bound is None:
            if conditions != self._bound_under or len(self._bound) >= _MOST_LAYOUT_VARIANTS:
                self._outdated += [texture for _, kept in self._bound.values() for texture in kept]
                self._bound, self._bound_under = {}, conditions
            plan = self._plan(inputs, slots)
            bound = self._bound[key] = plan, plan.derive(self._constants, self._fixed, self._outdated)
        return bound[0].run(self._constants, inputs, bound[1])

    async def warm_up(self, inputs: Sequence[Buffer]) -> None:
        await self._backend.tuning.settle()  # so that what earlier visits chose is what gets compiled
        for _ in self._trials(inputs):
            await asyncio.sleep(0)
        await self._backend.tuning.settle()
        plan = self._plan(inputs)
        if all(program.drawn for program in plan.programs):
            return
        await plan.device.link_async(plan.programs)
        self.run(inputs)  # drivers finish compiling a program at its first draw
        await plan.device.finish()
        if any(type(step.op) is Update for step in self._request.graph.instructions):
            plan.device.pool.empty()  # that run wrote into copies, which later ones will not need

    def sources(self, inputs: Sequence[Buffer]) -> list[str]:
        return [program.shader.source() for program in dict.fromkeys(self._plan(inputs).run_programs)]

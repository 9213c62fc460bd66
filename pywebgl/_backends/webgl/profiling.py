"""Timing each kernel."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from .device import Device, commands
from .kernels.launch import Launch


@dataclass
class KernelProfile:
    """The totals for one shader at one size."""

    name: str
    shape: tuple[int, ...]  # of its output, as laid out
    glsl: str = field(repr=False)
    calls: int = 0
    draws: int = 0
    seconds: float = 0.0
    bytes: int = 0  # of the arrays read and written
    multiply_adds: int = 0  # counted for convolutions and matrix products

    @property
    def multiply_adds_per_second(self) -> float:
        """The kernel's rate of work, or 0 if it has none that is counted."""
        return self.multiply_adds / self.seconds if self.seconds else 0.0


class Profile:
    """After the block: `kernels`, slowest first, the block's `seconds`, and `python_seconds` of them."""

    def __init__(self, device: Device) -> None:
        self.kernels: list[KernelProfile] = []
        self.seconds = self.python_seconds = 0.0
        self._device = device
        self._launches: list[tuple[Launch, int]] = []
        self._times: list[float] = []
        self._by_timer = False

    def __enter__(self) -> Profile:
        if self._device.stopwatch is not None:
            raise RuntimeError("profile: another profile is running")
        self._device.wait()
        self._device.stopwatch = self._measure
        self._start, self._outside = time.perf_counter(), self._device.seconds_outside
        return self

    def __exit__(self, kind: type | None, *error: object) -> None:
        self._stop()
        if kind is None:
            self._device.wait()  # raises if the context went, and later kernels ran unmeasured on another
            self._summarise()

    async def __aenter__(self) -> Profile:
        await self._device.finish()
        self._by_timer = self._device.description["timer_queries"]
        return self.__enter__()

    async def __aexit__(self, kind: type | None, *error: object) -> None:
        if not self._by_timer:
            return self.__exit__(kind)
        self._stop()
        if kind is not None and self._device.failure:
            return None
        self._times = await self._device.timings()
        if len(self._times) != len(self._launches):  # a fault cut the work short
            self._times = [math.nan] * len(self._launches)
        return self._summarise()

    def _measure(self, launch: Launch, stream: bytes, draws: int) -> None:
        device = self._device
        if self._by_timer:
            self._launches.append((launch, draws))
            device.enqueue(commands.timed(stream), draws)
            return
        device.wait()
        start = time.perf_counter()
        device.enqueue(stream, draws)
        device.wait()
        self._times.append(time.perf_counter() - start)
        self._launches.append((launch, draws))

    def _stop(self) -> None:
        self._device.stopwatch = None
        self.seconds = time.perf_counter() - self._start
        self.python_seconds = self.seconds - (self._device.seconds_outside - self._outside)

    def _summarise(self) -> None:
        kernels: dict[object, KernelProfile] = {}
        for (launch, draws), seconds in zip(self._launches, self._times, strict=True):
            shader, shape = launch.shader, launch.output.layout.shape
            key = (shader, shape, launch.multiply_adds)
            if key not in kernels:
                kernels[key] = KernelProfile(type(shader.template).__name__, shape, shader.source())
            kernel = kernels[key]
            kernel.calls += 1
            kernel.draws += draws
            kernel.seconds += seconds
            kernel.multiply_adds += launch.multiply_adds
            for value in {launch.output, *launch.inputs}:
                layout = value.layout
                kernel.bytes += layout.positions * layout.targets * 4 * value.dtype.itemsize
        self.kernels = sorted(kernels.values(), key=lambda kernel: -kernel.seconds)
        self._launches, self._times = [], []

    def __repr__(self) -> str:
        rows = [f"{'kernel':<44}{'calls':>6}{'draws':>6}{'ms':>9}{'MB':>8}{'GMAC/s':>8}"]
        for k in self.kernels:
            rate = f"{k.multiply_adds_per_second / 1e9:.2f}" if k.multiply_adds else ""
            name = f"{k.name} {'×'.join(map(str, k.shape))}"
            rows.append(
                f"{name:<44}{k.calls:>6}{k.draws:>6}{k.seconds * 1e3:>9.2f}{k.bytes / 1e6:>8.1f}{rate:>8}"
            )
        rows.append(f"{self.seconds * 1e3:.1f} ms in all, {self.python_seconds * 1e3:.1f} ms of it in Python")
        return "\n".join(rows)

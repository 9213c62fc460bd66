"""A model under each plan, and each of its heavy kernels under each method: checked and timed."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import pywebgl as pw
from pywebgl._backends.webgl import WebGLBackend
from pywebgl._backends.webgl.device import Device
from pywebgl._backends.webgl.kernels.launch import Choice, Method
from pywebgl._backends.webgl.profiling import KernelProfile
from pywebgl._backends.webgl.tuning import Trial, Tuning

from ..page.pywebgl_runner import Runner
from .gl import Context
from .models import Model
from .plans import open_backend, using

_SLIGHT = 0.02  # of a model's heavy work: not worth ranking


class PlanStanding(NamedTuple):
    plan: str
    fault: str | None
    kernels: list[KernelProfile]  # each at its best, slowest first
    call_seconds: float  # with Python, the upload and the read
    first_seconds: float
    programs: int

    @property
    def seconds(self) -> float:
        return sum(kernel.seconds for kernel in self.kernels)


class MethodStanding(NamedTuple):
    method: Method
    default: bool
    fault: str | None
    seconds: float


class Entry:
    """A model on one backend. Every call is checked."""

    def __init__(self, backend: WebGLBackend, model: Model, tune: bool = False) -> None:
        self.backend, self._model = backend, model
        self.fault: str | None = None
        self.times: list[float] = []
        self.kernels: dict[object, KernelProfile] = {}
        self._calls = 0
        with using(backend):
            self._runner = Runner()
            self._runner.task = replace(model.task, tune=tune)
            self._runner.prepare()

    def call(self) -> None:
        with using(self.backend):
            start = time.perf_counter()
            self._runner.run()
            self.times.append(time.perf_counter() - start)
        self._check()

    async def profile(self) -> None:
        with using(self.backend):
            async with pw.profile() as profile:
                self._runner.run()
        self._check()
        for kernel in profile.kernels:
            key = kernel.glsl, kernel.shape, kernel.multiply_adds
            self.kernels[key] = min(kernel, self.kernels.get(key, kernel), key=lambda each: each.seconds)

    def _check(self) -> None:
        self._calls += 1
        self.fault = self.fault or self._model.fault(self._runner.results, self._calls)


def rank_plans(context: Context, model: Model, plans: Sequence[str], rounds: int) -> list[PlanStanding]:
    """By the time in kernels, over interleaved rounds. Wrong ones come last."""
    entries = [Entry(open_backend(context, plan), model) for plan in plans]
    for entry in entries:
        entry.call()
    for _ in range(rounds):
        for entry in entries:
            entry.call()
            asyncio.run(entry.profile())
    standings = []
    for plan, entry in zip(plans, entries, strict=True):
        kernels = sorted(entry.kernels.values(), key=lambda kernel: -kernel.seconds)
        first, *warm = entry.times
        programs = entry.backend.stats()["programs"]
        standings.append(PlanStanding(plan, entry.fault, kernels, min(warm), first, programs))
        entry.backend.device.player.close()
    return sorted(standings, key=_order)


class _Imposed(Tuning):
    """Tuning that only notes what there is to choose."""

    def __init__(self) -> None:
        super().__init__()
        self.offers: dict[str, tuple[Choice, bytes]] = {}

    def trials(
        self, device: Device, choices: Mapping[str, Choice], constants: bytes, budget: float
    ) -> Iterator[None]:
        self.offers |= {key: (choice, constants) for key, choice in choices.items()}
        return iter(())

    def impose(self, key: str, method: Method) -> None:
        self.methods.clear()
        self.methods[key] = method
        self.revision += 1


def rank_methods(context: Context, model: Model, plan: str, rounds: int) -> dict[str, list[MethodStanding]]:
    """For each choice that tuning has. A method is timed alone, and checked within the whole model."""
    backend = open_backend(context, plan)
    backend.tuning = tuning = _Imposed()

    def fault_under(key: str, method: Method) -> str | None:
        tuning.impose(key, method)
        entry = Entry(backend, model)
        for _ in range(2 if model.task.mode == "train" else 1):  # a wrong gradient shows in the next loss
            entry.call()
        return entry.fault

    ranked = {}
    with closing(backend.device.player):
        Entry(backend, model, tune=True).call()
        slight = _SLIGHT * sum(choice.cost for choice, _ in tuning.offers.values())
        for key, (choice, constants) in tuning.offers.items():
            if choice.cost < slight:
                continue
            trials = [Trial(backend.device, choice, method, constants) for method in choice.methods]
            turns = [[trial.seconds() for trial in trials] for _ in range(rounds)]
            standings = [
                MethodStanding(method, method == choice.methods[0], fault_under(key, method), min(times))
                for method, *times in zip(choice.methods, *turns, strict=True)
            ]
            ranked[key] = sorted(standings, key=_order)
    return ranked


def _order(standing: PlanStanding | MethodStanding) -> tuple[bool, float]:
    return standing.fault is not None, standing.seconds

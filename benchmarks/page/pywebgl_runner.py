"""Runs a program of programs.py, and keeps count of what its warm calls cost."""

import gc
import json
import time

import numpy as np

import pywebgl as pw

from ..graph import as_tuple
from . import ceiling, programs
from .runner import BaseRunner

_PROFILES = 3


class Runner(BaseRunner):
    def __init__(self) -> None:
        if (backend := pw.info()["backend"]) != "webgl":
            raise RuntimeError(f"pywebgl is on {backend}, not on WebGL")

    def prepare(self) -> None:
        """Upload the weights and build the program."""
        program = getattr(programs, self.task.program or self.task.mode)(self.task)
        # float64 is kept only where it is named.
        hosts = [(x, x.dtype if x.dtype == np.float64 else None) for x in self.task.inputs.values()]
        self._stats: list[dict[str, int]] = []  # after each call
        self._python_seconds: list[float] = []

        def call() -> list[np.ndarray]:
            inputs = [pw.asarray(x, dtype=dtype) for x, dtype in hosts]
            start = time.perf_counter()
            results = program(*inputs)
            self._python_seconds.append(time.perf_counter() - start)
            outputs = [result.numpy() for result in as_tuple(results)]
            self._stats.append(pw.stats())
            return outputs

        self.call = call

    def counters(self) -> str:
        """The last call's work, and what has been added since the first warm call."""
        if len(self._stats) < 2:
            return super().counters()
        (first, second, *_), (*_, previous, last) = self._stats, self._stats
        if last["draws"] == previous["draws"]:
            raise RuntimeError("pywebgl drew nothing in a timed call")
        return json.dumps(
            {
                "draws": last["draws"] - previous["draws"],
                "crossings": last["crossings"] - previous["crossings"],
                "programs": last["programs"] - first["programs"],
                "gpu_mb": last["gpu_bytes"] / 1e6,
                "data_mb": sum(x.nbytes for x in (self.task.inputs | self.task.weights).values()) / 1e6,
                "growth_mb": (last["gpu_bytes"] - second["gpu_bytes"]) / 1e6,
                "python_ms": 1000 * float(np.median(self._python_seconds[1:])),
            }
        )

    def profile(self) -> str:
        """Each kernel's best time and the best ceiling, as JSON. Turns are taken, as the load may change."""
        best: dict[object, tuple[str, int, float, int]] = {}
        rates = []
        for _ in range(_PROFILES):
            rates.append(ceiling.multiply_adds_per_second())
            with pw.profile() as profile:
                outputs = self.call()
            if not all(map(np.array_equal, outputs, self.results)):
                raise RuntimeError("a profiled call differs from the one that was checked")
            for k in profile.kernels:
                key = (k.glsl, k.shape, k.multiply_adds)
                row = (f"{k.name} {'×'.join(map(str, k.shape))}", k.calls, k.seconds, k.multiply_adds)
                best[key] = min(row, best.get(key, row))
        return json.dumps({"kernels": list(best.values()), "ceiling": max(rates)})

    def release(self) -> None:
        """Also empty the texture pool, so that the next job's memory is its own."""
        super().release()
        gc.collect()
        pw.set_memory_limit(0)
        pw.set_memory_limit(None)

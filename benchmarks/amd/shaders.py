"""The shaders that a workload is planned into for a device that is not here."""

import json
from collections.abc import Callable

import numpy as np

from pywebgl._backends.webgl.kernels.launch import Launch

from ..native import models, plans
from ..native.player import Player
from ..page.pywebgl_runner import Runner
from ..workloads import WORKLOADS, Loop, Work

DEVICES = {
    "amd": {
        "renderer": "AMD Radeon RX 6800",
        "limits": {"texture_side": 16384, "layers": 2048, "targets": 8},
    },
    "four-targets": {"renderer": "a GPU", "limits": {"texture_side": 4096, "layers": 256, "targets": 4}},
}
WORKS = models.WORKS | {name: row.work for name, row in WORKLOADS.items() if isinstance(row, Loop)}


class _Idle:
    """A player that accepts everything and draws nothing. What it reads is zeros."""

    findings, _on_llvmpipe = Player.findings, False

    def __init__(self, device: str) -> None:
        self.describe = lambda: json.dumps(DEVICES[device])

    def read(self, stream: bytes, requests: str, words: np.ndarray) -> str:
        words.fill(0)
        return ""

    def __getattr__(self, entry: str) -> Callable[..., str]:
        return lambda *arguments: ""


def shaders_of(work: Work, device: str) -> dict[str, str]:
    """The text of each shader of a first and a second call, and a name for it."""
    backend, names = plans.backend_on(_Idle(device)), {}

    def note(launch: Launch, stream: bytes, draws: int) -> None:
        shape = "×".join(map(str, launch.output.layout.shape))
        names.setdefault(launch.shader, f"{type(launch.shader.template).__name__} {shape}")

    backend.device.stopwatch = note
    with plans.using(backend):
        runner = Runner()
        runner.task = models.Model(work).task
        runner.prepare()
        runner.run()
        runner.run()
    return {shader.source(): name for shader, name in names.items()}

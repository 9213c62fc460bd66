"""What the WebGL backend sends to its player for one case, written down with no GL present."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import pywebgl as pw
from pywebgl._backends.webgl import WebGLBackend
from pywebgl._backends.webgl.buffer import Buffer
from pywebgl._backends.webgl.device import Device, context
from pywebgl._backends.webgl.kernels.launch import Choice, Method
from pywebgl._backends.webgl.tuning import Tuning
from pywebgl._lazy import state

from .cases import Case

Event = tuple[Any, ...]  # the name of a method of `Player`, then its arguments


class Recording(NamedTuple):
    method: Method
    offered: list[Method]  # the default comes first
    setup: list[Event]  # programs, uploads and the first calls
    call: bytes  # the commands of one warm call
    result: Buffer  # where that call leaves its answer


class _Recorder:
    """Takes the place of player.js. It has no `read`, since it computes nothing."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        self.events: list[Event] = []
        self._description = description

    def describe(self) -> str:
        return json.dumps(self._description)

    def check(self, targets: int) -> str:
        return ""

    def failure(self) -> str:
        return ""

    def allocate(self, creations: bytes) -> None:
        self.flush(creations)

    def flush(self, commands: bytes) -> None:
        self.events.append(("play", commands))

    def upload(self, commands: bytes, texture: int, elements: np.ndarray) -> None:
        self.events += [("play", commands), ("upload", texture, elements.copy())]

    def link(self, requests: str, names: str) -> str:
        self.events += [("link", *request) for request in json.loads(requests)]
        return ""


class _Imposed(Tuning):
    """Tuning that takes the given method, or the default, with no trial."""

    def __init__(self, method: Method | None) -> None:
        super().__init__()
        self._wanted = method

    def trials(
        self, device: Device, choices: Mapping[str, Choice], constants: bytes, budget: float
    ) -> Iterator[None]:
        ((key, choice),) = choices.items()
        self.offered = list(choice.methods)
        self.method = self.methods[key] = self._wanted or choice.methods[0]
        self.revision += 1
        return iter(())


class _Backend(WebGLBackend):
    """Notes which buffer a read is for, and leaves the reading to the replay."""

    def read(self, values: Any) -> list[np.ndarray]:
        (self.result,) = values
        self.device.flush()
        return [np.empty(self.result.shape, self.result.dtype)]


def record(case: Case, description: Mapping[str, Any], method: Method | None = None) -> Recording:
    """`case` under `method`, planned for the device that `description` tells of."""
    recorder, backend = _Recorder(description), _Backend()
    backend.tuning = tuning = _Imposed(method)
    with (
        patch.object(context, "_script", lambda name: lambda *scripts: recorder),
        patch.object(state, "backend", backend),
    ):
        x, weights = [pw.asarray(array, dtype=array.dtype) for array in (case.x, case.weights)]
        function = pw.compile(lambda x: case.function(x, weights), tune=True)
        for _ in range(3):  # by the last, the pool has every texture that a call needs
            start = len(recorder.events)
            function(x).numpy()
    call = b"".join(commands for _, commands in recorder.events[start:])
    return Recording(tuning.method, tuning.offered, recorder.events[:start], call, backend.result)

"""The benchmark's compiled work with nothing to download, and the answers to expect without PyTorch."""

import math
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import pywebgl as pw

from .. import networks
from ..graph import Graph, as_tuple, evaluate
from ..page import numpy_runner, programs
from ..page.runner import Task
from ..results import mismatch
from ..workloads import WORKLOADS, Race, Scaling, Work, conv_work, matmul_work
from .plans import on_numpy

sys.path.append(str(Path(__file__).parents[2] / "web/python"))  # for the demo's resnet.py


@cache
def _random_resnet18() -> dict[str, np.ndarray]:
    import resnet

    rng = np.random.default_rng(0)

    def values(name: str, like: pw.Array) -> np.ndarray:
        if like.ndim > 1:
            return rng.standard_normal(like.shape, np.float32) / math.sqrt(math.prod(like.shape[1:]))
        middle = name.endswith(("weight", "running_var"))
        return np.asarray(middle + rng.uniform(-0.3, 0.3, like.shape), like.dtype)

    with on_numpy():
        return {name: values(name, like) for name, like in resnet.resnet18().state_dict().items()}


def _layer_norm(g: Graph) -> None:
    g("layer_norm", g.input(g.normal(128, 768)), g.weight(g.normal(768)), g.weight(g.normal(768)), eps=1e-5)


WORKS = {name: row.work for name, row in WORKLOADS.items() if isinstance(row, Race) and not row.cold}
WORKS["resnet18"] = replace(
    WORKS["resnet18"], build=lambda g: networks.resnet18(g, _random_resnet18(), g.normal(1, 3, 224, 224))
)
WORKS |= {name: row.work(1) for name, row in WORKLOADS.items() if isinstance(row, Scaling)}
# Work with few outputs, where a plan decides whether a GPU's lanes are filled.
WORKS |= {
    "stem": conv_work((1, 3, 224, 224), 64, 7, stride=2),
    "conv3x3-deep": conv_work((1, 512, 7, 7), 512, 3),
    "matvec": matmul_work(1, 3072, 768),
    "layer-norm": Work(_layer_norm),
    "softmax-row": Work(lambda g: g("softmax", g.input(g.normal(1, 50257)))),
}


class Model:
    """Forward work is checked against plain NumPy in float64, and gradients against the NumPy backend."""

    def __init__(self, work: Work) -> None:
        graph = Graph()
        work.build(graph)
        checkpoint = pw.save_safetensors(_random_resnet18()) if work.checkpoint else None
        self.task = Task(graph.steps, work.mode, graph.inputs, graph.weights, work.program, checkpoint, False)
        self._tolerance = work.tolerance
        self._answers: list[list[np.ndarray]] = []
        self._reference: programs.Program | None = None

    def expected(self, calls: int) -> list[np.ndarray]:
        """The outputs of call number `calls`, counted from 1. Only training gives something new each time."""
        calls = calls if self.task.mode == "train" else 1
        while len(self._answers) < calls:
            self._answers.append(self._next_answer())
        return self._answers[calls - 1]

    def fault(self, outputs: list[np.ndarray], calls: int) -> str | None:
        """How the outputs of that call are wrong, or None."""
        return mismatch([output.ravel() for output in outputs], self.expected(calls), self._tolerance)

    def _next_answer(self) -> list[np.ndarray]:
        task = self.task
        if task.mode == "forward":
            given = task.inputs | task.weights
            wide = {name: x.astype(np.float64) if x.dtype.kind == "f" else x for name, x in given.items()}
            return list(map(np.asarray, as_tuple(evaluate(task.steps, numpy_runner.OPS, wide))))
        with on_numpy():
            self._reference = self._reference or getattr(programs, task.mode)(task)
            return [y.numpy() for y in as_tuple(self._reference(*map(pw.asarray, task.inputs.values())))]

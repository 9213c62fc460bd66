"""One piece of work made concrete: the files that a page needs for it, and the answers to expect."""

import json
from functools import cached_property

import numpy as np

from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.sites.site import Site

from .contenders import OURS, Contender
from .graph import Graph, Step
from .onnx_model import to_onnx
from .reference import Reference
from .results import mismatch
from .workloads import Work


def _channels_last(array: np.ndarray) -> np.ndarray:
    return np.moveaxis(array, 1, -1) if array.ndim >= 4 else array


def _outputs_last(weight: np.ndarray, layer: Step) -> np.ndarray:
    """In the very shape that TensorFlow.js takes, since reshaping a packed texture costs it a draw."""
    weight = np.moveaxis(weight, (1, 0), (-2, -1))
    if layer.op == "linear":
        return weight.reshape(-1, weight.shape[-1])
    return weight.swapaxes(-2, -1) if layer.options["groups"] > 1 else weight


class Job:
    """TensorFlow.js gets arrays in its own channels-last layout; the reordering is never timed."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.graph = Graph()
        work.build(self.graph)
        self._reference = Reference(self.graph, work.mode)

    @cached_property
    def _model(self) -> bytes | None:
        return to_onnx(self.graph, self._reference.after(1)) if self.work.mode == "forward" else None

    def files(self, contender: Contender) -> Site | None:
        """What `contender`'s page loads, or None if the work cannot be put to it."""
        inputs, weights = self.graph.inputs, self.graph.weights
        files: Site = {}
        if contender.module == "ort":
            if self._model is None:
                return None
            files["job/file"], weights = self._model, {}
        elif contender in OURS and self.work.checkpoint:
            files["job/file"], weights = asset(self.work.checkpoint), {}
        elif contender.module == "tfjs":
            layers = {s.arguments[1]: s for s in self.graph.steps if s.op in ("conv2d", "conv3d", "linear")}
            inputs = {name: _channels_last(x) for name, x in inputs.items()}
            weights = weights | {name: _outputs_last(weights[name], step) for name, step in layers.items()}

        def describe(arrays: dict[str, np.ndarray]) -> list[dict[str, object]]:
            files.update({f"job/{name}": array.tobytes() for name, array in arrays.items()})
            return [{"name": name, "dtype": x.dtype.name, "shape": x.shape} for name, x in arrays.items()]

        description = {
            "steps": self.graph.steps,
            "mode": self.work.mode,
            "program": self.work.program,
            "tune": contender.settings.get("tune", False),
            "hasFile": "job/file" in files,
            "inputs": describe(inputs),
            "weights": describe(weights),
        }
        return files | {"job/job.json": json.dumps(description).encode()}

    def mismatch(self, contender: Contender, outputs: list[np.ndarray], calls: int) -> str | None:
        """How the outputs of call number `calls` are wrong, or None."""
        expected = self._reference.after(calls)
        if contender.module == "tfjs":
            expected = [_channels_last(array) for array in expected]
        return mismatch(outputs, expected, self.work.tolerance)

"""What python.js calls, whichever library does the work."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..graph import Step

if sys.platform == "emscripten":  # `benchmarks.native` uses the runners with no page
    from pyodide.ffi import jsnull, to_js


@dataclass
class Task:
    steps: list[Step]
    mode: str
    inputs: dict[str, np.ndarray]
    weights: dict[str, np.ndarray]
    program: str | None
    checkpoint: bytes | None
    tune: bool


class BaseRunner:
    task: Task
    call: Callable[[], list[np.ndarray]]

    def load(self, job: Any) -> None:
        """Copy the job into Python's memory."""

        def arrays(entries: Any) -> dict[str, np.ndarray]:
            return {x.name: np.asarray(x.data.to_py()).reshape(tuple(x.shape)) for x in entries}

        steps = [Step(*step) for step in job.steps.to_py()]
        for step in steps:
            step.options.update({key: None for key, value in step.options.items() if value is jsnull})
        checkpoint = job.file.to_bytes() if job.hasFile else None
        self.task = Task(
            steps,
            job.mode,
            arrays(job.inputs),
            arrays(job.weights),
            job.program or None,
            checkpoint,
            job.tune,
        )

    def run(self) -> None:
        """One timed call."""
        self.results = self.call()

    def outputs(self) -> Any:
        """The latest call's results, as typed arrays."""
        return to_js([np.array(output, np.float64).ravel() for output in self.results])

    def counters(self) -> str:
        """Figures about the warm calls, as JSON."""
        return json.dumps({})

    def release(self) -> None:
        """Forget the job."""
        vars(self).clear()

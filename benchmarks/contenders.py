"""The runtimes in the race, each once for every setting that may be its fastest."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .graph import Graph

THREADS = min(4, os.cpu_count() or 1)  # ORT's own most


@dataclass(frozen=True)
class Contender:
    name: str
    runtime: str  # the table's column, which shows the best of a runtime's settings
    module: str  # in page/
    settings: Mapping[str, object] = field(default_factory=dict)
    library: str | None = None  # the files that its page needs, if they are not named as the module is
    rival: bool = True  # a WebGL peer, which the speed-up is measured against
    optional: bool = False  # runs only when asked for
    most_over_bare: int = 15  # the harness check's limit on its time, over that of bare WebGL
    # Given the graph and whether the start is cold: whether these settings could make a difference.
    applies: Callable[[Graph, bool], bool] = lambda graph, cold: True

    @property
    def threaded(self) -> bool:
        """Its page needs isolation headers, and its idle threads spin, so it runs after the others."""
        return self.settings.get("threads", 1) != 1


def _convolves(graph: Graph, cold: bool) -> bool:
    return any(step.op == "conv2d" for step in graph.steps)


def _has_no_wide_filter(graph: Graph, cold: bool) -> bool:
    """Unpacked, TensorFlow.js takes about twice as long over one."""
    return all(graph.weights[s.arguments[1]].shape[-1] == 1 for s in graph.steps if s.op == "conv2d")


def _ort_wasm(name: str, runtime: str, threads: int) -> Contender:
    return Contender(name, runtime, "ort", {"provider": "wasm", "threads": threads}, "ort-wasm", rival=False)


# ORT's WebGL reads four floats for each element, and picks one out with a JavaScript callback. No setting
# avoids that, so it is the runtime's own cost, and not the harness's.
_ORT_OVER_BARE = 60

PYWEBGL = Contender("pywebgl", "pywebgl", "python", {"library": "pywebgl"}, rival=False)
# Like every contender it has a tab of its own, so the methods that it finds cannot reach PYWEBGL.
TUNED = Contender(
    "pywebgl-tuned", "pywebgl tuned", "python", {"library": "pywebgl", "tune": True}, rival=False
)
OURS = (PYWEBGL, TUNED)
BARE = Contender("bare", "bare WebGL", "bare", rival=False)  # for the harness check alone

CONTENDERS = (
    *OURS,
    Contender("tfjs", "TensorFlow.js", "tfjs"),
    Contender("tfjs-exp-conv", "TensorFlow.js", "tfjs", {"WEBGL_EXP_CONV": True}, applies=_convolves),
    Contender("tfjs-unpacked", "TensorFlow.js", "tfjs", {"WEBGL_PACK": False}, applies=_has_no_wide_filter),
    Contender(
        "tfjs-few-shaders",
        "TensorFlow.js",
        "tfjs",
        {"WEBGL_USE_SHAPES_UNIFORMS": True},
        applies=lambda graph, cold: cold,
    ),
    Contender(
        "tfjs-exp-conv-few-shaders",
        "TensorFlow.js",
        "tfjs",
        {"WEBGL_EXP_CONV": True, "WEBGL_USE_SHAPES_UNIFORMS": True},
        applies=lambda graph, cold: cold,
    ),
    Contender("ort", "ORT WebGL", "ort", {"provider": "webgl", "pack": False}, most_over_bare=_ORT_OVER_BARE),
    Contender(
        "ort-packed", "ORT WebGL", "ort", {"provider": "webgl", "pack": True}, most_over_bare=_ORT_OVER_BARE
    ),
    Contender("jax-js", "jax-js WebGL", "jax", optional=True),
    _ort_wasm("ort-wasm", "ORT wasm", 1),
    *[_ort_wasm("ort-wasm-threads", f"ORT wasm, {THREADS} threads", THREADS)] * (THREADS > 1),
    Contender("numpy", "Pyodide NumPy", "python", {"library": "numpy"}, rival=False, optional=True),
)

"""ONNX's own node cases: building them on the host, and running one anywhere."""

import functools
import json
import pickle
import warnings
from typing import NamedTuple

import numpy as np

import pywebgl as pw

# TensorProto's codes for bool, the 8- to 64-bit integers, float16, float32 and float64.
ELEMENT_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13}
# These only reshape or choose a value, or make one from sizes or attributes, so they need not draw.
SHAPE_ONLY = {
    *(
        "Shape",
        "Size",
        "Reshape",
        "Squeeze",
        "Unsqueeze",
        "Flatten",
        "Identity",
        "Constant",
        "ConstantOfShape",
    ),
    *("If", "Range", "OptionalGetElement", "OptionalHasElement"),
    *("HannWindow", "HammingWindow", "BlackmanWindow", "MelWeightMatrix"),
}


class Case(NamedTuple):
    name: str
    operator: str  # for an expanded case, the one whose body it is
    model: bytes
    feeds: dict
    expected: list
    rtol: float
    atol: float

    @property
    def kind(self):
        if "_expanded" in self.name:
            return "expanded"
        return "shape-only" if self.operator in SHAPE_ONLY else "computing"


class Outcome(NamedTuple):
    verdict: str  # "passes", "differs" or "raises"
    detail: str
    drew: bool
    outputs: list


@functools.cache
def all_cases():
    """The cases with only default-domain nodes and tensors of supported types. Building them takes 15 s."""
    import onnx

    from pywebgl._tools.downloads.assets import atomic_write, cache_dir

    path = cache_dir() / f"onnx-{onnx.__version__}-node-cases.pickle"
    if not path.exists():
        with atomic_write(path) as file:
            pickle.dump(_build(), file)
    return [Case(*fields) for fields in pickle.loads(path.read_bytes())]


def _build():
    from onnx import TensorProto, numpy_helper
    from onnx.backend.test.case.node import collect_testcases

    def array(value):
        return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)

    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    operators = {case.name: case.model.graph.node[-1].op_type for case in cases}
    built = []
    for case in sorted(cases, key=lambda case: case.name):
        graph = case.model.graph
        types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
        if types <= ELEMENT_TYPES and all(node.domain in ("", "ai.onnx") for node in graph.node):
            ((inputs, outputs),) = case.data_sets
            feeds = {value.name: array(data) for value, data in zip(graph.input, inputs, strict=True)}
            operator, model = operators[case.name.split("_expanded")[0]], case.model.SerializeToString()
            built.append((case.name, operator, model, feeds, [*map(array, outputs)], case.rtol, case.atol))
    return built


def run(case):
    """Run a case with every input as a feed, and compare as ONNX's own runner does."""
    from pywebgl.onnx import InferenceSession

    draws = pw.stats()["draws"]
    try:
        outputs = InferenceSession(case.model).run(None, case.feeds)
    except Exception as error:
        return Outcome("raises", f"{type(error).__name__}: {error}", False, [])
    drew = pw.stats()["draws"] > draws
    for got, expected in zip(outputs, case.expected, strict=True):
        if (got.shape, got.dtype) != (expected.shape, expected.dtype):
            return Outcome(
                "differs", f"{got.dtype}{got.shape}, not {expected.dtype}{expected.shape}", drew, []
            )
        wrong = got != expected
        if expected.dtype.kind == "f":
            wrong = ~np.isclose(got, expected, case.rtol, case.atol, equal_nan=True)
        if wrong.any():
            detail = f"{wrong.sum()} of {wrong.size} values: {got[wrong][:3]}, not {expected[wrong][:3]}"
            return Outcome("differs", detail, drew, outputs)
    return Outcome("passes", "", drew, outputs)


def results_folder(driver):
    from pywebgl._tools.downloads.assets import cache_dir

    return cache_dir() / "node-case-results" / driver


def save_results(driver, share, results):
    """Keep whether each case passed and drew, for `operator_table.py`."""
    folder = results_folder(driver)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{share}.json").write_text(json.dumps(results))

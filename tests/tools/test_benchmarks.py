"""The benchmark's own logic: what counts as right, who is the one to beat, and what the table says."""

import numpy as np
import onnxruntime
import pytest

from benchmarks.contenders import BARE, CONTENDERS
from benchmarks.job import Job
from benchmarks.native import models
from benchmarks.reference import Reference
from benchmarks.report import render, summary
from benchmarks.results import Kernel, Result, burdened, mismatch
from benchmarks.workloads import WORKLOADS

BY_NAME = {contender.name: contender for contender in (*CONTENDERS, BARE)}


def result(name, *alone, **fields):
    return Result(BY_NAME[name], alone=list(alone), **fields)


def row(results, title):
    (line,) = [line for line in render("mesa", "", results).splitlines() if line.startswith(f"| {title}")]
    return [cell.strip() for cell in line.split("|")[2:-1]]


@pytest.mark.parametrize(
    ("outputs", "right"),
    [
        ([[10, 1.0005], [7, 99999]], True),
        ([[10, 1.002], [7, 99999]], False),
        ([[10, np.nan], [7, 99999]], False),
        ([[0, 0], [0, 0]], False),
        ([[10, 1], [7, 99998]], False),
        ([[10], [7, 99999]], False),
        ([[10, 1]], False),
    ],
)
def test_only_a_right_answer_passes(outputs, right):
    expected = [np.array([[10.0], [1.0]]), np.array([7, 99999])]
    assert (mismatch([np.array(x, float) for x in outputs], expected, 1e-4) is None) == right


def test_speed_up_is_over_the_fastest_right_webgl_peer():
    results = [
        result("pywebgl", 10, 12),
        result("tfjs", 90),
        result("tfjs-exp-conv", 50, interleaved=[80]),
        result("ort", 1, status="wrong", reason="is off by 3"),
        result("ort-wasm", 2),
    ]
    cells = ["10", "50", "wrong", "2", "tfjs-exp-conv", "5.00×"]
    assert row({"conv3x3": results}, "conv") == cells
    assert "ort wrong: `is off by 3`" in render("mesa", "", {"conv3x3": results})


def test_a_wrong_pywebgl_has_no_speed_up():
    results = [result("pywebgl", 1, status="wrong", reason="is off by 3"), result("tfjs", 90)]
    assert row({"conv3x3": results}, "conv") == ["wrong", "90", "tfjs", "–"]


def test_tuning_has_its_own_speed_up():
    results = [result("pywebgl", 10), result("pywebgl-tuned", 5), result("tfjs", 30)]
    assert row({"conv3x3": results}, "conv") == ["10", "5", "30", "tfjs", "3.00×", "6.00×"]


def test_heavy_kernels_are_set_against_the_ceiling():
    kernels = [Kernel("Conv", 2, 0.05, 10**8), Kernel("Map", 1, 0.049, 0), Kernel("Matmul", 1, 0.001, 10**6)]
    results = {"resnet18": [result("pywebgl", 100, kernels=kernels, ceiling=8e9)]}
    assert row(results, "resnet18: ") == ["2", "50", "50%", "2.00", "8.00", "25%"]


def test_scaling_gives_both_time_and_memory():
    small, large = {"peak_mb": 1, "data_mb": 0.5}, {"peak_mb": 25, "data_mb": 5}
    results = [result("pywebgl", 10, counters=small), result("pywebgl", 90, counters=large)]
    assert row({"scale-sort": results}, "sort") == ["10", "90", "9.00×", "1", "25", "25.00×", "5.00×"]
    results[1] = result("pywebgl", status="fails", reason="MemoryError")
    assert row({"scale-sort": results}, "sort") == ["10", "fails", *"–––––"]


def test_one_table_has_every_driver_with_its_targets_and_webassembly():
    def race(pywebgl, wasm):
        return {"resnet18": [result("pywebgl", pywebgl), result("tfjs", 100), result("ort-wasm", wasm)]}

    lines = summary({"swiftshader": race(20, 7), "mesa": race(25, 6), "gpu": race(2, 8)}).splitlines()
    assert lines[2].endswith("| ORT wasm |")
    assert lines[4].strip("| ").split(" | ")[1:] == [
        *("20", "100 (TensorFlow.js)", "5.00×", "8×, short"),
        *("25", "100 (TensorFlow.js)", "4.00×", "4×"),
        *("2", "100 (TensorFlow.js)", "50.00×", "–"),
        "6",
    ]


def test_a_harness_that_visits_each_element_is_caught():
    fair = [result("bare", 10), result("pywebgl", 12), result("tfjs", 30), result("tfjs-unpacked", 200)]
    assert burdened(fair) == [] and "harness" not in render("mesa", "", {"identity": fair})
    walked = [*fair[:2], result("tfjs", 610), result("ort", 250), result("jax-js", 900, status="n/a")]
    assert burdened(walked) == [BY_NAME["tfjs"]]
    assert "TensorFlow.js takes over 15 times as long" in render("mesa", "", {"identity": walked})


def test_a_loop_is_reported_by_the_round():
    results = {"rows-256": [result("pywebgl", 20, first=100, counters={"python_ms": 4, "draws": 202})]}
    assert row(results, "a row") == ["100", "20", "500", "1.01"]


@pytest.mark.parametrize("name", ["resnet18", "mobilenet", "encoder", "conv3d", "chain", "topk"])
def test_the_onnx_model_does_the_same_work_as_the_reference(name):
    job, ort = Job(WORKLOADS[name].work), BY_NAME["ort"]
    outputs = onnxruntime.InferenceSession(job.files(ort)["job/file"]).run(None, job.graph.inputs)
    assert job.mismatch(ort, [output.ravel() for output in outputs], calls=1) is None


def test_a_training_step_that_updates_nothing_is_wrong():
    job = Job(WORKLOADS["train"].work)
    first_loss = Reference(job.graph, "forward").after(1)
    assert job.mismatch(BY_NAME["pywebgl"], first_loss, calls=1) is None
    assert job.mismatch(BY_NAME["pywebgl"], first_loss, calls=2) is not None


@pytest.mark.parametrize(
    "name", ["resnet18", "encoder", "train", "maxpool3d", "scale-scatter", "scale-attention"]
)
def test_the_answers_for_a_machine_without_pytorch_are_pytorchs(name):
    model, job = models.Model(models.WORKS[name]), Job(models.WORKS[name])
    for calls in (1, 3):
        assert job.mismatch(BY_NAME["pywebgl"], [x.ravel() for x in model.expected(calls)], calls) is None

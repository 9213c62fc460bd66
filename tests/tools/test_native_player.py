"""`python -m benchmarks.native` runs the WebGL backend on native GL, with NumPy and nothing else."""

import re
import subprocess
import sys

import pytest

from pywebgl._tools.browser.chromium import has_mesa

pytestmark = pytest.mark.skipif(not has_mesa(), reason="needs Mesa's EGL")

# The command as on a bare machine, with a small workload and one whose weights differ from the reference's.
BARE_COMMAND = """
import sys
sys.modules.update(dict.fromkeys("torch PIL safetensors playwright onnx hypothesis".split()))
from dataclasses import replace
from benchmarks.native import __main__, models
from benchmarks.page import programs

programs.negated = lambda task: programs.forward(replace(task, weights={"w0": -task.weights["w0"]}))
small = models.matmul_work(9, 21, 6)
models.WORKS.update(small=small, spoilt=replace(small, program="negated"))
sys.exit(__main__.main(sys.argv[1:]))
"""

DOUBLING = """
import numpy as np, pytest, pywebgl as pw

def doubled(x):
    import oracle
    return oracle.double(x)

@pytest.mark.browser
@pytest.mark.parametrize("factor", [2, 3])
def test_doubling(host, factor):
    x = np.arange(5.0)
    assert (pw.asarray(x) * factor).tolist() == host(doubled, x).tolist()
"""


@pytest.fixture
def native(pytestconfig):
    def run(*arguments):
        command = [sys.executable, "-c", BARE_COMMAND, "--rounds", "1", *arguments]
        done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=300)
        return done.returncode, done.stdout + done.stderr

    return run


def test_plans_and_methods_are_checked_and_ranked(native):
    status, output = native("small", "--methods", "--profile")
    assert status == 0, output
    assert "Native GL, not WebGL, on `" in output and "WRONG" not in output
    _, _, plans, *profiles, methods, _, _ = output.split("\n\n")
    for ranking, column in ((plans, 2), (methods, -3)):
        times = [float(row.split("|")[column]) for row in ranking.splitlines()[2:]]
        assert len(times) > 2 and times == sorted(times) and ranking.count("| default |") == 1
    assert len(profiles) == plans.count("| right |") and "| tile=4 |" in plans


def test_a_wrong_answer_fails_the_command(native):
    status, output = native("spoilt", "--plan", "default", "--methods", "--cpu")
    assert status == 1 and "WRONG: is off by" in output and "| right |" not in output, output


def test_the_numerical_tests_run_under_a_gpus_plan(native):
    files = ["tests/backends/test_kernels.py", "tests/transforms/test_compile_guards.py"]
    chosen = "test_integer_matmul or test_a_large_object_that_is_not_read"
    status, output = native("--plan", "renderer=a GPU", "--tests", *files, "-k", chosen)
    assert status == 0 and int(re.search(r"(\d+) passed", output)[1]) > 1, output


def test_a_numerical_test_fails_on_a_wrong_value_and_takes_stored_answers(native, tmp_path):
    (tmp_path / "oracle.py").write_text("def double(x): return 2 * x")
    (tmp_path / "test_doubling.py").write_text(DOUBLING)
    arguments = ["--answers", str(tmp_path / "answers"), "--tests", str(tmp_path)]
    status, output = native(*arguments)
    assert status == 1 and "1 failed, 1 passed" in output, output
    (tmp_path / "oracle.py").unlink()
    assert "1 failed, 1 passed" in native(*arguments)[1]
    status, output = native(*arguments[2:])
    assert status == 1 and "needs oracle" in output and "2 skipped" in output, output

"""A short run of `run_mutants.py` on NumPy, and some of the same files on WebGL."""

import functools
import os
import pickle
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from mutant_outcomes import difference, lowered_limits, outcome_of, written

import pywebgl as pw

pytestmark = pytest.mark.skipif(sys.platform not in ("linux", "emscripten"), reason="the caps need Linux")

COUNT = 1500
SHARES = 4  # of the slow run in the browser, so that no one test is long


@functools.cache
def run_on_numpy(first, count):
    """The command's exit status and output, and the files that it saved."""
    with tempfile.TemporaryDirectory() as folder:
        script, saved = Path(__file__).with_name("run_mutants.py"), Path(folder, "saved")
        arguments = [f"--first={first}", f"--count={count}", f"--save={saved}"]
        done = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
        assert saved.exists(), done.stderr
        return done.returncode, done.stdout, pickle.loads(saved.read_bytes())


def first_files(count):
    return run_on_numpy(0, COUNT)[2][:count]


def share_of_files(share):
    return run_on_numpy(COUNT, int(os.environ.get("PYWEBGL_MUTANTS", 400)))[2][share::SHARES]


def test_each_file_ends_in_a_result_or_a_clear_error():
    status, report, saved = run_on_numpy(0, COUNT)
    assert status == 0, report
    kinds = [outcome.kind for _, outcome, _ in saved]
    assert min(kinds.count("result"), kinds.count("refusal")) > COUNT / 4


def check_on_webgl(files, folder):
    import js

    faults = []
    pw.set_memory_limit(64 << 20)
    try:
        with lowered_limits():
            for mutant, wanted, exact in files:
                js.console.log(f"mutant {mutant}")  # the report shows the console, even if the page dies
                got = outcome_of(written(mutant, folder), mutant.feeds)
                if got.kind == wanted.kind == "result":
                    fault = difference(got.detail, wanted.detail, exact)
                else:
                    refusals = [outcome.detail for outcome in (got, wanted) if outcome.kind == "refusal"]
                    # The caps differ, and so does the damage that each build of protobuf lets pass.
                    excused = got.kind != "fault" and re.search(
                        "^MemoryError|too big|truncated or damaged", "".join(refusals)
                    )
                    fault = len(refusals) < 2 and not excused and f"{got}, but on NumPy {wanted}"[:500]
                if fault:
                    faults.append(f"{mutant}: {fault}")
    finally:
        pw.set_memory_limit(None)
    assert not faults, "\n".join(faults)


@pytest.mark.browser
def test_webgl_ends_as_numpy_does(host, tmp_path):
    check_on_webgl(host(first_files, 80), tmp_path)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.page_timeout(900)
@pytest.mark.parametrize("share", range(SHARES))
def test_more_files_on_webgl(host, tmp_path, share):
    check_on_webgl(host(share_of_files, share), tmp_path)

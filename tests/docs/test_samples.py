"""Every block of code in the manual is run or parsed. This file has those that need no browser."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from markdown_pages import PAGES, ROOT, samples
from sample_runner import is_a_test, needs_a_browser, program, run_page
from stand_ins import write_files

SAMPLES = [sample for page in PAGES for sample in samples(page)]
PARSERS = {"json": json.loads, "toml": tomllib.loads}


def place(sample):
    return f"{sample.page}:{sample.line}"


def test_no_sample_is_left_out():
    for sample in SAMPLES:
        if sample.runner:
            assert sample.page in (ROOT / sample.runner).read_text("utf-8"), place(sample)
        else:
            known = sample.language in ("python", "sh", "text", *PARSERS)
            assert known, f"{place(sample)}: give its language, or put <!-- run by TEST_FILE --> above it"


@pytest.mark.parametrize("name", [page for page in PAGES if program(page) and not needs_a_browser(page)])
def test_python_on_numpy(name, tmp_path, monkeypatch):
    write_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    run_page(name)


def test_data_parses():
    for sample in SAMPLES:
        if sample.language in PARSERS:
            PARSERS[sample.language](sample.source)


def test_samples_that_are_tests_pass(tmp_path):
    tests = [sample for sample in SAMPLES if is_a_test(sample) and not sample.runner]
    for number, sample in enumerate(tests):
        (tmp_path / f"test_sample_{number}.py").write_text(sample.source, "utf-8")
    command = [sys.executable, "-m", "pytest", "-p", "pywebgl.pytest_plugin", "--driver", "numpy"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)

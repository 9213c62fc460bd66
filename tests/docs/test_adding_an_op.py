"""Carry out docs/adding-an-op.md on a copy of the tree."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from markdown_pages import ROOT, blocks

PAGE = "docs/adding-an-op.md"


@pytest.fixture
def tree(tmp_path):
    for folder in ("pywebgl", "tests", "docs", "examples", "benchmarks", "web/python"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("test_*"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for block in blocks(PAGE, "python"):
        with open(tmp_path / block.splitlines()[0].removeprefix("# "), "a", encoding="utf-8") as file:
            file.write(block)
    return tmp_path


def python(tree, *arguments):
    environment = os.environ | {"PYTHONPATH": str(tree)}
    result = subprocess.run([sys.executable, *arguments], cwd=tree, env=environment, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def assert_new_tests_pass(tree, driver):
    selection = shlex.split(blocks(PAGE, "sh")[0].splitlines()[0])[2:]
    assert " 4 passed" in python(tree, "-m", "pytest", "--driver", driver, *selection)


def test_on_numpy(tree):
    assert_new_tests_pass(tree, "numpy")
    python(tree, *shlex.split(blocks(PAGE, "sh")[0].splitlines()[1])[1:])
    assert "| `logit(x, /)` | log(x / (1 - x))" in (tree / "docs/api.md").read_text("utf-8")
    assert "pw.logmeanexp(x, /, axis=None)" in (tree / "tests/design/public_names.txt").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.usefixtures("browser")
def test_on_webgl(tree, driver):
    assert_new_tests_pass(tree, driver)

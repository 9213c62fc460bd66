"""Both sides of each row of docs/coming-from.md give the same values."""

import re

import numpy as np
import pytest
from markdown_pages import blocks, tables
from sample_runner import program, run
from stand_ins import write_files

from pywebgl._tools.downloads.assets import asset

PAGE = "docs/coming-from.md"
LIBRARIES = [header[1] for header, *_ in tables(PAGE)]


def code_in(cell):
    """A cell is code if it is one span, and more than a name."""
    span = re.fullmatch(r"`([^`]+)`", cell)
    return span[1] if span and not re.fullmatch(r"[\w.]{2,}", span[1]) else None


def compare(library, run_theirs=None):
    names, at = {}, LIBRARIES.index(library)
    for sample in program(PAGE)[: at + 1]:
        run(sample.source, PAGE, names)
    compared = 0
    for task, *cells in tables(PAGE)[at][1:]:
        theirs, ours = map(code_in, cells)
        expected = theirs and (run_theirs(theirs) if run_theirs else run(theirs, task, names))
        result = ours and run(ours, task, names)
        if theirs and ours:
            expected = np.asarray(expected.detach() if hasattr(expected, "detach") else expected)
            assert np.shape(result) == expected.shape, task
            same = np.testing.assert_array_equal if expected.dtype.kind == "U" else assert_close
            same(np.asarray(result), expected, err_msg=task)
            compared += 1
    assert compared >= 3


def assert_close(result, expected, err_msg):
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6, err_msg=err_msg)


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    write_files(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("library", [name for name in LIBRARIES if name != "TensorFlow.js"])
def test_python_libraries(library):
    compare(library)


@pytest.mark.one_driver
def test_tensorflow_js(page):
    page.add_script_tag(path=asset("tfjs/dist/tf.min.js"))
    page.evaluate("tf.setBackend('cpu')")
    page.add_script_tag(content=blocks(PAGE, "js")[0])
    plain = "(value) => value instanceof tf.Tensor ? value.array() : value"
    compare("TensorFlow.js", lambda code: page.evaluate(f"async () => ({plain})({code})"))

"""A page compiles each module that it imports, so `import pywebgl` leaves out what it can."""

import subprocess
import sys
from pathlib import Path

import pytest

import pywebgl as pw


def test_import_leaves_out_what_many_programs_never_use():
    listing = [sys.executable, "-c", "import sys, pywebgl; print(*sys.modules)"]
    modules = subprocess.check_output(listing, cwd=Path(pw.__file__).parent.parent, text=True).split()
    later = ("_gradients", "_random", "_safetensors", "_kernel", "nn", "onnx", "_backends.webgl.kernels.conv")
    assert not {"numpy.random", *(f"pywebgl.{name}" for name in later)} & set(modules)


def test_names_imported_later_are_like_the_others():
    everything = {}
    exec("from pywebgl import *", everything)
    assert everything["grad"] is pw.grad and everything["random"] is sys.modules["pywebgl.random"]
    assert set(pw.__all__) <= set(dir(pw))
    with pytest.raises(AttributeError, match="no attribute 'gradient_of'"):
        _ = pw.gradient_of

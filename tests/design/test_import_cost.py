"""A page compiles each module that it imports, so `import pywebgl` leaves out what it can."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn, onnx, optim
from pywebgl._backends.webgl.kernels import conv


def test_import_leaves_out_what_many_programs_never_use():
    listing = [sys.executable, "-c", "import sys, pywebgl; print(*sys.modules)"]
    modules = subprocess.check_output(listing, cwd=Path(pw.__file__).parent.parent, text=True).split()
    # Found through what they define, so that a module that moves is still looked for.
    functions = [pw.compile, pw.grad, pw.random.rand, pw.load_safetensors, pw.kernel, pw.draw, conv.direct]
    later = {function.__module__ for function in functions} | {
        m.__name__ for m in (np.random, nn, onnx, optim)
    }
    assert "pywebgl" in modules
    assert later & set(modules) == set()


def test_names_imported_later_are_like_the_others():
    everything = {}
    exec("from pywebgl import *", everything)
    assert everything["grad"] is pw.grad and everything["random"] is sys.modules["pywebgl.random"]
    assert set(pw.__all__) <= set(dir(pw))
    with pytest.raises(AttributeError, match="no attribute 'gradient_of'"):
        _ = pw.gradient_of

"""`install` and `pywebgl run --torch`."""

import subprocess
import sys

import pytest
from command_line import pywebgl
from markdown_pages import blocks

PROGRAM = """
import sys
import torch.autograd.functional
import torch.nn.functional as F
from torch.cuda.amp import GradScaler
from torch import nn
import pywebgl.torch.nn.functional
assert F is pywebgl.torch.nn.functional and nn.__name__ == "pywebgl.torch.nn"
x = torch.tensor([-1.0, 2.0], requires_grad=True)
F.relu(x).sum().backward()
try:
    import torch.frobnicate
except ModuleNotFoundError as error:
    print(x.grad, error)
"""
OUTPUT = "tensor([0., 1.]) No module named 'torch.frobnicate'\n"


def python(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)


def test_submodules_are_the_same_objects():
    done = python(blocks("docs/torch.md", "python")[0] * 2 + PROGRAM)
    assert done.stdout == OUTPUT, done.stderr


def test_it_refuses_beside_the_real_one():
    done = python("import sys, pywebgl.torch as t; sys.modules['torch'] = type(sys)('torch'); t.install()")
    assert "the real PyTorch is already imported" in done.stderr


@pytest.mark.slow
def test_the_command_installs_it(tmp_path):
    (tmp_path / "script.py").write_text(PROGRAM)
    done = pywebgl(tmp_path, "run", "--driver", "swiftshader", "--torch", "script.py")
    assert done.stdout == OUTPUT, done.stderr

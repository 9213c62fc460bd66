"""Tensors and their gradients, against PyTorch."""

import gc

import autograd_programs
import numpy as np
import pytest
import tensor_programs
from torch_transcripts import check_program, programs_of

import pywebgl as pw
import pywebgl.torch as torch


@pytest.mark.parametrize(
    "program", programs_of(tensor_programs) + programs_of(autograd_programs), ids=lambda x: x.__name__
)
def test_programs(host, program):
    check_program(host, program)


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("program", [tensor_programs.shared_with_numpy, autograd_programs.writes])
def test_programs_on_webgl(host, program):
    check_program(host, program)


def test_arrays_and_tensors_share_memory():
    array = pw.zeros(2)
    tensor = torch.as_tensor(array)
    tensor += 1
    assert pw.asarray(tensor) is array and array.tolist() == [1, 1]


def test_any_device_is_accepted():
    x = torch.tensor([1.0], device="cuda:1")
    assert x.to("mps") is x and x.cuda() is x and not torch.cuda.is_available()


def test_what_is_unknown_names_itself():
    x = torch.tensor([1.0])
    for call in (lambda: torch.frobnicate, lambda: x.frobnicate, lambda: x.clone(frobnicate=1)):
        with pytest.raises((AttributeError, TypeError), match="frobnicate"):
            call()
    with pytest.raises(TypeError, match="bfloat16"):
        x.bfloat16()


def test_a_gradient_uses_the_values_of_the_forward_pass():
    """PyTorch raises here."""
    x = torch.tensor([1.0], requires_grad=True)
    y = x.exp()
    y += 1
    y.backward()
    np.testing.assert_allclose(x.grad, [np.e], rtol=1e-6)


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_long_history_is_freed_without_recursion():
    x = y = torch.tensor([0.0], requires_grad=True)
    for _ in range(6000):
        y = y + 1
    y.backward()
    assert (y.item(), x.grad.item()) == (6000, 1)
    for _ in range(2000):
        y = y.sin()  # never computed
    del y
    gc.collect()

"""Training loops with and without `compile`: their results, and what they cost."""

import pytest
import training_programs
from torch_transcripts import check_program, programs_of

import pywebgl as pw
import pywebgl.torch as torch


@pytest.mark.parametrize("program", programs_of(training_programs), ids=lambda x: x.__name__)
def test_programs(host, program):
    check_program(host, program)


def test_a_rebound_tensor_needs_no_new_trace():
    calls = []

    @torch.compile
    def doubled():
        calls.append(None)
        return x * 2

    for number in range(8):
        x = torch.tensor([float(number)])
        assert doubled().item() == 2 * number
    assert len(calls) == 3


def test_fullgraph_names_the_obstacle():
    function = torch.compile(lambda x: x * x.item(), fullgraph=True)
    with pytest.raises(RuntimeError, match="reads a tensor's value"):
        for _ in range(4):
            function(torch.tensor(1.0))

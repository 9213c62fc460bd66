"""Training loops with and without `compile`: their results, and what they cost."""

import gc

import pytest
import training_programs
from torch_transcripts import check_program, programs_of, transcript

import pywebgl as pw
import pywebgl.torch as torch
from pywebgl._lazy import state


@pytest.mark.parametrize("program", programs_of(training_programs), ids=lambda x: x.__name__)
def test_programs(host, program):
    check_program(host, program)


@pytest.mark.browser
@pytest.mark.one_driver
def test_compile_on_webgl(host):
    check_program(host, training_programs.compiled_accumulation)


def test_a_step_is_replayed(capsys):
    step = training_programs._regression(torch, torch.optim.Adam)[2]
    compiled = torch.compile(lambda x: print("ran") or step(x))
    for x in training_programs._batches(torch, 8):
        compiled(x)
    assert capsys.readouterr().out.count("ran") == 3


def test_a_rebound_tensor_needs_no_new_trace(capsys):
    @torch.compile
    def doubled():
        print("ran")
        return x * 2

    for number in range(8):
        x = torch.tensor([float(number)])
        assert doubled().item() == 2 * number
    assert capsys.readouterr().out.count("ran") == 3


def test_fullgraph_names_the_obstacle():
    function = torch.compile(lambda x: x * x.item(), fullgraph=True)
    with pytest.raises(RuntimeError, match="reads a tensor's value"):
        for _ in range(4):
            function(torch.tensor(1.0))


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.slow
def test_a_plain_loop_settles(host):
    """A GPT's step has few programs. From the third on nothing is planned or compiled, and nothing grows."""
    step = training_programs._gpt(torch)
    gc.collect()
    gc.disable()  # memory must not wait for the collector
    try:
        before, losses, counts = pw.stats()["programs"], [], []
        for number in range(7):
            losses.append(step(number))
            losses[-1].item()
            counts.append(
                (pw.stats()["programs"], len(state.backend._planner.plans), pw.stats()["gpu_bytes"])
            )
    finally:
        gc.enable()
    assert counts[1][0] - before <= 80
    assert {count[:2] for count in counts[1:]} == {counts[1][:2]}
    assert counts[-1][2] - counts[3][2] < 4096
    expected = host(transcript, "torch", "training_programs", "gpt")
    assert [x.item() for x in losses[:4]] == pytest.approx([float(x["values"]) for x in expected], rel=1e-4)

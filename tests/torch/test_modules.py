"""`torch.nn.Module` and `torch.nn.utils` as programs use them, against PyTorch."""

import module_programs
import numpy as np
import pytest
from torch_transcripts import check_program, programs_of

from pywebgl import torch
from pywebgl.torch import nn


@pytest.mark.parametrize("program", programs_of(module_programs), ids=lambda program: program.__name__)
def test_as_in_pytorch(program):
    check_program(lambda function, *args: function(*args), program)


@pytest.mark.browser
@pytest.mark.one_driver
def test_training_in_the_page(host):
    check_program(host, module_programs.members_and_training)


def test_a_compiled_module_follows_its_changes():
    net = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.LeakyReLU(0.5))
    compiled, x = torch.compile(net), torch.randn(6, 3)
    changes = [
        lambda: None,
        net.eval,
        lambda: setattr(net[2], "negative_slope", 0.1),
        lambda: net[0].register_forward_hook(lambda module, args, y: y * 3),
        lambda: setattr(net[0], "weight", nn.Parameter(torch.eye(3))),
        lambda: net.load_state_dict({name: value * 2 for name, value in net.state_dict().items()}),
        lambda: net.append(nn.Tanh()),
        lambda: setattr(net[1], "running_mean", torch.ones(3)),
    ]
    with torch.no_grad():
        for change in changes:
            change()
            for _ in range(3):
                np.testing.assert_allclose(compiled(x), net(x), rtol=1e-5, atol=1e-6)
    assert net[1].num_batches_tracked.item() == 12


def test_what_is_not_offered_names_itself():
    for owner, name in ((nn, "CrossMapLRN2d"), (nn.functional, "scaled_mm")):
        with pytest.raises(AttributeError, match=name):
            getattr(owner, name)
    with pytest.raises(TypeError, match="colour"):
        nn.Linear(2, 2, colour=1)
    with pytest.raises(ValueError, match="lazy module"):
        nn.init.zeros_(nn.LazyLinear(2).weight)

"""Depthwise convolution straight from row-major input, against PyTorch."""

import numpy as np
import pytest
from against_torch import check, normal
from lowered import DEVICES, request_for, unknown

import pywebgl.nn.functional as F
from pywebgl._backends.webgl.kernels.launch import Method
from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl._backends.webgl.storage import LONGEST_ODD_TILE

CASES = [
    ((2, 3, 11, 12), (3, 3), "padding=1"),
    ((1, 5, 19, 8), (3, 2), "stride=2, padding=(2, 0)"),
    ((1, 2, 9, 20), (2, 5), "stride=(1, 3), padding=(0, 6), dilation=2"),
    ((2, 3, 16), (4,), "padding=3"),
]


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize(("shape", "size", "options"), CASES)
def test_against_pytorch(host, shape, size, options):
    """The slice leaves NaN in the lanes past the end of each row, and one more lies inside."""
    x, channels = normal(*shape), shape[1]
    x[..., -1] = x[0, 0, ..., 2] = np.nan
    source = f"lambda x, w, b: F.relu(F.conv{len(size)}d(x[..., :-1], w, b, groups={channels}, {options}))"
    check(host, source, x, normal(channels, 1, *size), normal(channels), gradients=False)


@pytest.mark.parametrize("device", DEVICES)
def test_the_input_is_not_copied(device):
    y = F.conv2d(unknown(1, 144, 56, 56), unknown(144, 1, 3, 3), padding=1, groups=144)
    weights, result = lower(request_for([y]), DEVICES[device]).launches
    assert weights.output.layout.positions == 144 * 3
    assert type(result.shader.template).__name__ == "Depthwise"


@pytest.mark.parametrize(
    ("algorithm", "space"),
    [("along rows", (LONGEST_ODD_TILE + 8, 28)), ("direct", (7, LONGEST_ODD_TILE + 8))],
)
def test_a_stored_choice_cannot_take_the_tile_of_the_other_algorithm(algorithm, space):
    """Tiles of 7 suit the short axis. Along the long one, the next kernel would misread them."""
    y = F.conv2d(unknown(1, 2, *space), unknown(2, 1, 1, 1), groups=2)
    lowered = lower(request_for([y]), DEVICES["software"], lambda key: Method(algorithm, 7, 1, True))
    assert lowered.outputs[0].layout.targets == 8

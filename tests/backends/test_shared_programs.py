"""A network's layers share programs, and give the same results for it."""

import numpy as np
import pytest
from against_torch import assert_close, check, normal
from lowered import DEVICES, request_for, unknown

import pywebgl as pw
from pywebgl._backends.webgl.planning.lowering import lower


def tails(xp, x, w, bias, other):
    """All but the last two are parts of the first."""
    return [
        xp.maximum((x[0] @ w + bias) * 3 + other, -1),
        xp.maximum(x[1] @ w + bias, 0.5),
        x[2] @ w * 7 + other,
        x[3] @ w,
        other - x[4] @ w,
        x[5] @ w - other,
    ]


@pytest.mark.browser
@pytest.mark.one_driver
def test_tails_that_are_parts_of_another():
    arrays = [normal(6, 16, 1024), normal(1024, 8), normal(8), normal(16, 8)]
    arrays[0][3, 0, 0] = np.nan
    compiled = pw.compile(lambda *arrays: tails(pw, *arrays))
    inputs, before = list(map(pw.asarray, arrays)), pw.stats()["programs"]
    for found, expected in zip(compiled(*inputs), tails(np, *arrays), strict=True):
        assert_close(found, expected)
    assert pw.stats()["programs"] - before <= 3


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("pool", ["max_pool2d(@, 3, 2, 1, ceil_mode=True)", "avg_pool2d(@, (2, 3), (2, 1))"])
def test_a_pool_in_tiles(host, pool):
    x = normal(2, 4, 30, 25)
    x[1, 0, 7, 24] = np.nan
    source = f"lambda x, w: F.{pool.replace('@', 'F.conv2d(x, w) - 9')}"
    check(host, source, x, normal(10, 4, 1, 1), gradients=False)


def test_resnet_has_few_programs():
    import resnet

    model = resnet.resnet18().eval()
    model.load_state_dict({name: np.ones(x.shape, x.dtype) for name, x in model.state_dict().items()})
    request = request_for([model(unknown(1, 3, 224, 224))])._replace(fixed=0)
    assert len({launch.shader for launch in lower(request, DEVICES["software"]).launches}) <= 10

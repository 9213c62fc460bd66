"""The checks that conftest.py puts around every test in the page."""

import numpy as np
import pytest
from gl_faults import drop_context
from webgl_device import current_device

import pywebgl as pw
from pywebgl._backends.webgl.storage import extent_for

pytestmark = [pytest.mark.browser, pytest.mark.one_driver]


@pytest.mark.xfail(raises=AssertionError, strict=True, reason="an upload and a read are not work on the GPU")
def test_a_test_that_draws_nothing_fails():
    pw.asarray([1.0, 2.0]).numpy()


@pytest.mark.no_draws
@pytest.mark.parametrize("dropped", [False, True])
def test_unwritten_textures_hold_nan(dropped):
    if dropped:
        drop_context()
    device = current_device()
    (words,) = device.read([(device.pool.texture(extent_for(4, 1, 4, device.traits)), 1)])
    assert words.size and np.isnan(words.view(np.float32)).all()

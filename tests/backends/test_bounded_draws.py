"""No draw may run long enough for a system to reset the GPU."""

import numpy as np
import pytest
from lowered import DEVICES, launches_of, request_for, unknown
from webgl_device import plan_as

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._arrays import core
from pywebgl._backends.webgl.kernels import work
from pywebgl._backends.webgl.kernels.launch import Launches
from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl._ir import CustomKernel
from pywebgl._ir import primitives as ir

PHONE = DEVICES["phone"]


def largest_share(launch):
    """Of the launch's fragments, in one draw."""
    extent = Launches(PHONE).extent(launch.output)
    areas = work.rectangles(extent.width, extent.height, PHONE.safe_cost // launch.cost)
    return min(1, max(len(columns) * len(rows) for columns, rows in areas) / launch.output.layout.positions)


@pytest.mark.parametrize("cost", [1, 2**20 + 1, 2**23 - 1, 2**24 + 2**22, 2**27])
@pytest.mark.parametrize(("width", "height"), [(1, 3), (1, 2047), (8, 37), (256, 5)])
def test_rectangles_cover_a_layer_once_within_the_budget(width, height, cost):
    drawn = np.zeros((width, height), int)
    for columns, rows in work.rectangles(width, height, PHONE.safe_cost // cost):
        assert len(columns) * len(rows) * cost <= PHONE.safe_cost
        drawn[np.ix_(columns, rows)] += 1
    assert (drawn == 1).all()


def own_kernel(body, x):
    kernel = CustomKernel(body, "", ("i",), ("a",), (), "edge")
    return core.apply(ir.UserKernel(kernel, x.shape, x.dtype), x)


def slope_by_weight(x, w):
    return pw.grad(lambda w: pw.square(F.conv2d(x, w)).sum())(w)


LOOPS = "float s = 0.0; for (int k = 0; k < {}; k++) for (int m = -4; m <= 5; ++m) s += a(k + m); return s;"

# Each with the least number of arithmetic operations that its heaviest launch needs.
HEAVY = {
    "matmul": (lambda: unknown(8192, 8192) @ unknown(8192, 8192), 8192**3),
    "one wide row": (lambda: unknown(1, 1) * unknown(1, 8192) @ unknown(8192, 2**17), 8192 * 2**17),
    "conv": (lambda: F.conv2d(unknown(1, 512, 266, 266), unknown(512, 512, 11, 11)), 2**16 * 512**2 * 121),
    "long filter": (lambda: F.conv1d(unknown(1, 1, 2**22), unknown(4, 1, 9000)), 2**23 * 9000),
    "weight gradient": (lambda: slope_by_weight(unknown(64, 256, 58, 58), unknown(256, 256, 3, 3)), 10**11),
    "pool": (lambda: F.max_pool2d(unknown(1, 4, 2048, 2048), 100, 1), 10**11),
    "pool in parts": (lambda: F.max_pool1d(unknown(1, 4, 2**18), 2**16, 1), 2**35),
    "pool gradient": (
        lambda: pw.grad(lambda x: F.avg_pool2d(x, 99, 1).sum())(unknown(1, 4, 999, 999)),
        2**34,
    ),
    "powers": (lambda: pw.sin(unknown(2**26) ** unknown(2**26)) % 3, 2**26 * 200),
    "powers in a sum": (lambda: (pw.tan(unknown(2**13, 1) * unknown(2**13)) % 3).sum(), 2**26 * 100),
    "sort": (lambda: pw.argsort(unknown(2**26)), 2**26 * 26),
    "own loops": (lambda: own_kernel(LOOPS.format(1500), unknown(2**18)), 2**18 * 15_000),
    "own loops over an axis": (lambda: own_kernel(LOOPS.format("a_shape[0]"), unknown(1500)), 1500 * 15_000),
}


@pytest.mark.parametrize("name", HEAVY)
def test_heavy_work_is_shared_among_draws(name):
    make, operations = HEAVY[name]
    launches = launches_of([make()], PHONE)
    heaviest = max(launches, key=lambda launch: launch.cost * launch.output.layout.positions)
    if heaviest.multiply_adds:  # a chain shares them among its links
        usual = lower(request_for([make()]), PHONE).launches
        assert sum(launch.multiply_adds for launch in usual) >= 0.99 * operations
    else:
        assert operations * largest_share(heaviest) <= 2**30
    assert all(launch.multiply_adds * largest_share(launch) <= 2**30 for launch in launches)


@pytest.mark.browser
@pytest.mark.small_device
def test_results_are_whole_when_a_row_takes_several_draws(monkeypatch):
    plan_as(monkeypatch, safe_cost=1, lanes=1)
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 83, 83)).astype(np.float32)
    before = pw.stats()["draws"]
    np.testing.assert_array_equal((pw.asarray(a) @ pw.asarray(b)).numpy(), a @ b)
    fragments = -(-83 // pw.info()["planning"]["tile"]) * 21
    assert pw.stats()["draws"] - before >= fragments / 4

"""The fuzzer must notice small faults, and say how to see them."""

import asyncio
import functools

import numpy as np
import pytest
from random_graphs import FAMILY, random_case

from pywebgl._backends.numpy import PRIMITIVES
from pywebgl._backends.webgl.kernels.launch import Launches
from pywebgl._ir import primitives as ir


@pytest.fixture(scope="module")
def cases():
    return [random_case(family * FAMILY) for family in range(150)]


def failures(cases):
    return filter(None, (asyncio.run(case.failure()) for case in cases))


def test_the_numpy_backend_agrees_with_numpy_and_compiles(cases):
    assert not list(failures(cases))


def test_most_elements_are_compared_exactly_and_few_not_at_all(cases):
    shares = [shares for case in cases if (shares := case.shares())]
    assert np.mean([share["exact"] for share in shares]) > 0.8
    assert np.mean([share["unchecked"] for share in shares]) < 0.05


@pytest.mark.parametrize(
    "op", [ir.Elementwise, ir.Reduce, ir.Matmul, ir.Conv, ir.ConvWeightGrad, ir.Pool, ir.Scatter]
)
def test_one_float_wrong_in_its_last_place_is_found(cases, op, monkeypatch, request):
    # The scripts below may choose a method for good.
    request.addfinalizer(functools.partial(setattr, Launches, "choose", Launches.choose))
    right = PRIMITIVES[op]

    def faulty(step, *operands):
        result = np.array(right(step, *operands), step.dtype)
        if step.dtype.kind == "f" and result.size:
            result.flat[-1] = np.nextafter(result.flat[-1], np.inf)
        return result

    monkeypatch.setitem(PRIMITIVES, op, faulty)
    report = next(failures(cases))
    script = report.partition("\n\n")[2].replace('"webgl"', '"numpy"')
    exec(script, {})  # with the same fault on both sides, it runs to its end
    before, _, after = script.rpartition("found, right = ")
    scope = {"cure": lambda: monkeypatch.undo() or "numpy"}
    with pytest.raises(AssertionError, match="Not equal"):
        exec(before + "found, right = " + after.replace(', run("numpy"', ", run(cure()"), scope)

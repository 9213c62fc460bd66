"""Fusion and layouts against the NumPy backend, on programs that nobody would think to write."""

import numpy as np
import pytest
from random_graphs import random_inputs, random_program

import pywebgl as pw

pytestmark = pytest.mark.browser


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 30))]
)
def test_plain_and_compiled_calls_agree_with_numpy(seed):
    hosts = random_inputs(seed)
    expected = random_program(seed, [pw.asarray(x, device="numpy") for x in hosts])
    first, *captured = map(pw.asarray, hosts)
    compiled = pw.compile(lambda x: random_program(seed, [x, *captured]))
    runs = [compiled(first), compiled(first)] if seed % 2 else [random_program(seed, [first, *captured])]
    for results in runs:
        for result, right in zip(results, expected, strict=True):
            np.testing.assert_array_equal(result.numpy(), right.numpy(), strict=True)

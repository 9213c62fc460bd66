"""A structure is planned once, and other sizes and offsets only bind numbers."""

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._lazy import state

pytestmark = pytest.mark.browser


@pytest.fixture
def planner(monkeypatch):
    monkeypatch.setattr(state.backend, "_planner", None)
    return state.backend.planner(state.backend.device)


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def test_offsets_are_bound(planner):
    host = noise(40, 8)
    x = pw.asarray(host)
    for i in range(40):
        np.testing.assert_array_equal((x[i] * 2).numpy(), host[i] * 2)
    assert planner.lowerings == 2  # the first plainly, and the second as a pattern


def attend(xp, query, keys, values):
    weights = xp.exp(query @ keys.swapaxes(1, 2) / 4)
    return (weights / weights.sum(-1, keepdims=True) @ values).swapaxes(0, 1).reshape(1, -1)


@pytest.mark.parametrize("wrap", [lambda f: f, pw.compile], ids=["plain", "compiled"])
def test_a_growing_sequence_is_lowered_only_where_a_kernel_changes(planner, wrap):
    step = wrap(lambda *arrays: attend(pw, *arrays))
    for length in range(20, 90):
        arrays = noise(3, 1, 16), noise(3, length, 16), noise(3, length, 16) + 1
        np.testing.assert_allclose(step(*map(pw.asarray, arrays)).numpy(), attend(np, *arrays), atol=1e-5)
    assert planner.lowerings <= 5  # a multiple of 4 and a long sequence each change a kernel


def diffuse(xp, u):
    u[1:-1, 1:-1] += 0.125 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    return u


def live(xp, grid):
    around = sum(xp.roll(grid, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
    return ((around == 3) | ((grid == 1) & (around == 2))).astype(xp.float32)


@pytest.mark.parametrize("reads", [True, False], ids=["read each round", "never read"])
@pytest.mark.parametrize("body", [diffuse, live])
def test_a_loop_plans_its_body_once(planner, body, reads):
    expected = (noise(24, 24) > 0).astype(np.float32)
    x = pw.asarray(expected)
    for _ in range(12 if reads else 120):
        x, expected = body(pw, x), body(np, expected)
        if reads:
            x.numpy()
    assert len(planner.plans) <= 2  # the second is for inputs in the layout that the first leaves
    np.testing.assert_allclose(x.numpy(), expected, atol=1e-5)


def test_a_long_chain_of_costly_functions_is_cut_into_one_short_program():
    expected = noise(64)
    x, before = pw.asarray(expected), pw.stats()
    for _ in range(40):
        x, expected = pw.sin(x), np.sin(expected)
    np.testing.assert_allclose(x.numpy(), expected, rtol=1e-4)
    assert pw.stats()["draws"] - before["draws"] == 10
    assert pw.stats()["programs"] - before["programs"] <= 1

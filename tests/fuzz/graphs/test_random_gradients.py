"""Every backend shares the gradient rules, so these are checked apart: against differences in float64."""

import os

import numpy as np
import pytest
from random_graphs import random_case

from pywebgl._arrays import Array, core
from pywebgl._backends.numpy import NumpyBackend
from pywebgl._lazy import state
from pywebgl._lazy.node import held

STEP = 1e-7


class DoubleBackend(NumpyBackend):
    def run(self, graph, constants, inputs, spent=()):
        steps = [s._replace(dtype=np.dtype(float)) if s.dtype.kind == "f" else s for s in graph.instructions]
        return super().run(graph._replace(instructions=steps), constants, inputs)


def slopes(case):
    """Along a random direction: by the gradient, and by differences to the left and to the right."""
    scope, backend, rng = case.definitions(), state.backend, np.random.default_rng(case.seed)
    given = list(case.inputs[0].values())
    # Away from the ties and steps that dyadic values sit on.
    start = [rng.normal(size=x.shape) if x.dtype.kind == "f" else x for x in given]
    direction = {at: rng.normal(size=given[at].shape) for at in scope["BY"]}

    def arrays(distance):
        moved = [x + distance * direction[at] if at in direction else x for at, x in enumerate(start)]
        return [
            Array(held(np.asarray(x), y.shape, y.dtype, backend)) for x, y in zip(moved, given, strict=True)
        ]

    def value(distance):
        return (scope.get("slope") or (lambda *x: scope["loss"](*x)[0]))(*arrays(distance)).item()

    gradients = core.read(scope["graph"](*arrays(0))[: len(direction)])
    terms = np.concatenate([(x * d).ravel() for x, d in zip(gradients, direction.values(), strict=True)])
    left, middle, right = map(value, (-STEP, 0, STEP))
    tolerance = 1e-5 * np.linalg.norm(terms) + 1e-13 / STEP * (abs(middle) + 1)
    return terms.sum(), (middle - left) / STEP, (right - middle) / STEP, tolerance


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_gradients_of_random_graphs_match_differences(monkeypatch):
    monkeypatch.setattr(state, "backend", DoubleBackend())
    seeds = range(*map(int, os.environ.get("PYWEBGL_GRAPHS", "0:4000:25").split(":")))
    failures, compared = [], 0
    for seed in seeds:
        case = random_case(seed, differentiated=True)
        if "BY = " not in case.script or "argmax" in case.script or "argmin" in case.script:
            continue  # no float result; or it reads a float32's bits
        found, left, right, tolerance = slopes(case)
        if abs(left - right) <= 10 * tolerance:  # so the function is smooth here
            compared += 1
            if not abs(found - (left + right) / 2) <= tolerance:
                failures.append(f"seed {seed}: a slope of {found}, not {right}\n{case.script}")
    assert not failures, "\n".join(failures)
    assert compared > 0.6 * len(seeds)

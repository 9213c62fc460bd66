"""Batching rules are the same on every backend, so random graphs check them against a loop, on NumPy."""

import os

import numpy as np
import pytest
from random_graphs import random_case

import pywebgl as pw


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_vmap_of_random_graphs_matches_a_loop():
    for seed in range(*map(int, os.environ.get("PYWEBGL_GRAPHS", "0:3000:25").split(":"))):
        case = random_case(seed)
        graph, (first, second) = case.definitions()["graph"], case.uploaded()
        random = np.random.default_rng(seed)
        mapped = [name for name in first if random.random() < 0.6] or [next(iter(first))]

        def of_copies(*values, graph=graph):
            return [x.copy() for x in graph(*[x.copy() for x in values])]

        looped = [
            of_copies(*[(x if name in mapped else first)[name] for name in first]) for x in (first, second)
        ]
        stacked = [pw.stack([x, second[name]]) if name in mapped else x for name, x in first.items()]
        found = pw.vmap(of_copies, [0 if name in mapped else None for name in first])(*stacked)
        for ours, *examples in zip(found, *looped, strict=True):
            right = np.stack([x.numpy() for x in examples])
            assert (ours.shape, ours.dtype) == (right.shape, right.dtype), f"seed {seed}"
            # Sums may run in another order.
            largest = np.abs(right[np.isfinite(right)].astype(float)).max(initial=0)
            slack = 16 * np.finfo(right.dtype).eps * largest if right.dtype.kind == "f" else 0
            np.testing.assert_allclose(ours.numpy(), right, 0, slack, err_msg=f"seed {seed}\n{case.script}")

"""Long use leaves GPU bytes, programs, plans, JavaScript proxies and Python's heap flat."""

import gc
import itertools
import random
import sys
from collections import Counter

import numpy as np
import pytest
from gl_faults import drop_context
from webgl_device import current_device

import pywebgl as pw
from pywebgl._backends.webgl.planning import planner
from pywebgl._lazy import state

pytestmark = pytest.mark.browser

SHAPES = [(9, 12), (31, 20), (16, 28), (23, 36), (12, 20)]
compiled = pw.compile(lambda x: pw.maximum(x * 2, 3).sum(axis=1))
OPERATIONS = [
    lambda xp, x: x * 2 + 1,
    lambda xp, x: x.sum(axis=0),
    lambda xp, x: x @ x.T,
    lambda xp, x: x[1:, ::2] - 1,
    lambda xp, x: xp.concatenate([x, x + 1]),
    lambda xp, x: xp.argmax(x, axis=1),
    lambda xp, x: xp.take(x, xp.asarray(np.int32([2, 0, 1])), axis=0),
    lambda xp, x: xp.where(x > 2, x, 0).astype(np.uint8),
    lambda xp, x: np.maximum(x * 2, 3).sum(axis=1) if xp is np else compiled(x),
    lambda xp, x: 2 * x if xp is np else pw.grad(lambda x: (x * x).sum())(x),
]


def held():
    from pyodide_js import _module as module

    for name, loaded in list(sys.modules.items()):  # caches of a fixed size, which take long to fill
        if name.startswith("pywebgl._"):
            for item in vars(loaded).values():
                if hasattr(item, "cache_info") and item.cache_info().maxsize:
                    item.cache_clear()
    gc.collect()
    device = current_device()
    device.flush()
    return {
        "gpu_bytes": pw.stats()["gpu_bytes"],
        "programs": pw.stats()["programs"],
        "plans": len(state.backend._planner.plans),
        "js_references": module._hiwire_num_refs(),
        "python_proxies": module.pyproxy_alloc_map.size,
        "wasm_heap": module.HEAP8.length,
        "python_objects": Counter(type(item).__name__ for item in gc.get_objects()),
    }


@pytest.mark.page_timeout(600)
@pytest.mark.parametrize("rounds", [2, pytest.param(63, marks=pytest.mark.slow, id="ten-thousand")])
async def test_mixed_operations_leave_everything_flat(rounds, monkeypatch):
    """A round is 160 operations. It needs more plans than are kept, and has sizes never seen before."""
    from pyodide_js import _module as module

    monkeypatch.setattr(planner, "_MOST_PLANS", 32)
    monkeypatch.setattr(planner, "_MOST_STRUCTURES", 16)
    drop_context()
    seeded, rng = random.Random(0), np.random.default_rng(0)
    lengths = iter(seeded.sample(range(5000, 5500), 4 * (rounds + 2)))

    async def one_round():
        work = [(operation, shape) for operation in OPERATIONS for shape in SHAPES for _ in range(3)]
        work += [(OPERATIONS[0], (length,)) for length in itertools.islice(lengths, 4)]
        for at, (operation, shape) in enumerate([*work, *work[:6]]):
            x = rng.integers(0, 5, shape).astype(np.float32)
            result = operation(pw, pw.asarray(x))
            found = result.numpy() if at % 16 else await result.numpy_async()
            assert np.array_equal(found, operation(np, x))

    module.enable_pyproxy_allocation_tracing()
    try:
        for _ in range(2):
            await one_round()
        early = held()
        for _ in range(rounds):
            await one_round()
        late = held()
    finally:
        module.disable_pyproxy_allocation_tracing()
    grown = late.pop("python_objects") - early.pop("python_objects")
    print(early, late, grown)
    assert grown.total() < 200, grown  # under one for an operation
    assert late == early

"""The page's half of `benchmarks.reads`."""

import json
import statistics
import time
from collections.abc import Callable

import numpy as np

import pywebgl as pw

ROUNDS, READS = 9, 20  # a browser's clock may count whole milliseconds


async def _milliseconds(make: Callable[[], pw.Array], awaited: bool) -> float:
    start = time.perf_counter()
    for _ in range(READS):
        found = await make().numpy_async() if awaited else make().numpy()
    elapsed = time.perf_counter() - start
    assert (found == 2).all()
    return 1e3 * elapsed / READS


async def measure() -> str:
    x = pw.asarray(np.ones(16, np.float32))
    ready, medians = x + 1, {}
    for name, make in {"ready": lambda: ready, "one small draw away": lambda: x + 1}.items():
        before = pw.stats()["read_bytes"]
        rounds = [[await _milliseconds(make, awaited) for awaited in (False, True)] for _ in range(ROUNDS)]
        assert pw.stats()["read_bytes"] - before >= 2 * ROUNDS * READS * x.nbytes, "each read is of the GPU"
        medians[name] = [statistics.median(times) for times in zip(*rounds, strict=True)]
    return json.dumps(medians)

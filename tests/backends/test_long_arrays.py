"""Scatters, top k and tall products take time and memory in proportion to their data."""

import numpy as np
import pytest
from lowered import DEVICES, request_for, unknown

import pywebgl as pw
from pywebgl._arrays import core
from pywebgl._backends.webgl.kernels import scatter
from pywebgl._backends.webgl.planning.lowering import lower

UFUNCS = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}

WORK = {
    "few bins": lambda n: pw.scatter_add(unknown(1000), unknown(n, dtype="int32"), unknown(n)),
    "many bins": lambda n: pw.scatter_add(unknown(50_000), unknown(n, dtype="int32"), unknown(n)),
    "a bin each": lambda n: pw.scatter_add(unknown(n), unknown(n, dtype="int32"), unknown(n)),
    "top 10": lambda n: pw.topk(unknown(n), 10).values,
    "tall": lambda n: unknown(n, 3) @ unknown(3),
}


@pytest.mark.parametrize("name", WORK)
def test_work_is_linear(name):
    def cost(n):
        launches = lower(request_for([WORK[name](n)]), DEVICES["phone"]).launches
        return sum(x.cost * (x.points or x.output.layout.positions) for x in launches)

    assert cost(2**24) < 8.2 * cost(2**21)


@pytest.mark.browser
@pytest.mark.slow
@pytest.mark.one_driver
def test_ten_million_elements_take_at_most_three_times_their_memory():
    rng, n = np.random.default_rng(0), 10**7
    bins, values = rng.integers(0, 1000, n, np.int32), rng.random(n, np.float32)
    for function, arrays, expected in [
        (pw.bincount, [bins], np.bincount(bins)),
        (lambda i, x: pw.scatter_add(pw.zeros(1000), i, x), [bins, values], np.bincount(bins, values)),
        (lambda x: pw.topk(x, 10).values, [values], np.sort(values)[:-11:-1]),
        (lambda x: x[1:].reshape(-1, 3) @ x[:3], [values], values[1:].reshape(-1, 3) @ values[:3]),
    ]:
        pw.set_memory_limit(3 * sum(x.nbytes for x in arrays))
        try:
            np.testing.assert_allclose(function(*map(pw.asarray, arrays)).numpy(), expected, rtol=1e-6)
        finally:
            pw.set_memory_limit(None)


def scattered(kind, x, index, updates):
    inside = (index >= 0) & (index < len(x))
    result = x.astype(np.float64 if x.dtype.kind == "f" else x.dtype)
    if kind == "set":
        for at, row in zip(index[inside], updates[inside], strict=True):
            result[at] = row
    else:
        with np.errstate(invalid="ignore"):
            UFUNCS[kind].at(result, index[inside], updates[inside])
    return result.astype(x.dtype)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize(
    ("kind", "dtype", "rows", "columns", "count"),
    [
        # Swept
        ("sum", "float32", 37, 1, 1001),
        ("sum", "float16", 3, 2, 700),
        ("sum", "int8", 1001, 3, 7003),
        ("max", "float32", 9, 1, 30),
        ("prod", "int32", 33, 1, 301),
        # Sorted in chunks, and searched
        ("sum", "float16", 5, 4, 1025),
        ("min", "float32", 7, 5, 1100),
        ("set", "int32", 7, 2, 1100),
        # Drawn as points
        ("sum", "float32", 20_001, 1, 1025),
        ("sum", "float64", 20_001, 1, 700),
        ("max", "int32", 9001, 8, 700),
        ("set", "float32", 20_001, 3, 900),
        ("set", "int16", 9001, 4, 900),
    ],
)
def test_each_way_to_scatter(monkeypatch, kind, dtype, rows, columns, count):
    monkeypatch.setattr(scatter, "_CHUNK", 512)
    rng = np.random.default_rng(count)
    x, updates = (rng.integers(-9, 10, (n, columns)).astype(dtype) for n in (rows, count))
    index = rng.choice([*rng.integers(0, rows, 200), 0, rows - 1, -1, rows, 2**31 - 1, -(2**31)], count)
    if kind == "prod":
        updates |= 1
    if dtype == "float32":
        updates[3], updates[count // 2] = np.nan, np.inf
    base = pw.asarray(x, dtype=dtype)
    result = core.scatter(kind, base, pw.asarray(index, dtype="int32"), pw.asarray(updates, dtype=dtype))
    np.testing.assert_array_equal(result.numpy(), scattered(kind, x, index, updates))
    np.testing.assert_array_equal(base.numpy(), x)


@pytest.mark.backends
@pytest.mark.one_driver
def test_a_sweep_keeps_untouched_zeros_and_long_sums_exact_enough():
    x, tenths = np.full(4000, -0.0, np.float32), np.full(50_000, 0.1, np.float32)
    result = pw.scatter_add(x, pw.zeros(len(tenths), "int32"), tenths).numpy()
    assert np.signbit(result[1:]).all()
    np.testing.assert_allclose(result[0], tenths.sum(dtype=np.float64), rtol=3e-6)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.one_target
@pytest.mark.parametrize(
    ("dtype", "shape", "k"),
    [("float32", (40_001,), 9), ("float32", (601, 67), 3), ("float64", (3, 20_000), 100)],
)
def test_the_first_few_of_many(dtype, shape, k):
    rng = np.random.default_rng(k)
    x = rng.integers(0, 2000, shape).astype(dtype)  # with ties
    x[..., -1], x[..., 5:8] = np.nan, 2000  # in a block that is cut short, and several in one
    for largest, keys in [(True, -np.nan_to_num(x, nan=np.inf)), (False, x)]:
        expected = np.argsort(keys, kind="stable")[..., :k]
        found = pw.topk(pw.asarray(x, dtype=dtype), k, largest=largest)
        np.testing.assert_array_equal(found.indices.numpy(), expected)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize(
    ("dtype", "left", "right"),
    [("float32", (1025, 3), (3,)), ("int8", (1030, 7), (2, 7, 1)), ("float64", (2, 1027, 2), (2, 2, 1))],
)
def test_a_tall_matrix_times_a_vector(dtype, left, right):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-99, 99, shape).astype(dtype) for shape in (left, right))
    result = pw.asarray(a, dtype=dtype) @ pw.asarray(b, dtype=dtype) + 1
    np.testing.assert_array_equal(result.numpy(), a @ b + 1)

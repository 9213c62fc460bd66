"""Sorting, searching, sets and bins."""

import numpy as np
import pytest
from against_numpy import DTYPES, INTEGERS, Operand, agree, assert_values, same, sweep

import pywebgl as pw


def stable_order(x, axis, descending):
    if not descending:
        return np.argsort(x, axis, stable=True)
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


@sweep("sort", "argsort", "topk")
def test_sorting(pick, name):
    x = pick.array(pick.shape(1, 3), values=pick("small", "any"))
    axis, descending = ~pick.axis(x.ndim), pick(False, True)
    k = x.shape[axis] - pick.integer(0, x.shape[axis]) * (name == "topk")

    def oracle(x):
        order = stable_order(x, axis, descending).take(np.arange(k), axis)
        values = np.take_along_axis(x, order, axis)
        return {"sort": values, "argsort": order, "topk": (values, order)}[name]

    options = {"k": k, "largest": descending} if name == "topk" else {"descending": descending}
    agree(lambda xp, x: getattr(xp, name)(x, axis=axis, **options), x, oracle=oracle)


@sweep("searchsorted")
def test_searchsorted(pick, name):
    dtype, values = pick(*DTYPES), pick("small", "any")
    x, side = pick.array((pick(13, 1, 0, 8, 7, 100),), dtype, values), pick("left", "right")
    sought = pick(pick.array(None, dtype, values), 2, 0.5, 1000, x)
    if pick(False, True):
        same(name, x, sought, side, Operand(np.argsort(x.values).astype(np.int32)))
    else:
        same(name, Operand(np.sort(x.values)), sought, side)


@sweep("nonzero", "flatnonzero", "argwhere", "where")
def test_nonzero(pick, name):
    same(name, pick.array(pick.shape(name in ("nonzero", "where")), values="small"))


UNIQUE_FIELDS = {
    "unique_all": ("values", "indices", "inverse_indices", "counts"),
    "unique_counts": ("values", "counts"),
    "unique_inverse": ("values", "inverse_indices"),
    "unique_values": (),
}


@sweep(*UNIQUE_FIELDS)
def test_unique_fields(pick, name):
    def fields(result):
        return [getattr(result, field) for field in UNIQUE_FIELDS[name]] or result.values

    def ours(xp, x):
        result = getattr(xp, name)(x)
        return fields(result) if UNIQUE_FIELDS[name] else result

    agree(ours, pick.array(values=pick("small", "any")), oracle=lambda x: fields(np.unique_all(x)))


@sweep("unique")
def test_unique(pick, name):
    x = pick.array(pick.shape(1), values="small")
    same(name, x, pick(False, True), pick(False, True), pick(True, False), rounded=True)


@sweep("isin")
def test_isin(pick, name):
    x = pick.array(values="small")
    same(name, x, pick(pick.array(None, x.dtype, "small"), [1, 2, 300], 2), invert=pick(False, True))


@sweep("bincount")
def test_bincount(pick, name):
    x = Operand(pick.rng().integers(0, 9, pick(30, 1, 200)).astype(pick(*INTEGERS[:3])))
    same(name, x, pick(None, pick.array(x.shape, "float32", "moderate")), pick(0, 20), rounded=True)


@sweep("histogram")
def test_histogram(pick, name):
    x = pick.array(pick.shape(1, 3, empty=False), "float32", "moderate", special=False)
    bins, limits = pick((4, None), (8, (-2, 2)), ([-3.0, 0.0, 0.5, 4.0], None), (1, None))
    weights = Operand(pick.rng().integers(1, 9, x.shape).astype(np.float32))
    same(name, x, bins, limits, pick(False, True), pick(None, weights), rounded=True)


@sweep("interp")
def test_interp(pick, name):
    knots = np.sort(pick.rng().choice(np.arange(-3, 3, 0.5, dtype=np.float32), pick(5, 2, 9), replace=False))
    heights = pick.array(knots.shape, "float32", "moderate", special=False)
    x = pick.array(None, "float32", "moderate")
    same(name, x, Operand(knots), heights, *pick((), (-9, 9.5)), rounded=True)


@pytest.mark.backends
def test_bincount_compiles_with_a_fixed_length():
    count = pw.compile(lambda x: pw.bincount(x, minlength=4))
    assert_values(count(pw.asarray([3, 1, 3])), [0, 1, 0, 2])
    with pytest.raises(IndexError, match="bincount"):
        count(pw.asarray([3, 1, 4])).numpy()


@pytest.mark.backends
@pytest.mark.small_device
def test_long_arrays():
    """Longer than a texture's side, and than a loop may run on Mesa."""
    x = np.random.default_rng(0).integers(-(10**4), 10**4, 70_001, np.int32)
    device = pw.asarray(x)
    assert_values(pw.argsort(device), np.argsort(x, stable=True))
    assert_values(pw.topk(device, 100).values, np.sort(x)[::-1][:100])
    assert_values(pw.cumsum(device), np.cumsum(x))
    assert_values(device[device > 9000], x[x > 9000])
    assert_values(
        pw.scatter_add(pw.zeros(3, int), (device > 9900) * 2, device),
        [x[x <= 9900].sum(), 0, x[x > 9900].sum()],
    )

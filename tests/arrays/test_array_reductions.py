"""Reductions, running sums and statistics."""

import numpy as np
import pytest
from against_numpy import FLOATS, Operand, agree, assert_values, same, sweep

import pywebgl as pw


def reducing(pick, x):
    return {"axis": pick.axes(x.ndim), "keepdims": pick(False, True)}


@sweep("sum", "prod", "nansum")
def test_sums(pick, name):
    x = pick.array(values="near one" if name == "prod" else "moderate")
    same(name, x, **reducing(pick, x), rounded=True)


@sweep("sum", "prod", "cumsum")
def test_sums_in_a_named_type(pick, name):
    x = pick.array(pick.shape(1), pick("uint8", "int32", "bool"))
    same(name, x, pick.axis(x.ndim), pick("int8", "uint16", "bool", "int32"))


@sweep("max", "min", "all", "any", "count_nonzero", "ptp", "nanmax", "nanmin")
def test_choices(pick, name):
    x = pick.array(values=pick("moderate", "small"))
    same(name, x, **reducing(pick, x), rounded=True)  # which of two zeros wins is not defined


@sweep("argmax", "argmin")
def test_positions(pick, name):
    x = pick.array(values=pick("small", "any"))
    same(name, x, pick(pick.axis(x.ndim), None) if x.ndim else None, keepdims=pick(False, True))


@sweep("mean", "var", "std", "nanmean")
def test_moments(pick, name):
    x = pick.array(values="small")
    correction = {pick("ddof", "correction"): pick(0, 1, 2.5)} if name in ("var", "std") else {}
    same(name, x, **reducing(pick, x), **correction, rounded=True)


@sweep("average")
def test_average(pick, name):
    x = pick.array(pick.shape(1, empty=False), values="small")
    axis = pick.axis(x.ndim)
    weights = pick.rng().uniform(0.5, 2, pick(x.shape[axis], x.shape)).astype(np.float32)
    same(name, x, axis, pick(Operand(weights), None), keepdims=pick(False, True), rounded=True)


@sweep("median", "quantile", "percentile")
def test_quantiles(pick, name):
    # Next to an infinity NumPy's interpolation gives NaN, though its median does not.
    x = pick.array(pick.shape(1, empty=False), pick(*FLOATS, "int32"), "small", special=name == "median")
    q = np.array(pick([0.3, 1, 0], 0.5, 0.99)) * (100 if name == "percentile" else 1)
    dtype = "float16" if x.dtype == np.float16 else "float32"
    same(name, x, *[q] * (name != "median"), **reducing(pick, x), rounded=True, dtype_is=dtype)


@sweep("cumsum", "cumprod", "cumulative_sum", "cumulative_prod")
def test_running(pick, name):
    x = pick.array(pick.shape(1), values="near one" if "prod" in name else "moderate")
    axis = pick.axis(x.ndim)
    if "_" not in name:
        return same(name, x, pick(axis, None), rounded=True)
    initial = pick(True, False)

    def oracle(x):
        result = (np.cumprod if "prod" in name else np.cumsum)(x, axis)
        return np.insert(result, 0, "prod" in name, axis) if initial else result

    agree(
        lambda xp, x: getattr(xp, name)(x, axis=axis, include_initial=initial), x, oracle=oracle, rounded=True
    )


@sweep("diff")
def test_diff(pick, name):
    x = pick.array(pick.shape(1), values="moderate")
    ends = {end: pick(x.dtype.type(1), x.values) for end in pick((), ["prepend"], ["prepend", "append"])}
    same(name, x, pick(1, 2, 0, 4), pick.axis(x.ndim), **ends, rounded=True)


@sweep("trace")
def test_trace(pick, name):
    x = pick.array(pick.shape(2), values="moderate")
    same(name, x, pick(0, 1, -2), *pick.permutation(x.ndim)[:2], rounded=True)


@sweep("softmax", "log_softmax", "logsumexp")
def test_exponentials(pick, name):
    x = pick.array(pick.shape(1, empty=False), pick(*FLOATS), pick("moderate", "any"), special=False)
    x.values[pick.rng().random(x.shape) < pick(0.1, 0, 0.8)] = -np.inf
    axis = pick.axes(x.ndim)

    def oracle(x):
        total = np.logaddexp.reduce(x, axis, keepdims=name != "logsumexp")
        return total if name == "logsumexp" else np.exp(x - total) if name == "softmax" else x - total

    agree(lambda xp, x: getattr(xp, name)(x, axis), x, oracle=oracle, rounded=True)


@sweep("norm")
def test_norm(pick, name):
    x = pick.array(pick.shape(1, empty=False), values="small")
    axis = pick(pick.axis(x.ndim), pick.permutation(x.ndim)[:2], None)
    count = x.ndim if axis is None else np.size(axis)
    order = pick(None, 1, np.inf, -np.inf, -1, *(["fro"] if count == 2 else [2, 0, 3, 0.5]))
    agree(lambda xp, x, keep: xp.linalg.norm(x, order, axis, keep), x, pick(False, True), rounded=True)


@sweep("allclose", "array_equal")
def test_whole_comparisons(pick, name):
    x = pick.array(pick.shape(empty=False), pick(*FLOATS, "int8"), "small")
    other, equal_nan = (
        pick(x.values, pick.array(x.shape, x.dtype, "small").values, x.values[None]),
        pick(True, False),
    )
    result = getattr(pw, name)(x.made_by(pw), other, equal_nan=equal_nan)
    assert result is bool(getattr(np, name)(x.values, other, equal_nan=equal_nan))


@pytest.mark.backends
def test_logsumexp_of_infinities():
    rows = pw.asarray([[-np.inf, -np.inf], [np.inf, 1], [np.nan, 1], [np.inf, -np.inf], [1e30, 0]])
    assert_values(pw.logsumexp(rows, 1), [-np.inf, np.inf, np.nan, np.inf, 1e30])
    assert_values(pw.logsumexp(pw.zeros(0)), -np.inf)


@pytest.mark.backends
def test_float16_is_summed_in_float32():
    x = pw.asarray(np.full(5000, 100, np.float16))
    assert_values(x.mean(), 100, np.float16)
    assert_values((x / 100).sum(), 5000, np.float16)
    assert_values((x / 100).cumsum()[-1], 5000, np.float16)
    assert_values(pw.dot(x / 100, x / 100), 5000, np.float16)
    assert_values(pw.linalg.norm(x[:2500]), 5000, np.float16)


@pytest.mark.backends
def test_ten_million_floats_sum_as_well_as_in_numpy():
    x = np.random.default_rng(0).random(10**7, np.float32)
    exact = x.sum(dtype=np.float64)
    numpy_error = abs(float(x.sum()) - exact)
    assert abs(pw.asarray(x).sum().item() - exact) <= max(numpy_error, np.spacing(np.float32(exact)))


@pytest.mark.backends
def test_variance_far_from_zero():
    x = (10000 + np.random.default_rng(0).standard_normal(5000)).astype(np.float32)
    np.testing.assert_allclose(pw.var(x).item(), x.var(dtype=np.float64), rtol=1e-5)


@pytest.mark.backends
def test_positions_among_computed_and_subnormal_values():
    x = np.random.default_rng(0).standard_normal((200, 9)).astype(np.float32)
    assert_values((pw.asarray(x) * 0.3 + 0.7).argmax(1), x.argmax(1))
    tiny = pw.asarray(np.float32([0, 1e-42, 3e-42, -1e-44]))
    assert (tiny.argmax().item(), tiny.argmin().item()) == (2, 3)


@pytest.mark.backends
def test_logarithms_of_sums_keep_terms_far_below_the_peak():
    x = pw.asarray([[0.0, -20.0], [-20.0, 0.0]])
    np.testing.assert_allclose(pw.logsumexp(x, 1), [np.logaddexp(0, -20)] * 2, rtol=1e-5)
    np.testing.assert_allclose(pw.log_softmax(x).diagonal(), [-np.logaddexp(0, -20)] * 2, rtol=1e-5)

"""int64, uint64 and float64: when an array has them, and that no function loses their bits."""

import pickle

import numpy as np
import pytest
from against_numpy import agree, assert_values

import pywebgl as pw

SECONDS = 1.7e9 + np.arange(100)
MILLISECONDS = 1_700_000_000_123 + 250 * np.arange(100, dtype=np.int64)
LOWEST = np.finfo(np.float64).min


def assert_close(result, expected, dtype=np.float64):
    assert result.dtype == dtype
    np.testing.assert_allclose(result.numpy(), expected, 1e-13 if dtype == np.float64 else 1e-6)


@pytest.mark.backends
def test_integers_do_not_wrap_at_32_bits():
    assert_values(pw.arange(100000).sum(), 4999950000, np.int64)
    assert_values(pw.asarray([49999]) * 1000003 % 1009, [458], np.int64)
    assert_values(pw.asarray([2**31 - 1, 1], pw.int32).cumsum(), [2**31 - 1, 2**31], np.int64)
    assert_values(pw.asarray([1, 2**63 + 1]), [1, 2**63 + 1], np.uint64)
    assert_values(pw.asarray([2**63 - 1]) + 1, [-(2**63)], np.int64)


@pytest.mark.backends
def test_the_sum_and_the_centre_of_a_12_megapixel_photo():
    tile = np.random.default_rng(0).integers(100, 256, (30, 4000, 3), np.uint8)
    photo, columns = pw.broadcast_to(pw.asarray(tile), (100, 30, 4000, 3)), np.arange(4000, dtype=np.int64)
    profile = 100 * tile.sum((0, 2), np.int64)
    assert profile.sum() > 2**32
    total = photo.sum()
    assert_values(total, profile.sum(), np.uint64)
    moment = (photo * pw.arange(4000)[:, None]).sum()
    assert_values(moment, profile @ columns, np.int64)
    assert_values(moment / total, (profile @ columns) / profile.sum(), np.float64)


@pytest.mark.backends
def test_timestamps_in_seconds():
    t, heights = pw.asarray(SECONDS), np.arange(100.0) / 7
    assert_values(1.7e9 + pw.arange(100), SECONDS, np.float64)
    assert_close(t.std(), SECONDS.std())
    assert_values(pw.diff(t), np.ones(99), np.float64)
    assert_values(pw.median(t), 1.7e9 + 49.5, np.float64)
    counts, edges = pw.histogram(t)
    assert_values(counts, np.histogram(SECONDS)[0], np.int64)
    assert_close(edges, np.histogram(SECONDS)[1])
    moments = 1.7e9 + np.array([0.5, 50.25])
    assert_close(pw.interp(moments, t, heights), np.interp(moments, SECONDS, heights))


@pytest.mark.backends
def test_timestamps_in_milliseconds():
    t = pw.asarray(MILLISECONDS.tolist())
    assert_values(t, MILLISECONDS, np.int64)
    assert_values(t - t[0], 250 * np.arange(100), np.int64)
    assert_values(t / 1000, MILLISECONDS / 1000, np.float64)
    assert_values(t - t.mean(), MILLISECONDS - MILLISECONDS.mean(), np.float64)


@pytest.mark.no_draws
@pytest.mark.backends
def test_values_beyond_float32():
    assert_values(pw.asarray([1e300]), [1e300], np.float64)
    stored = {"f": np.array([1e300, 0.1]), "i": MILLISECONDS, "u": np.array([2**64 - 1], np.uint64)}
    stored |= {"small": np.array([0.1]), "c": np.array([1 + 2j], np.complex64)}
    loaded = pw.load_safetensors(pw.save_safetensors(pw.load_safetensors(pw.save_safetensors(stored))))
    for name, values in stored.items():
        assert_values(loaded[name], values, values.dtype)


@pytest.mark.backends
def test_softmax_under_the_lowest_float64():
    seen, scores = np.array([[True, True, False], [False] * 3]), pw.asarray([1.0, 2.0, 3.0])
    expected = [[1 / (1 + np.e), np.e / (1 + np.e), 0], [1 / 3] * 3]
    assert_close(pw.softmax(scores + np.where(seen, 0, LOWEST)), expected)
    assert_close(pw.softmax(scores + pw.where(pw.asarray(seen), 0, float(LOWEST))), expected)


@pytest.mark.backends
def test_a_named_type_is_that_type():
    for dtype, value in [(pw.float64, 0.1), (pw.int64, -(2**62) - 1), (pw.uint64, 2**64 - 1)]:
        assert_values(pw.asarray([value, 1], dtype), [value, 1], dtype)
        assert_values(pw.full(2, value, dtype), [value] * 2, dtype)
        assert pw.ones(2).astype(dtype).dtype == pw.zeros(2, dtype).dtype == dtype
        assert_values(pickle.loads(pickle.dumps(pw.asarray([value], dtype))), [value], dtype)


@pytest.mark.backends
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_a_64_bit_index_never_wraps_into_range(dtype):
    x = pw.arange(4.0)
    for bad in (2**32 + 1, -(2**32) if dtype == "int64" else 2**64 - 1, 2**31):
        index = pw.asarray([0, bad], dtype)
        with pytest.raises(IndexError, match="out of range"):
            x[index].numpy()
    with pytest.raises(IndexError, match="out of range"):
        x[pw.asarray([2.0**32]).astype(dtype)].numpy()
    assert_values(x[pw.asarray([2**40 + 3], dtype) - pw.asarray([2**40, 2**40 + 2], dtype)], [3, 1])


_RANDOM = np.random.default_rng(0)
_TABLE = np.stack([1.7e9 + np.sort(_RANDOM.uniform(0, 3e7, 3000)), _RANDOM.random(3000)], 1)
ORDINARY = {
    "a float": 0.1,
    "a huge round float": 6.02e23,
    "a round mask's value": -1e12,
    "a NumPy scalar": np.float64(2) ** 0.5,
    "a list": [1.5, 0.1],
    "noise": _RANDOM.standard_normal(5000),
    "huge noise": 1e30 * _RANDOM.standard_normal(5000),
    "one value": np.full(5000, 0.1),
    "one value, rounded": np.diff(np.linspace(0, 1, 11)),
    "kelvins": 293 + _RANDOM.standard_normal(50),
    "a mask": np.triu(np.full((70, 70), -1e9)),
    "a deeper mask": np.triu(np.full((70, 70), -1e12)),
    "an infinite mask": np.triu(np.full((70, 70), -np.inf)),
    "a bell's tails": np.exp(-(np.arange(-30.0, 30) ** 2)),
    "nothing finite": [np.nan, np.inf],
    "nothing": np.zeros((0, 3)),
    "what float32 holds": [2.0**30, 2.0**30 + 128, 2.0**-149],
}
FRAGILE = {
    "too large": [1.0, -1e39],
    "too large, once": np.where(np.arange(5000) == 77, 1e39, _RANDOM.random(5000)),
    "too small": [1e-300, 0.0],
    "a lowest scalar": LOWEST,
    "a timestamp": 1700000001.5,
    "timestamps": SECONDS.tolist(),
    "with gaps": np.where(np.arange(100) % 3, SECONDS, np.nan),
    "a year's, in a table": _TABLE,
    "a year's, in a row": _TABLE.T,
    "a street's latitudes": 48.8584 + 1e-4 * _RANDOM.random(5000),
    "near one": [1, 1 + 1e-9],
}


@pytest.mark.parametrize("name", [*ORDINARY, *FRAGILE])
def test_float64_data_keeps_its_bits_only_if_it_needs_them(name):
    values, dtype = (ORDINARY[name], np.float32) if name in ORDINARY else (FRAGILE[name], np.float64)
    assert_values(pw.asarray(values), values, dtype)
    assert_values(pw.asarray(values, float), values, dtype)
    assert_values(pw.asarray(values).astype(float), values, dtype)
    assert pw.asarray(values, pw.float32).dtype == np.float32
    assert (
        pw.asarray(np.multiply(values, 1j if np.isfinite(values).all() else 1)).itemsize >= dtype().itemsize
    )


def test_host_data_is_not_rounded_on_its_way_to_float64():
    x, tenth = pw.ones(2, pw.float64), np.array([0.1, 0.1])
    for result in (x * 0.1, x * tenth[0], tenth * x, x * [0.1], pw.where([False] * 2, x, tenth)):
        assert_values(result, tenth, np.float64)
    assert_values(pw.concat([tenth, pw.ones(0), x]), [0.1, 0.1, 1, 1], np.float64)
    assert_values(pw.add(tenth, SECONDS[:2]), tenth + SECONDS[:2], np.float64)
    assert_values(pw.astype(tenth, pw.float64), tenth, np.float64)
    assert_values(pw.mean(tenth, dtype=pw.float64), 0.1, np.float64)
    assert_values(pw.asarray([pw.ones(()), 1700000001.5]), [1, 1700000001.5], np.float64)
    assert_values(pw.sum(tenth, dtype=pw.float64), 0.2, np.float64)


SINGLE = [
    lambda x, n: x * n,
    lambda x, n: n / 7,
    lambda x, n: n.mean(),
    lambda x, n: pw.sqrt(n),
    lambda x, n: x / n.sum(),
    lambda x, n: (1 - n) * -1e9,
    lambda x, n: x + -1e30,
    lambda x, n: x * x.astype(int),
    lambda x, n: n * 2654435761 % 1000 / 1000,
]
DOUBLE = [
    lambda x, n: x * (n + 1_700_000_000_000),
    lambda x, n: (n + 1_700_000_000_000).max() / 1000,
    lambda x, n: (n + 1_700_000_000_000).astype(float),
    lambda x, n: n - 1.7e9,
    lambda x, n: x + 1e-300,
    lambda x, n: 1e300 * x,
    lambda x, n: x / 10**40,
    lambda x, n: x.astype(pw.float64).astype(int).mean(),
]


@pytest.mark.parametrize("function", [*SINGLE, *DOUBLE])
def test_what_integers_and_scalars_make_of_floats(function):
    x, n = pw.ones(3), pw.asarray([0, 1, 1])
    expected = np.float32 if function in SINGLE else np.float64
    assert function(x, n).dtype == pw.compile(function)(x, n).dtype == expected
    assert pw.vmap(function)(x, n).dtype == expected


def test_timestamps_in_pyodides_default_integer():
    seconds = SECONDS.astype(np.int32)
    assert_close(pw.asarray(seconds).std(), SECONDS.std())
    assert_values(pw.sort(seconds) / 60, SECONDS / 60, np.float64)
    for ordinary in (pw.argsort(seconds), pw.asarray(seconds) % 60, pw.asarray(np.int32([2**31 - 1, 5]))):
        assert ordinary.mean().dtype == np.float32


def test_large_integers_stay_so_once_computed():
    t = pw.asarray(MILLISECONDS).cumsum()
    t.numpy()
    mean = pw.compile(lambda n: (n + 1, n.mean()))
    for values, dtype in [(pw.arange(100), np.float32), (t, np.float64), (pw.arange(100), np.float32)]:
        following, result = mean(values)
        assert result.dtype == following.mean().dtype == pw.result_type(values, 1.0) == dtype


STATISTICS = {
    "mean": lambda xp, x: xp.mean(x),
    "var": lambda xp, x: xp.var(x),
    "average": lambda xp, x: xp.average(x, weights=xp.arange(100)),
    "nanmean": lambda xp, x: xp.nanmean(x),
    "quantile": lambda xp, x: xp.quantile(x, [0.123, 0.9]),
    "cumsum": lambda xp, x: xp.cumsum(x),
    "ptp": lambda xp, x: xp.ptp(x),
    "argmin": lambda xp, x: xp.argmin(x),
    "sort": lambda xp, x: xp.sort(x),
    "unique": lambda xp, x: xp.unique(x, return_inverse=True)[1],
    "isin": lambda xp, x: xp.isin(x + 1, x),
    "searchsorted": lambda xp, x: xp.searchsorted(xp.sort(x), x + 1),
    "histogram": lambda xp, x: xp.histogram(x, 4, (float(x.min()) + 3, float(x.max())))[0],
    "bincount": lambda xp, x: xp.bincount(xp.arange(100) % 3, x),
    "vecdot": lambda xp, x: xp.vecdot(x, xp.arange(100)),
    "einsum": lambda xp, x: xp.einsum("i,i", x, xp.arange(100)),
    "norm": lambda xp, x: xp.linalg.norm(x),
    "fft": lambda xp, x: xp.fft.ifft(xp.fft.fft(x)).real,
    "isclose": lambda xp, x: xp.isclose(x, x[3], 0, 2),
    "round": lambda xp, x: xp.round(x, -1),
    "pad": lambda xp, x: xp.pad(x, 1, constant_values=1700000001),
}


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("values", [SECONDS + 0.1, MILLISECONDS], ids=["float64", "int64"])
def test_no_step_has_32_bits(name, values):
    values = np.random.default_rng(0).permutation(values)
    result, expected = STATISTICS[name](pw, pw.asarray(values)), STATISTICS[name](np, values)
    assert result.dtype == expected.dtype
    np.testing.assert_allclose(result.numpy(), expected, 1e-13 if expected.dtype.kind == "f" else 0)


def test_positions_and_counts_are_int64():
    x = np.array([[3.0, 0.0], [1.0, 3.0]], np.float32)
    for name in ("argmax", "argsort", "nonzero", "flatnonzero", "argwhere", "unique_inverse"):
        agree(lambda xp, name=name: getattr(xp, name)(xp.asarray(x)))
    assert (
        pw.topk(x, 1).indices.dtype == pw.count_nonzero(x).dtype == (pw.asarray([True]) + 1).dtype == "int64"
    )

import math

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._arrays.elementwise import bits
from pywebgl._arrays.elementwise.table import apply_row

pytestmark = pytest.mark.backends
N = 40_000


def distance(sample, cdf):
    """Kolmogorov's statistic, which a sample of the distribution keeps under 1.95 in 999 cases of 1000."""
    expected = np.array([cdf(x) for x in np.sort(sample.numpy(), axis=None).tolist()])
    return np.abs(expected - (np.arange(expected.size) + 0.5) / expected.size).max() * math.sqrt(
        expected.size
    )


def assert_frequencies(sample, p):
    counts, p = np.bincount(sample, minlength=len(p)), np.array(p)
    assert np.all(np.abs(counts - sample.size * p) <= 4.5 * np.sqrt(sample.size * p * (1 - p)))


def test_the_hash_is_threefry():
    zero = pw.asarray(np.zeros(1, np.uint32))
    assert apply_row(bits.HASH, zero, zero, zero).numpy() == 0x6B200159  # Random123's known answer


def draws(seed):
    rng = pw.random.default_rng(seed)
    arrays = [
        rng.integers(-(2**31), 2**31, (3, 7)),
        rng.integers(0, 3_000_000_000, 99, np.uint32),
        rng.integers(-3, 3, 50, np.int8, endpoint=True),
        rng.random((5, 3, 2)),
        rng.permutation(70),
        rng.choice(5, 200, p=[0.1, 0.2, 0.3, 0.15, 0.25]),
        rng.standard_normal(999),
    ]
    return [x.numpy() for x in arrays]


@pytest.mark.browser
def test_every_backend_gives_the_same_numbers(host):
    (*ours, normal), (*reference, reference_normal) = draws(7), host(draws, 7)
    for got, want in zip(ours, reference, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
    np.testing.assert_allclose(normal, reference_normal, rtol=1e-5, atol=1e-6)


def test_floats_have_their_distributions():
    rng = pw.random.default_rng(0)
    assert distance(rng.random(N), lambda x: x) < 1.95
    assert distance(rng.uniform(-2, 6, N), lambda x: (x + 2) / 8) < 1.95
    assert distance(rng.normal(3, 2, N), lambda x: math.erfc((3 - x) / 2 / math.sqrt(2)) / 2) < 1.95
    halves = rng.random(N, np.float16).numpy()
    assert halves.dtype == np.float16 and halves.min() == 0 and halves.max() == 1 - 2**-11


def test_draws_seeds_and_neighbours_are_unrelated():
    first, second = pw.random.default_rng(0), pw.random.default_rng(1)
    rows = [rng.random(N).numpy() for rng in (first, first, second)]
    correlations = np.corrcoef([*rows, np.roll(rows[0], 1), np.roll(rows[1], 1)]) - np.eye(5)
    assert np.abs(correlations).max() < 4 / math.sqrt(N)


def test_integers_are_even_over_any_range():
    rng = pw.random.default_rng(1)
    assert_frequencies(rng.integers(-3, 4, N).numpy() + 3, [1 / 7] * 7)
    wide = rng.integers(3 * 2**30, size=N, dtype=np.uint32).numpy()  # 32 random bits would favour a third
    assert_frequencies((wide % 3).astype(np.int32), [1 / 3] * 3)
    assert_frequencies((wide >> 30).astype(np.int32), [1 / 3] * 3)
    columns = rng.integers([0, 10], [2, 13], (500, 2)).numpy()
    assert [set(column) for column in columns.T] == [{0, 1}, {10, 11, 12}]
    assert set(rng.integers(2, size=99, dtype=bool).tolist()) == {False, True}


def test_parameters_broadcast():
    pw.random.seed(0)
    assert pw.random.random().shape == pw.random.randint(5).shape == pw.random.randn().shape == ()
    assert pw.random.rand(2, 0).numpy().shape == (2, 0)
    sample = pw.random.normal(pw.asarray([[0.0], [100.0]]), [0, 1, 1]).numpy()
    assert sample.shape == (2, 3) and sample[:, 0].tolist() == [0, 100] and len(set(sample.flat)) == 6


def test_permutations():
    rng = pw.random.default_rng(2)
    order = rng.permutation(70).numpy()
    assert sorted(order) == list(range(70)) != order.tolist()
    table = np.arange(140, dtype=np.int32).reshape(2, 70)
    x = pw.asarray(table)
    rng.shuffle(x, axis=1)
    shuffled = x.numpy()
    assert shuffled[0].tolist() != list(range(70))
    np.testing.assert_array_equal(shuffled[:, np.argsort(shuffled[0])], table)


def test_choice():
    rng, p = pw.random.default_rng(3), [0, 0.1, 0.6, 0, 0.3, 0]
    assert_frequencies(rng.choice(6, N, p=p).numpy(), p)
    assert_frequencies(rng.choice(6, N, p=pw.asarray(p)).numpy(), p)
    assert set(rng.choice([5.0, 7.0], (9, 9)).numpy().flat) == {5, 7}
    assert sorted(rng.choice(6, 3, replace=False, p=p).tolist()) == [1, 2, 4]
    assert len(set(rng.choice(70, 60, replace=False).tolist())) == 60
    assert_frequencies(np.array([rng.choice(6, replace=False, p=p).item() for _ in range(100)]), p)
    with pytest.raises(IndexError, match=r"^choice: p must"):
        rng.choice(6, N, p=pw.asarray(p) * 2).numpy()


def test_a_compiled_function_draws_the_uncompiled_sequence():
    def noise(x):
        return x + pw.random.rand(5) - pw.random.rand(5)

    def sequence(function):
        pw.random.seed(11)
        x = pw.asarray(np.zeros(5, np.float32))
        return np.array([y.numpy() for _ in range(3) for y in (function(x), pw.random.rand(5))])

    compiled, want = pw.compile(noise), sequence(noise)
    assert len(np.unique(want)) == want.size
    np.testing.assert_array_equal(sequence(compiled), want)
    np.testing.assert_array_equal(sequence(compiled), want)  # seeding after compiling


async def test_a_generator_first_used_in_a_trace():
    rng, twin = pw.random.default_rng(5), pw.random.default_rng(5)
    roll = pw.compile(lambda: rng.integers(1000, size=9))
    await roll.warm_up()
    for _ in range(3):
        np.testing.assert_array_equal(roll().numpy(), twin.integers(1000, size=9).numpy())


def test_seeding_inside_a_compiled_function():
    def reseeded():
        pw.random.seed(3)
        return pw.random.rand(4) + pw.random.default_rng(4).random(4)

    compiled = pw.compile(reseeded)
    want = [reseeded().tolist(), pw.random.rand(4).tolist()]
    assert [compiled().tolist(), pw.random.rand(4).tolist()] == want
    assert [compiled().tolist(), pw.random.rand(4).tolist()] == want
    with pytest.raises(RuntimeError, match=r"^default_rng: a replay would repeat"):
        pw.compile(lambda: pw.random.default_rng().random())()


@pytest.mark.browser
def test_each_backend_keeps_its_own_position():
    rng = pw.random.default_rng(9)
    on_gpu = [rng.random(4).tolist() for _ in range(2)]
    pw.set_backend("numpy")
    try:
        first = rng.random(4)
    finally:
        pw.set_backend("webgl")
    assert first.device == "numpy" and first.tolist() == on_gpu[0]
    assert rng.random(4).tolist() not in on_gpu


@pytest.mark.browser
def test_drawing_again_compiles_and_uploads_nothing():
    rng = pw.random.default_rng(0)
    pw.compile(lambda: rng.random(8))()  # leaves the counter on the GPU
    for round in range(40):
        if round == 3:
            before = pw.stats()
        rng.random(8).numpy()
    after = pw.stats()
    assert (after["programs"], after["uploaded_bytes"]) == (before["programs"], before["uploaded_bytes"])


@pytest.mark.no_draws
def test_bad_input():
    random = pw.random
    for call, error, message in [
        (lambda: random.seed(-1), ValueError, "seed: a seed is"),
        (lambda: random.default_rng("x"), TypeError, "default_rng: a seed is"),
        (lambda: random.rand(-1), ValueError, "rand: .* negative"),
        (lambda: random.random(3, np.int32), TypeError, "random: int32"),
        (lambda: random.normal(0, -1), ValueError, "normal: the scale"),
        (lambda: random.uniform([0, 1], 2, size=1), ValueError, "uniform: parameters"),
        (lambda: random.randint(3, 3), ValueError, "randint: there is no integer"),
        (lambda: random.randint(2**64), ValueError, "randint: .* does not fit int"),
        (lambda: random.randint(0, 2.5), TypeError, "randint: .* not whole"),
        (lambda: random.choice(3, 4, replace=False), ValueError, "choice: cannot take 4"),
        (lambda: random.choice(0), ValueError, "choice: cannot take 1"),
        (lambda: random.choice(2, p=[0.5, 0.6]), ValueError, "choice: p must"),
        (lambda: random.choice(2, 2, replace=False, p=[0, 1]), ValueError, "choice: p must"),
        (lambda: random.choice(2, p=[1]), ValueError, "choice: p has the shape"),
        (lambda: random.shuffle([1, 2]), TypeError, "shuffle: only"),
    ]:
        with pytest.raises(error, match="^" + message):
            call()

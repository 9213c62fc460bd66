"""64-bit integers are held in 32 bits while they are proven to fit, and are right either way."""

import random

import numpy as np
import pytest
from against_numpy import assert_values

import pywebgl as pw
from pywebgl import nn
from pywebgl._lazy.narrowing import NARROW
from pywebgl.nn import functional as F

EDGES = [0, 1, 2, 3, 7, 31, 32, 63, 64, 255, 46340, 46341, 2**16, 2**30, 2**31 - 1, 2**31, 2**32 - 1, 2**32]
EDGES += [2**32 + 1, 2**62, 2**63 - 1]
STEPS = [
    *(f"a {sign} b" for sign in ("+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>")),
    *(f"xp.{name}(a, b)" for name in ("fmod", "maximum", "minimum", "fmax", "fmin")),
    *(f"xp.{name}(a)" for name in ("abs", "negative", "positive", "invert", "sign", "square", "sort")),
    *(f"a.{name}(0, a.dtype, keepdims=True) + b" for name in ("sum", "prod")),
    *(f"a.{name}(0, a.dtype)" for name in ("cumsum", "cumprod")),
    *(f"a.astype('{name}').astype(a.dtype)" for name in ("i8", "u8", "i4", "u4", "i1", "u2", "?")),
    "a ** 3",
    "a ** (b & 7)",
    "(a & 1) ** xp.maximum(b, 0)",
    "a.max(1, keepdims=True) - b.min(0)",
    "a @ b",
    "a.T[::-1]",
    "xp.where(a < b, a, b[0])",
    "xp.clip(a, b[0], b[1])",
    "xp.concat([a[:1], b[1:]])",
    "xp.take(a, xp.argsort(b, stable=True))",
    "xp.argsort(a, stable=True).astype(a.dtype) * b",
    "xp.argmax(a, 0).astype(a.dtype) * b",
    "xp.searchsorted(xp.sort(a[0]), b).astype(a.dtype) * b",
    "written(a, (0, slice(1, None)), b[0, 0])",
    "written(a, xp.argmin(b[0]), b[1])",
    *(f"met(np.{name}, a, b)" for name in ("add", "multiply", "maximum", "minimum")),
]


def written(a, key, value):
    a = a.copy()
    a[key] = value
    return a


def met(ufunc, a, b):
    a = a.copy()
    ufunc.at(a, [0, 0, 0], b)
    return a


def operand(dice, dtype):
    """Values that reach the ends of their range, which lie at or near the limits of types."""
    signs = (1, 1, -1) if dtype == "int64" else (1,)
    edges = EDGES[: dice.choice([4, 10, 13, 15, len(EDGES)])]
    ends = sorted(dice.choice(edges) * dice.choice(signs) for _ in "ab")
    return np.array([dice.choice([*ends, dice.randint(*ends)]) for _ in range(9)], dtype).reshape(3, 3)


def program(dice):
    steps = [(dice.choice(STEPS), dice.randrange(-2, 0), dice.randrange(at + 2)) for at in range(3)]
    functions = [eval(f"lambda xp, a, b: {text}") for text, _, _ in steps]

    def run(xp, *values):
        values = list(values)
        for function, (_, a, b) in zip(functions, steps, strict=True):
            values.append(function(xp, values[a], values[b]))
        return values[2:]

    return run, steps


def check(results, expected, note):
    for result, right in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result.numpy(), right, str(note), strict=True)
        node = result._node
        assert node.bounds[0] <= int(right.min()) and int(right.max()) <= node.bounds[1], note
        lowest, highest = np.iinfo(NARROW[node.dtype]).min, np.iinfo(NARROW[node.dtype]).max
        assert (node.data.dtype.itemsize == 4) == (lowest <= node.bounds[0] and node.bounds[1] <= highest)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_proven_ranges_hold_and_narrowed_results_are_numpys():
    narrow = []
    for seed in range(400):
        dice = random.Random(seed)
        (run, steps), dtype = program(dice), dice.choice(["int64", "int64", "uint64"])
        compiled = pw.compile(lambda a, b, run=run: run(pw, a, b))
        for call in range(4):
            hosts = [operand(dice, dtype) for _ in "ab"]
            arrays = list(map(pw.asarray, hosts))
            results = compiled(*arrays) if call and seed % 4 == 0 else run(pw, *arrays)
            check(results, run(np, *hosts), (seed, steps, hosts))
            narrow += [x._node.data.dtype.itemsize == 4 for x in results]
    assert 0.4 < np.mean(narrow) < 0.9


@pytest.mark.backends
def test_a_compiled_counter_passes_32_bits_without_another_trace(capsys):
    count, history = pw.asarray([0, 5]), pw.zeros((5, 2), int)

    @pw.compile
    def step(at, by):
        print("traced")
        count[...] += by * 2**20
        history[at] = count
        return count % 1000

    expected = np.cumsum([1, 1000, 1000, 1000, -3000], dtype=np.int64)[:, None] * 2**20 + [0, 5]
    for at, by in enumerate([1, 1000, 1000, 1000, -3000]):
        assert_values(step(pw.asarray(at), pw.asarray([by])), expected[at] % 1000, np.int64)
    assert_values(history, expected, np.int64)
    assert capsys.readouterr().out == "traced\n"


def test_what_a_compiled_function_reads_may_change_its_width():
    table = pw.asarray([1, 2])
    doubled = pw.compile(lambda x: table * 2 + x + np.array([0, 1]))
    for value in (3, 2**30, 2**40, 4):
        table[...] = pw.asarray([value, -value])
        assert_values(doubled(pw.asarray(1)), [2 * value + 1, 2 - 2 * value], np.int64)


def test_loops_stay_in_32_bits():
    grid, ages = pw.asarray(np.random.default_rng(0).integers(0, 2, (8, 8))), pw.zeros((8, 8), int)
    for _ in range(40):
        around = sum(pw.roll(grid, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1))
        grid = ((around == 3) | (around * grid == 4)).astype(int)
        ages += grid
    places = ages.argmax(0), pw.argsort(ages) * 8, pw.bincount(ages.ravel()), pw.nonzero(grid)[0] + 1
    for x in (ages, ages.sum(), *places, pw.random.randint(0, 10, 5) * 3, pw.arange(9) ** 2):
        x.numpy()
        assert (x.dtype, x._node.data.dtype) == (np.int64, np.int32)


@pytest.mark.browser
@pytest.mark.one_driver
def test_ids_and_labels_draw_the_shaders_of_int32():
    table, scores = nn.Embedding(7, 4), pw.asarray(np.eye(3, 7, dtype=np.float32))

    def step(ids):
        loss = F.cross_entropy(scores, ids) + table(ids).sum()
        return loss, (scores.argmax(1).astype(ids.dtype) == ids).mean(), scores[:, ids], ids * 2 + 1

    compiled = pw.compile(step)
    assert compiled.glsl(pw.asarray([1, 6, 0])) == compiled.glsl(pw.asarray([1, 6, 0], pw.int32))
    assert_values(compiled(pw.asarray([1, 6, 0]))[-1], [3, 13, 1], np.int64)

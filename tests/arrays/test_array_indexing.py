"""Reading and writing by index."""

import numpy as np
import pytest
from against_numpy import DTYPES, Operand, agree, assert_values, same, sweep

import pywebgl as pw


def pick_slice(pick, size):
    ends = [pick(None, pick.integer(-size - 2, size + 2)) for _ in range(2)]
    return slice(*ends, pick(2, None, -1, 1, -2, 3))


def pick_key(pick, shape, kind):
    """A key for an array of this shape. Its arrays are on the host or on the device."""
    items, axis, common = [], 0, pick((3,), (2, 3), (), (1,), (0,))
    gap = pick(None, pick.integer(0, len(shape)))
    while axis < len(shape):
        if axis == gap:
            items.append(...)
            axis, gap = pick.integer(axis, len(shape)), None
            continue
        size = shape[axis]
        choice = pick(*{"slices": "ssin", "integers": "aasiasn", "masks": "msmisn", "mixed": "amsint"}[kind])
        if choice == "s" or (size == 0 and choice in "ia"):
            items.append(pick_slice(pick, size))
        elif choice == "i":
            items.append(pick.integer(-size, size - 1))
        elif choice in "nt":
            items += [None if choice == "n" else pick(True, False)] * (len(items) < 3)
            axis -= len(items) < 3
        elif choice == "a":
            items.append(pick.indices(pick(common, pick.broadcastable(common)), size))
        else:
            items.append(pick.array(shape[axis : axis + pick(1, 2)], "bool"))
            axis += items[-1].ndim - 1
        if items and isinstance(items[-1], Operand) and pick(False, False, True):
            items[-1] = pick(items[-1].values, items[-1].values.tolist())
        axis += 1
    return tuple(items)


KINDS = ("slices", "integers", "masks", "mixed")


@sweep(*KINDS)
def test_get(pick, kind):
    x = pick.array()
    agree(lambda xp, x, key: x[key], x, pick_key(pick, x.shape, kind))


@sweep(*KINDS)
def test_set(pick, kind):
    x = pick.array()
    key = pick_key(pick, x.shape, kind)
    try:
        shape = x.values[tuple(getattr(item, "values", item) for item in key)].shape
    except IndexError:
        shape = ()

    def assigned(xp, x, key, value):
        x[key] = value
        return x

    value = pick(pick.array(pick.broadcastable(shape), x.dtype), 3, pick.array(shape, "uint8").values)
    agree(assigned, x, key, value)


@sweep("take")
def test_take(pick, name):
    x = pick.array(pick.shape(1, empty=False))
    axis = pick(pick.axis(x.ndim), None)
    indices = pick.indices(pick.shape(0, 2), x.size if axis is None else x.shape[axis])
    same(name, x, pick(indices, indices.values), axis)


@sweep("take_along_axis", "put_along_axis")
def test_along_axis(pick, name):
    x = pick.array(pick.shape(1, empty=False))
    axis = pick.axis(x.ndim)
    shape = [pick(size, size, 1) for size in x.shape]
    shape[axis] = pick(3, 1, 7, 0)
    indices = pick.indices(shape, x.shape[axis])

    def put(xp, x, indices, values):
        xp.put_along_axis(x, indices, values, axis)
        return x

    if name == "take_along_axis":
        same(name, x, indices, axis)
    else:
        agree(put, x, indices, pick(pick.array(tuple(shape), x.dtype), 1))


@sweep("scatter_add")
def test_scatter_add(pick, name):
    x = pick.array(pick.shape(1, 3, empty=False), values="moderate")
    axis = pick.integer(0, x.ndim - 1)
    indices = pick.indices(pick((11,), (), (2, 3), (0,), (40,)), x.shape[axis])
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])

    def oracle(x, indices, updates):
        np.add.at(x, (*[slice(None)] * axis, indices), np.broadcast_to(updates, shape).copy())
        return x

    updates = pick.array(pick(shape, pick.broadcastable(shape)), x.dtype, "moderate")
    agree(lambda xp, *arrays: xp.scatter_add(*arrays, axis), x, indices, updates, oracle=oracle, rounded=True)


@sweep("add.at", "multiply.at", "maximum.at", "minimum.at")
def test_ufunc_at(pick, name):
    x = pick.array(pick.shape(2, 3, empty=False), pick(*DTYPES), "near one")
    key = (pick.indices((9,), x.shape[0]), pick.indices((9,), x.shape[1]))

    def updated(xp, x, key, values):
        getattr(np, name[:-3]).at(x, key, values)
        return x

    agree(updated, x, key, pick.array((9, *x.shape[2:]), x.dtype, "near one"), rounded=True)


def assign(x, key, value=0):
    x[key] = value
    return x


USES = {
    "index": lambda x, at: x[at],
    "take": lambda x, at: pw.take(x, at),
    "take_along_axis": lambda x, at: pw.take_along_axis(x, at, 0),
    "scatter_add": lambda x, at: pw.scatter_add(x, at, 1),
    "index (assignment)": assign,
}


@pytest.mark.backends
@pytest.mark.parametrize("use", USES)
def test_an_index_out_of_range_raises(use):
    op = use.split()[0]
    for bad in (np.int32([0, 4]), np.int32([-5, 1]), np.uint32([1, 2**32 - 1]), np.int32([0, -(2**31)])):
        with pytest.raises(IndexError, match=f"^{op}: {max(bad.tolist(), key=abs)} is out of range"):
            USES[use](pw.arange(4.0), bad)
        pending = USES[use](pw.arange(4.0), pw.asarray(bad)) + 1
        with pytest.raises(IndexError, match=f"^{op}: .* out of range"):
            pending.numpy()


@pytest.mark.backends
def test_a_compiled_index_is_checked_on_every_call():
    lookup, x = pw.compile(lambda x, at: x[at] * 2), pw.arange(4.0)
    assert_values(lookup(x, pw.asarray([3, -4])), [6, 0])
    with pytest.raises(IndexError, match="index"):
        lookup(x, pw.asarray([3, 4])).numpy()
    assert_values(lookup(x, pw.asarray([1, 2])), [2, 4])


@pytest.mark.backends
def test_assigning_through_a_mask_reads_nothing():
    def clamp(x):
        x[x < 0] = 0
        x[x.sum(1) > 9] = pw.asarray([7.0, 8.0])

    for function in (clamp, pw.compile(clamp)):
        x, before = pw.asarray([[1.0, -2.0], [-3.0, 40.0]]), pw.stats()["read_bytes"]
        function(x)
        assert pw.stats()["read_bytes"] == before
        assert_values(x, [[1, 0], [7, 8]])


@pytest.mark.browser
@pytest.mark.parametrize("select", [lambda x: x[x > 5], pw.unique_values, lambda x: pw.repeat(x, x % 2)])
def test_only_a_size_is_read_back(select):
    x, before = pw.asarray(np.arange(5000) % 2500), pw.stats()["read_bytes"]
    assert select(x).size >= 2500
    assert pw.stats()["read_bytes"] - before <= 256


@pytest.mark.parametrize("select", [lambda x: x[x > 1], pw.nonzero, pw.unique, pw.bincount])
def test_compile_explains_a_size_that_depends_on_data(select):
    with pytest.raises(RuntimeError, match="size depends on the data"):
        pw.compile(select)(pw.arange(4))


@pytest.mark.parametrize(
    "key", [1.5, "a", [0.5], (0, 0, 0), (..., ...), 2, (0, -4), [True], ([0, 1], [0, 1, 2]), [2**40], 2**70]
)
def test_bad_keys(key):
    for use in (lambda x: x[key], lambda x: assign(x, key)):
        with pytest.raises(IndexError, match=r"^index: "):
            use(pw.zeros((2, 3)))


@pytest.mark.backends
@pytest.mark.parametrize(
    "move", [lambda xp, x: x[:, [2, 0, 2]], lambda xp, x: xp.pad(x, ((3, 1), (0, 4)), "reflect")]
)
def test_gradients_that_scatter_whole_rows(move):
    sources = move(np, np.arange(6).reshape(2, 3))
    weights = np.arange(sources.size, dtype=np.float32).reshape(sources.shape)
    gradient = pw.grad(lambda x: (move(pw, x) * weights).sum())(pw.ones((2, 3)))
    assert_values(gradient, np.bincount(sources.ravel(), weights.ravel(), 6).reshape(2, 3))


@pytest.mark.no_draws
@pytest.mark.backends
def test_indices_that_select_nothing_are_not_checked():
    x, nothing = Operand(np.ones((2, 3), np.float32)), Operand(np.zeros(0, bool))
    for key in [(nothing,), (nothing, [7]), (False, [7])]:
        agree(lambda xp, x, key: (x[key], assign(x, key)), x, key)


def test_an_integer_is_checked_though_nothing_is_selected():
    with pytest.raises(IndexError):
        pw.zeros((5, 9, 4))[False, 0, ..., 4] = 1

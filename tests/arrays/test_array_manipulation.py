"""Moving elements about. Every result must match NumPy's to the bit."""

import numpy as np
import pytest
from against_numpy import DTYPES, Operand, agree, assert_values, same, sweep

import pywebgl as pw


@sweep("reshape")
def test_reshape(pick, name):
    x = pick.array()
    shuffled = tuple(x.shape[axis] for axis in pick.permutation(x.ndim))
    same(name, x, pick(x.shape[::-1], -1, shuffled, (-1, *shuffled[1:]), (1, *shuffled, 1), (7, -1)))


@sweep("ravel", "atleast_1d", "atleast_2d", "fliplr", "flipud", "matrix_transpose", "transpose")
def test_without_arguments(pick, name):
    same(name, pick.array())


@sweep("permute_dims", "transpose")
def test_permutation(pick, name):
    x = pick.array(pick.shape(2))
    same(name, x, pick(pick.permutation(x.ndim)[::-1], pick.permutation(x.ndim)))


@sweep("swapaxes", "moveaxis")
def test_two_axes(pick, name):
    x = pick.array(pick.shape(1))
    same(name, x, ~pick.axis(x.ndim), pick.axis(x.ndim))
    if name == "moveaxis":
        same(name, x, pick.permutation(x.ndim)[:2], pick.permutation(x.ndim)[-2:])


@sweep("flip", "squeeze")
def test_some_axes(pick, name):
    x = pick.array(pick.shape() if name == "flip" else (1, *pick.broadcastable(pick.shape())))
    same(name, x, pick.axes(x.ndim))


@pytest.mark.no_draws
@sweep("expand_dims")
def test_expand_dims(pick, name):
    x = pick.array()
    same(name, x, pick(pick.axis(x.ndim + 1), pick.permutation(x.ndim + 2)[:2], x.ndim + 1))


@sweep("broadcast_to", "broadcast_arrays", "broadcast_shapes")
def test_broadcasting(pick, name):
    shape = pick.shape()
    x, other = pick.array(pick.broadcastable(shape)), pick((2, *shape), shape, pick.shape())
    if name == "broadcast_shapes":
        agree(lambda xp, x: xp.broadcast_to(x, xp.broadcast_shapes(x.shape, other, ())), x)
    else:
        same(name, x, other if name == "broadcast_to" else pick.array(other))


@sweep("concat", "concatenate", "append")
def test_concat(pick, name):
    shape, dtype = pick.shape(1), pick(*DTYPES)
    axis = pick.axis(len(shape))
    sizes = [pick(3, 1, 0, 4, 6) for _ in range(2 if name == "append" else pick(3, 1, 2, 6))]
    parts = [pick.array((*shape[:axis], size, *shape[axis:][1:]), pick(dtype, "bool")) for size in sizes]
    same(name, *(parts if name == "append" else [parts]), axis=pick(axis, axis, None))


@sweep("stack", "vstack", "hstack", "dstack", "column_stack")
def test_stack(pick, name):
    shape, dtype = pick.shape(0, 3), pick(*DTYPES)
    parts = [pick.array(shape, dtype) for _ in range(pick(3, 1, 2, 5))]
    same(name, parts, *([pick.axis(len(shape) + 1)] if name == "stack" else []))


@sweep("split", "array_split", "unstack")
def test_split(pick, name):
    x = pick.array(pick.shape(1))
    axis = pick.axis(x.ndim)
    if name == "unstack":
        agree(lambda xp, x: xp.unstack(x, axis=axis), x, oracle=lambda x: tuple(np.moveaxis(x, axis, 0)))
    else:
        same(name, x, pick([1, 3], 2, 3, 1, [4, 2, -1], []), axis)


@sweep("tile")
def test_tile(pick, name):
    same(name, pick.array(pick.shape(0, 3)), pick((2, 3), 2, (), (1, 0), (2, 1, 1, 2)))


@sweep("repeat")
def test_repeat(pick, name):
    x = pick.array(pick.shape(1, 3))
    axis = pick(pick.axis(x.ndim), None)
    counts = pick.rng().integers(0, 4, x.size if axis is None else x.shape[axis], np.int32)
    same(name, x, pick(Operand(counts), 3, counts, 0, [2], Operand(np.array(2, np.uint8))), axis)


@sweep("roll")
def test_roll(pick, name):
    x = pick.array(pick.shape(1))
    shift, axes = pick(2, -1, 0, 23), (pick.axis(x.ndim), pick.axis(x.ndim))
    same(name, x, *pick((shift, axes[0]), (shift,), ((shift, 1), axes), (shift, axes), ((shift, 3), axes[0])))


@sweep("rot90")
def test_rot90(pick, name):
    x = pick.array(pick.shape(2))
    same(name, x, pick(1, 2, 3, 0, -1, 6), pick.permutation(x.ndim)[:2])


@sweep("tril", "triu", "diag", "diagonal")
def test_diagonals(pick, name):
    x = pick.array(pick.shape(1, 2 if name == "diag" else 4))
    same(name, x, pick(1, 0, -2, 6, -20), *(pick.permutation(x.ndim)[:2] if name == "diagonal" else ()))


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
@pytest.mark.backends
def test_pad_far_past_the_axis(mode):
    for size in (1, 2, 3, 5):
        same("pad", Operand(np.arange(1, size + 1, dtype=np.int32)), (13, 14), mode)


@sweep("pad")
def test_pad_with_constants(pick, name):
    x = pick.array(pick.shape(1, 3))
    rng = pick.rng()
    widths = pick(rng.integers(0, 4, (x.ndim, 2)).tolist(), 1, (2, 0), 0)
    same(name, x, widths, constant_values=pick(7, 0, (1, 2), rng.integers(0, 9, (x.ndim, 2)), 1.5))


@sweep("edge", "wrap", "reflect", "symmetric")
def test_pad_from_the_array(pick, mode):
    x = pick.array(pick.shape(1))
    same("pad", x, pick((2, 1), pick.rng().integers(0, 6, (x.ndim, 2)).tolist(), 1), mode)


@pytest.mark.backends
def test_pad_examples():
    assert_values(pw.pad(pw.asarray([1, 2, 3]), (2, 2), "reflect"), [3, 2, 1, 2, 3, 2, 1], np.int64)
    assert_values(pw.pad(pw.ones((1, 1)), {-1: (0, 2)}, constant_values=pw.asarray(5)), [[1, 5, 5]])
    assert_values(pw.pad(pw.asarray(4.0), 3, "edge"), 4)


@pytest.mark.backends
def test_eight_axes():
    x = Operand(np.arange(2 * 3 * 2 * 2 * 3 * 2, dtype=np.int32).reshape(2, 1, 3, 2, 1, 2, 3, 2))
    same("pad", x, (1, 0), "wrap")
    agree(lambda xp, x: xp.tile(x.T, 2).sum((1, 4, 5)), x)
    agree(lambda xp, x: xp.concat([x, xp.repeat(x, 2, 3)], axis=3)[..., [1, 0], :], x)

"""Views share their elements as NumPy's do, and a write never changes a result already asked for."""

import operator

import numpy as np
import pytest
from against_numpy import Operand, agree, assert_values, sweep

import pywebgl as pw

# Some give views and some copies. NumPy decides which.
STEPS = [
    lambda xp, x: x[1:],
    lambda xp, x: x.T,
    lambda xp, x: x[..., ::-2],
    lambda xp, x: x[None],
    lambda xp, x: x[-1, ...],
    lambda xp, x: xp.flip(x),
    lambda xp, x: xp.moveaxis(x, 0, -1),
    lambda xp, x: x.squeeze(),
    lambda xp, x: xp.array_split(x, 2, -1)[0],
    lambda xp, x: x.reshape(1, *x.shape),
    lambda xp, x: xp.asarray(x),
    lambda xp, x: x.astype(x.dtype),
    lambda xp, x: x.copy(),
    lambda xp, x: x.flatten(),
    lambda xp, x: x[[0]],
    lambda xp, x: xp.concatenate([x]),
    lambda xp, x: xp.roll(x, 0),
    lambda xp, x: xp.tile(x, 1),
    lambda xp, x: xp.pad(x, 0),
]


@sweep("through a view", "to the base")
def test_writes_reach_what_they_reach_in_numpy(pick, direction):
    values = pick.array(pick.shape(2, 3, empty=False), pick("int32", "float32", "uint8"), "small").values
    steps = [pick(*STEPS[at:]) for at in range(pick(2, 1, 3))]

    def program(xp, base):
        view = base
        for step in steps:
            view = step(xp, view) if view.ndim and view.size else view
        earlier = view + 0
        target = view if direction == "through a view" else base
        target += (
            xp.arange(target.size, dtype=target.dtype.name if target.size < 256 else None)
            .reshape(target.shape)
            .astype(target.dtype)
        )
        return base, view, xp.asarray(earlier)

    agree(program, Operand(values))


OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]


@sweep(*OPERATORS, "lt", "le", "gt", "ge", "eq", "ne")
def test_operators(pick, name):
    floats = name == "truediv" or (name in OPERATORS[:7] and pick(False, True))
    dtype = "float32" if floats else pick("int32", "uint8")
    a, b = (Operand(pick.rng().integers(1, 6, shape).astype(dtype)) for shape in [(2, 5), (5,)])
    plain = getattr(operator, f"__{name}__")
    forms = [
        lambda xp, a, b: (plain(a, b), plain(np.asarray(b), a), plain(a, np.asarray(b))),
        lambda xp, a, b: (plain(3, a), plain(a, 2), plain(b.dtype.type(2), a)),
        lambda xp, a, b: (getattr(operator, f"__i{name}__")(a[1], b), a),
    ]
    agree(pick(*forms[: 3 if name in OPERATORS else 2]), a, b, rounded=True)


@pytest.mark.backends
def test_other_operators():
    def program(xp, x):
        square = x[:, :2] * 1
        square @= x[:, 1:]
        return -x, +x, ~x, abs(x), *divmod(x, 4), *divmod(7, x[0]), square, np.eye(2, dtype=np.int32) @ x

    agree(program, Operand(np.array([[1, -2, 3], [-4, 5, -6]], np.int32)))


@pytest.mark.backends
def test_overlapping_writes():
    def program(xp, x):
        x[1:] += x[:-1]
        x[::-1] = x
        x[0], x[1] = x[1], x[0]
        x[[2, 3]] = x[[3, 2]]
        x[[4, 4]] += 1
        x[x > 8] *= -1
        element = x[5]
        element += 100
        x[:3].sort()
        x[-1:].fill(2.9)
        return x

    agree(program, Operand(np.arange(7, dtype=np.int32)))


@pytest.mark.backends
def test_reshape_is_a_view_when_the_elements_are_in_order():
    def program(xp, x):
        x.reshape(-1)[1] = 10
        x[1:].ravel()[2] = 20
        x.T.reshape(-1)[0] = 30
        x[:, :2].ravel()[0] = 40
        x[:, :4].reshape(3, 2, 2)[2, 1, 1] = 50
        return x

    agree(program, Operand(np.zeros((3, 5), np.float32)))


@pytest.mark.backends
def test_many_writes_to_one_array():
    x = pw.zeros(150, int)
    for at in range(150):
        x[at] = at * at
    assert_values(x, np.arange(150) ** 2)


@pytest.mark.backends
def test_a_failed_write_changes_nothing():
    x = pw.arange(3)
    for error, write in [
        (TypeError, lambda: operator.iadd(x, 0.5)),
        (TypeError, lambda: operator.itruediv(x, 2)),
        (ValueError, lambda: operator.iadd(x, pw.ones((2, 3), int))),
        (ValueError, lambda: operator.setitem(x, slice(2), [1, 2, 3])),
        (ValueError, lambda: operator.setitem(x, x > 0, [1, 2, 3])),
        (ValueError, lambda: operator.setitem(pw.broadcast_to(x, (2, 3)), 0, 9)),
        (OverflowError, lambda: operator.setitem(x, 0, 2**63)),
        (IndexError, lambda: operator.setitem(x, [0, 3], 9)),
    ]:
        with pytest.raises(error):
            write()
    assert_values(x, [0, 1, 2])


@pytest.mark.backends
def test_a_broadcast_sees_writes_to_its_base():
    x = pw.arange(2)
    stretched = pw.broadcast_to(x, (2, 2))
    x[0] = 7
    assert_values(stretched, [[7, 1], [7, 1]])

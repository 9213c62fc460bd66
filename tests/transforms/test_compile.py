"""What `pw.compile` promises about signatures, mutation and replays."""

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn

pytestmark = pytest.mark.backends


def values(x):
    return x.numpy().tolist()


def test_traces_once_for_each_signature():
    traces = []

    @pw.compile
    def scale(x, factor):
        traces.append(factor)
        return {"y": [x * factor], "factor": factor}

    for size, factor in [(2, 2), (2, 2), (3, 2), (2, 2.0), (2, 0.0), (2, -0.0), (2, 2)]:
        result = scale(np.ones(size, np.float32), factor)
        assert result["y"][0].numpy().tobytes() == np.full(size, factor, np.float32).tobytes()
        assert result["factor"] == factor
    assert len(traces) == 5


def test_what_was_derived_from_a_captured_array_follows_it():
    weights = pw.asarray([1.0, 4.0])
    view = weights[::-1]
    apply = pw.compile(lambda x: x * pw.sqrt(weights) + view)
    x = pw.asarray([1.0, 1.0])
    first = apply(x)
    weights[1] = 9
    assert values(apply(x)) == [10, 4]
    assert values(first) == [5, 3]


def test_writes_reach_captured_arrays_and_arguments():
    total, x = pw.zeros((2, 3)), pw.asarray([1.0, 2.0, 3.0])

    @pw.compile(tune=False)
    def accumulate(step):
        total[1] += step
        step *= 2
        return total.sum()

    sums = [accumulate(x) for _ in range(3)]
    assert [values(s) for s in sums] == [6, 18, 42]
    assert values(total) == [[0, 0, 0], [7, 14, 21]]
    assert values(x) == [8, 16, 24]


def test_an_argument_that_is_also_captured_is_not_confused_with_it():
    a, b = pw.asarray([1.0, 2.0]), pw.asarray([10.0, 20.0])
    add = pw.compile(lambda x: x + a)
    assert [values(add(x)) for x in (a, b)] == [[2, 4], [11, 22]]


def test_results_may_be_inputs_constants_repeated_or_empty():
    kept = pw.asarray([5, 6])
    function = pw.compile(lambda x: (x, x, kept, kept + 1, pw.ones(2), x[:0], x.reshape(2, 1)))
    for _ in range(2):
        results = function(pw.asarray([1, 2]))
        assert list(map(values, results)) == [[1, 2], [1, 2], [5, 6], [6, 7], [1, 1], [], [[1], [2]]]
        results[2][0] = 0
    assert values(kept) == [5, 6]


def test_the_training_flag_is_part_of_the_signature():
    layer = nn.Dropout(1.0)
    apply, x = pw.compile(layer), pw.asarray([1.0, 2.0])
    for training in (True, False, True):
        layer.train(training)
        assert values(apply(x)) == ([0, 0] if training else [1, 2])


async def test_warm_up_changes_no_state_and_leaves_nothing_to_compile():
    count, x = pw.asarray([0, 0]), pw.asarray([1, 2])

    class Counter:
        @pw.compile
        def add(self, step):
            count[...] = count + step * 3

    counter = Counter()
    await counter.add.warm_up(x)
    assert values(count) == [0, 0]
    programs = pw.stats()["programs"]
    counter.add(x)
    assert values(count) == [3, 6]
    assert pw.stats()["programs"] == programs


def test_a_call_with_a_bad_index_writes_nothing_and_raises_once():
    table, total, calls = pw.asarray([1.0, 2.0]), pw.zeros(1), pw.zeros(1)

    @pw.compile
    def add(index):
        total[...] = total + pw.take(table, index)
        calls[...] = calls + 1

    for index in [1, 2, *[0] * 40]:
        add(pw.asarray([index]))
    with pytest.raises(IndexError, match="take"):
        total.numpy()
    assert (values(total), values(calls)) == ([42], [41])


@pytest.mark.no_draws
def test_misuse_is_explained():
    x, stash = pw.asarray([1.0, 2.0]), []
    with pytest.raises(RuntimeError, match="return it and read it outside"):
        pw.compile(lambda y: y if y.sum() > 0 else -y)(x)
    with pytest.raises(RuntimeError, match="stored a new array outside itself"):
        pw.compile(lambda y: stash.append(y + 1))(x)
    with pytest.raises(RuntimeError, match="has no value"):
        stash[0].numpy()
    with pytest.raises(ValueError, match="under another name"):
        pw.compile(lambda a, b: a.__iadd__(1) + b)(x, x[::-1])
    with pytest.raises(TypeError, match="neither an array nor hashable"):
        pw.compile(lambda y, options: y)(x, {1})


def test_a_long_lazy_chain_is_evaluated_on_the_way():
    x = pw.asarray([0, 1])
    for _ in range(5000):
        x = x + 1
    assert values(x) == [5000, 5001]

"""A growing past needs no new plan, and its padding never shows."""

import numpy as np
import pytest
from model_text import assert_same, build, int64, normal, reference

import pywebgl as pw
from pywebgl._lazy import state
from pywebgl.onnx import InferenceSession

SIGNATURE = """g (float[2,T,16] x, int64[2,total] mask, float[2,2,P,8] past_k, float[2,2,P,8] past_v)
    => (float[] y, float[] k, float[] v)"""
LENGTHS = """
    before = Shape<start = 2, end = 3>(past_k)
    after = Shape<start = 1>(mask)
    first = Squeeze(before)
    end = Squeeze(after)"""
BY_HAND = """
    moved = Slice(table, before, after)
    placed = Add(x, moved)
    split = Reshape(placed, by_heads)
    q = Transpose<perm = [0, 2, 1, 3]>(split)
    k = Concat<axis = 2>(past_k, q)
    v = Concat<axis = -2>(past_v, q)
    kt = Transpose<perm = [0, 1, 3, 2]>(k)
    scores = MatMul(q, kt)
    keys = Range(zero, end, one)
    queries = Range(first, end, one)
    rows = Unsqueeze(queries, ones)
    earlier = LessOrEqual(keys, rows)
    flags = Gather<axis = 1>(mask, keys)
    real = Cast<to = 9>(flags)
    wide = Unsqueeze(real, middle)
    seen = And(earlier, wide)
    masked = Where(seen, scores, low)
    weights = Softmax(masked)
    y = MatMul(weights, v)"""
DECODERS = {
    "by hand": BY_HAND,
    "Attention": """
        real = Cast<to = 9>(mask)
        wide = Unsqueeze(real, middle)
        count = Shape<start = 1, end = 2>(x)
        sizes = Concat<axis = 0>(ones, ones, count, after)
        whole = Expand(wide, sizes)
        y, k, v = Attention<q_num_heads = 2, kv_num_heads = 2, is_causal = 1>(
            x, x, x, whole, past_k, past_v)""",
    "MultiHeadAttention": """
        flags = Cast<to = 6>(mask)
        y, k, v = com.microsoft.MultiHeadAttention<num_heads = 2, unidirectional = 1>(
            x, x, x, "", flags, "", past_k, past_v)""",
    "GroupQueryAttention": """
        ends = Mul(mask, zero)
        each = Add(ends, one)
        counts = ReduceSum<keepdims = 0>(each, ones)
        less = Sub(counts, one)
        last = Cast<to = 6>(less)
        total = Cast<to = 6>(end)
        y, k, v = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(
            x, x, x, past_k, past_v, last, total)""",
    "not followed": BY_HAND.replace("y = MatMul(weights, v)", "y = ReduceMean(v, middle)"),
}


def decoder(name, positions=200):
    constants = {"zero": 0, "one": 1, "ones": [1], "middle": [1, 2], "by_heads": [2, -1, 2, 8]}
    weights = {key: int64(value) for key, value in constants.items()}
    text = f"{SIGNATURE} {{ {LENGTHS} {DECODERS[name]} }}"
    return build(text, 23, table=normal(positions, 16), low=np.array(-1e9, np.float32), **weights)


def feeds(counts):
    total = 0
    for seed, count in enumerate(counts):
        total += count
        mask = np.ones((2, total), np.int64)
        mask[1, 1:2] = 0
        yield {"x": normal(2, count, 16, seed=seed), "mask": mask}


def expected_steps(model, counts):
    steps, k = [], np.zeros((2, 2, 0, 8), np.float32)
    for feed in feeds(counts):
        past = steps[-1][1:] if steps else (k, k)
        steps.append(reference(model, feed | dict(zip(("past_k", "past_v"), past, strict=True))))
    return steps


@pytest.fixture
def plans(monkeypatch):
    """One entry for each graph that the backend compiles."""
    made, kind = [], type(state.backend)
    compile = kind.compile
    monkeypatch.setattr(kind, "compile", lambda *a, **k: made.append(1) or compile(*a, **k))
    return made


def decode(model, counts, expected, plans, stay):
    """The steps that made a plan."""
    session, k, planned = InferenceSession(model), np.zeros((2, 2, 0, 8), np.float32), []
    v = k
    for at, (feed, wanted) in enumerate(zip(feeds(counts), expected, strict=True)):
        plans.clear()
        y, k, v = session.run(None, feed | {"past_k": k, "past_v": v}, device_outputs=stay)
        planned += [at] * bool(plans)
        assert (k.shape, v.shape) == (wanted[1].shape, wanted[2].shape)
        assert_same([np.asarray(y)], wanted[:1])
    assert_same([np.asarray(k), np.asarray(v)], expected[-1][1:])
    return planned


@pytest.mark.parametrize("stay", [False, True])
@pytest.mark.parametrize("name", list(DECODERS)[:-1])
def test_a_plan_is_made_only_when_the_past_doubles(plans, name, stay):
    model, counts = decoder(name), [3, *[1] * 70]
    planned = decode(model, counts, expected_steps(model, counts), plans, stay)
    assert planned == [0, 1, 62]


@pytest.mark.parametrize("name", ["by hand", "Attention", "MultiHeadAttention", "not followed"])
def test_steps_of_any_size_agree(plans, name):
    model, counts = decoder(name), [1, 1, 4, 1, 3, 60, 1, 2]
    decode(model, counts, expected_steps(model, counts), plans, True)


def test_a_table_of_positions_that_ends_only_shortens_the_span(plans):
    model, counts = decoder("by hand", 40), [3, *[1] * 37]
    assert len(decode(model, counts, expected_steps(model, counts), plans, True)) <= 7


FED_LENGTHS = {
    "GroupQueryAttention": """g (float[2,1,48] x, float[2,2,P,8] past, int32[2] last, int32 total)
        => (float[] y, float[] present) {
        y, present, v = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(
            x, "", "", past, past, last, total)
    }""",
    "Attention": """g (float[2,1,48] x, float[2,2,2,P,8] past, int32[2] last, int32 total)
        => (float[] y, float[] present) {
        y, present = com.microsoft.Attention<num_heads = 2, unidirectional = 1>(x, w, b, last, past)
    }""",
}


@pytest.mark.parametrize("name", FED_LENGTHS)
def test_lengths_that_are_fed_cost_no_plan(plans, name):
    model = build(FED_LENGTHS[name], w=normal(48, 48) / 7, b=normal(48))
    session, past = InferenceSession(model), normal(*[2] * (name == "Attention"), 2, 2, 3, 8)
    for total in range(4, 10):
        feed = {"x": normal(2, 1, 48, seed=total), "past": past, "total": np.array(total, np.int32)}
        feed["last"] = np.full(2, total - 1, np.int32)
        y, past = session.run(None, feed)
        assert_same([y, past], reference(model, feed))
    assert len(plans) == 1


def test_a_bad_feed_is_named_and_costs_no_later_plan(plans):
    session, (_, feed) = InferenceSession(decoder("by hand")), feeds([5, 1])
    feed |= dict.fromkeys(("past_k", "past_v"), normal(2, 2, 5, 8))
    session.run(None, feed)
    with pytest.raises(ValueError, match="the Add node 'placed'"):
        session.run(None, feed | {"x": normal(2, 3, 16), "mask": np.ones((2, 7), np.int64)})
    plans.clear()
    session.run(None, feed)
    assert not plans


def test_padding_that_holds_nan_does_not_show():
    model, (_, feed) = decoder("by hand"), feeds([5, 1])
    past, room = normal(2, 2, 5, 8), pw.full((2, 2, 64, 8), np.nan)
    room[:, :, :5] = past
    results = InferenceSession(model).run(None, feed | dict.fromkeys(("past_k", "past_v"), room[:, :, :5]))
    assert_same(results, reference(model, feed | dict.fromkeys(("past_k", "past_v"), past)))


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("name", ["by hand", "GroupQueryAttention"])
def test_a_growing_past_costs_no_plan_on_the_gpu(host, plans, name):
    model, counts = host(decoder, name), [3, *[1] * 7]
    assert decode(model, counts, host(expected_steps, model, counts), plans, True) == [0, 1]

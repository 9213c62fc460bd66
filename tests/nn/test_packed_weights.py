"""Packed matrices, against the formula of each format written out in NumPy."""

import copy
import itertools
import json

import numpy as np
import pytest
from against_torch import assert_close, labels, normal

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

FORMATS = ["float32", "float16", "bfloat16", "q8", "q4"]


def from_codes(rows, columns, bits, block, zeros):
    """A packed weight and the matrix that it stands for."""
    rng, each = np.random.default_rng(rows), 8 // bits
    codes = rng.integers(0, 2**bits, (rows, -(-columns // each), each))
    scales = normal(rows, -(-columns // block))
    points = None if zeros is None else (rng.random(scales.shape) * 2**bits).astype(zeros)
    centres = np.full(scales.shape, 2 ** (bits - 1)) if zeros is None else points
    spread = np.arange(columns) // block
    matrix = (codes.reshape(rows, -1)[:, :columns] - centres[:, spread].astype(float)) * scales[:, spread]
    packed = (codes << bits * np.arange(each)).sum(-1).astype(np.uint8)
    weight = nn.PackedWeight.from_codes(packed, scales, points, bits=bits, block_size=block, columns=columns)
    return weight, matrix


def check_uses(weight, matrix, counts):
    rows, columns = matrix.shape
    for count in counts:
        x, bias = normal(count, columns), normal(rows)
        assert_close(F.linear(x, weight, bias), x @ matrix.T + bias, tolerance=1e-5)
    ids = labels(rows, 2, 3)
    assert_close(F.embedding(ids, weight), matrix[ids], tolerance=1e-6)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize(
    ("shape", "bits", "block", "zeros", "counts"),
    [
        ((12, 128), 8, 64, None, [1, 11]),
        ((301, 100), 4, 32, "uint8", [1]),
        ((7, 75), 4, 16, "uint8", [1, 3]),
        ((5, 41), 2, 7, "float32", [2]),
    ],
)
def test_codes(shape, bits, block, zeros, counts):
    check_uses(*from_codes(*shape, bits, block, zeros), counts)


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("block", [1, 5, 16, 32, 1000])
@pytest.mark.parametrize("zeros", [None, "uint8", "float32"])
def test_every_kind_of_codes(bits, block, zeros):
    for shape in [(1, 1), (6, 33), (8, 128)]:
        check_uses(*from_codes(*shape, bits, block, zeros), [1, 5])


@pytest.mark.backends
@pytest.mark.parametrize("format", ["float16", "bfloat16"])
def test_every_finite_half_is_exact(format):
    bits = np.arange(2**16, dtype=np.uint16)
    if format == "float16":
        given = values = bits.view(np.float16)
    else:
        given, values = bits, (bits.astype(np.uint32) << 16).view(np.float32)
    kept = np.isfinite(values)
    weight = nn.PackedWeight((kept.sum() // 256, 256), given[kept].reshape(-1, 256), format)
    np.testing.assert_array_equal(weight.unpack().numpy().ravel(), values[kept])


@pytest.mark.backends
@pytest.mark.one_driver
def test_a_sum_longer_than_a_loop_may_run():
    weight = nn.PackedWeight((2, 300_001), np.ones((2, 300_001), np.float32), "float32")
    assert F.linear(np.ones(300_001, np.float32), weight).tolist() == [300_001] * 2


@pytest.mark.backends
@pytest.mark.one_driver
def test_the_gradient_passes_through():
    weight, matrix = from_codes(7, 75, 4, 16, "uint8")
    x, slopes = normal(3, 75), normal(3, 7)
    assert_close(pw.grad(lambda x: (F.linear(x, weight) * slopes).sum())(pw.asarray(x)), slopes @ matrix)


def test_bfloat16_rounds_as_torch_does():
    import torch

    matrix = np.concatenate([normal(3, 8), 1 + np.arange(8, dtype=np.float32)[None] / 256])
    expected = torch.from_numpy(matrix).bfloat16().float().numpy()
    np.testing.assert_array_equal(nn.PackedWeight(matrix.shape, matrix, "bfloat16").unpack(), expected)


@pytest.mark.parametrize(("format", "error", "bits"), [("q8", 0.007, 8.5), ("q4", 0.085, 5.25)])
@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
def test_error_and_size_of_quantising(format, error, bits, size):
    matrix = normal(64, 256) * np.float32(size)
    matrix[3] = 0
    weight = nn.PackedWeight(matrix.shape, matrix, format)
    unpacked = weight.unpack().numpy().astype(float)
    assert np.linalg.norm(unpacked - matrix) < error * np.linalg.norm(matrix.astype(float))
    assert not unpacked[3].any() and weight.nbytes * 8 == bits * matrix.size


@pytest.mark.parametrize("format", FORMATS)
def test_pieces_of_any_size_give_the_same(format):
    matrix = normal(23, 70)
    whole, pieces = (nn.PackedWeight((23, 70), x, format) for x in (matrix, np.split(matrix, [1, 1, 7, 9])))
    np.testing.assert_array_equal(whole.unpack(), pieces.unpack())
    assert_close(whole.unpack(), matrix, tolerance=0.15)
    assert whole.format == format


def tied(seed, format):
    table = nn.PackedWeight((10, 64), normal(10, 64, seed=seed), format)
    return nn.Sequential(nn.Embedding.from_pretrained(table), nn.Linear.from_pretrained(table))


@pytest.mark.parametrize("format", FORMATS)
def test_checkpoints_and_copies_keep_packed_weights(format):
    saved, other, ids = tied(0, format), tied(1, format), labels(10, 4)
    other.load_state_dict(pw.load_safetensors(pw.save_safetensors(saved.state_dict())))
    twin = copy.deepcopy(saved)
    assert twin[0].weight is twin[1].weight
    for model in other, twin:
        np.testing.assert_array_equal(model(ids), saved(ids))


def test_a_checkpoint_of_another_format_is_refused():
    with pytest.raises(ValueError, match="unexpected keys.*bfloat16"):
        tied(0, "float16").load_state_dict(tied(0, "bfloat16").state_dict())


def test_a_layer_beside_a_packed_one_trains():
    frozen, x = nn.Linear(64, 10, bias=False), normal(2, 5)
    frozen.weight = nn.PackedWeight((10, 64), normal(10, 64), "float32")
    slopes = pw.grad(lambda model: model(x).sum())(nn.Sequential(nn.Linear(5, 64), frozen))
    assert list(slopes) == ["0.weight", "0.bias"]
    assert_close(slopes["0.bias"], 2 * normal(10, 64).sum(0))


def test_empty_inputs():
    weight = nn.PackedWeight((3, 8), normal(3, 8), "q8")
    assert F.linear(normal(2, 0, 8), weight).shape == (2, 0, 3)
    assert F.embedding(labels(3, 0), weight).shape == (0, 8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("P((2, 8), m, 'q3')", ValueError, "format must be"),
        ("P((3, 8), m, 'q8')", ValueError, "only 2 of the 3 rows"),
        ("P((1, 8), m, 'q8')", ValueError, "does not fit"),
        ("P((2, 8), m.astype('i4'), 'q8')", TypeError, "must be floats"),
        ("P((2, 8), m * np.nan, 'q4')", ValueError, "NaN"),
        ("P((2, 8), m * 1e9, 'float16')", ValueError, "too large for float16"),
        ("P((2, 8), m * 0 + 3.4e38, 'bfloat16')", ValueError, "too large for bfloat16"),
        ("P.from_codes(m.astype('u1'), m, bits=4, block_size=8)", ValueError, r"\(2, 2\) is needed"),
        ("F.linear(m[:, :7], P((2, 8), m, 'q8'))", ValueError, "does not match"),
        ("F.embedding([2], P((2, 8), m, 'q8'))", IndexError, "outside 0 to 1"),
        ("pw.asarray(m) @ P((2, 8), m, 'q8')", TypeError, None),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {"P": nn.PackedWeight, "m": np.abs(normal(2, 8)), "np": np, "F": F, "pw": pw})


@pytest.mark.browser
@pytest.mark.one_driver
def test_no_copy_of_the_weights_is_made():
    weight, x = nn.PackedWeight((2048, 1024), normal(2048, 1024), "q8"), pw.asarray(normal(1, 1024))
    product, bias = pw.compile(F.linear), pw.asarray(normal(2048))
    x.numpy()
    before = pw.stats()
    product(x, weight, bias).numpy()
    after = pw.stats()
    assert after["draws"] - before["draws"] <= 2
    assert after["gpu_bytes"] - before["gpu_bytes"] < 100_000


def test_vmap_and_jvp():
    (weight, matrix), x, ids = from_codes(7, 75, 4, 16, "uint8"), normal(2, 3, 75), labels(7, 2, 3)
    assert_close(pw.vmap(lambda x: F.linear(x, weight))(pw.asarray(x)), x @ matrix.T)
    assert_close(pw.vmap(lambda ids: F.embedding(ids, weight))(pw.asarray(ids)), matrix[ids])
    _, slope = pw.jvp(lambda x: F.linear(x, weight), (pw.asarray(x),), (pw.asarray(2 * x),))
    assert_close(slope, 2 * x @ matrix.T)


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_long_product_can_be_sliced_gathered_from_and_written_to():
    (weight, matrix), x = from_codes(301, 100, 4, 32, "uint8"), normal(1, 100)

    def uses(y):
        picked = y[[300, 2, 17]]
        y[5] = 0
        return [y[1:] + y[:-1], picked, y]

    found = pw.compile(lambda x: uses(F.linear(x, weight)[0]))(x)
    for result, expected in zip(found, uses((x @ matrix.T)[0]), strict=True):
        assert_close(result, expected, tolerance=1e-5)


@pytest.mark.browser
@pytest.mark.slow
def test_every_method_that_tuning_may_choose():
    (weight, matrix), x = from_codes(300, 640, 8, 64, None), normal(1, 640)
    pw.compile(F.linear, tune=1)(x, weight)
    tuning = json.loads(pw.export_tuning())
    (key,) = [key for key in tuning["methods"] if key.startswith("packed uint8 (1, 640)")]
    for algorithm, sampled in itertools.product(["spread", "direct", "split"], [False, True]):
        tuning["methods"][key] |= {"algorithm": algorithm, "sampled": sampled}
        assert pw.load_tuning(json.dumps(tuning))
        assert_close(F.linear(x, weight), x @ matrix.T, tolerance=1e-5)

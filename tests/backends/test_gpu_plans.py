"""Plans for GPUs: they fill the lanes, stay under the safe work, and give the right results."""

import math

import numpy as np
import pytest
from gl_faults import on_profile
from lowered import DEVICES, request_for, unknown
from random_sums import SUMS, sizes
from webgl_device import plan_as

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._backends.webgl.kernels import parts
from pywebgl._backends.webgl.kernels.launch import Launches
from pywebgl._backends.webgl.kernels.work import rectangles
from pywebgl._backends.webgl.planning.lowering import lower

GPUS = ["gpu", "desktop", "phone", "one-target"]


def launches_on(device, *arrays):
    return lower(request_for(arrays), DEVICES[device]).launches


def draws_of(launch, traits):
    """The number of fragments in each."""
    extent, positions = Launches(traits).extent(launch.output), launch.output.layout.positions
    for first in range(0, positions, extent.width * extent.height):
        rows = min(extent.height, -(-(positions - first) // extent.width))
        for across, down in rectangles(extent.width, rows, traits.safe_cost // launch.cost):
            yield min(len(across) * len(down), positions - first - down.start * extent.width)


def assert_suits(device, *arrays):
    """Returns the number of draws that were heavy enough to count."""
    traits, heavy = DEVICES[device], 0
    for launch in launches_on(device, *arrays):
        for fragments in draws_of(launch, traits):
            assert fragments * launch.cost <= traits.safe_cost
            if launch.multiply_adds * fragments / launch.output.layout.positions > 10**6:
                assert fragments >= 8192, (launch.shader.template, launch.output.layout)
                heavy += 1
    return heavy


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("work", SUMS)
def test_heavy_draws_of_any_shape_fill_the_lanes(work, device):
    heavy = 0
    for seed in range(60):
        rng = np.random.default_rng([seed, GPUS.index(device)])
        dtype = str(rng.choice(["float32", "float32", "float16", "float64"]))
        heavy += bool(assert_suits(device, work(rng, lambda *s, t=dtype: unknown(*s, dtype=t), 24)))
    assert heavy >= 8


@pytest.mark.parametrize("format", ["float16", "q8", "q4"])
def test_packed_products_fill_the_lanes(format):
    rng, heavy = np.random.default_rng(0), 0
    for shape in [(768, 3072), (64, 64), (2048, 96), (8, 8192)]:
        weight = pw.nn.PackedWeight(shape, np.ones(shape, np.float32), format)
        for rows in (1, 2, *sizes(rng, 8, 600)):
            heavy += sum(assert_suits(gpu, F.linear(unknown(rows, shape[1]), weight)) for gpu in GPUS)
    assert heavy > 40


@pytest.mark.parametrize("device", GPUS)
def test_cached_attention_fills_the_lanes(device):
    for count, capacity in [(1, 2048), (1, 30_000), (16, 256), (64, 1024), (256, 4096)]:
        cache = unknown(1, 3, capacity, 64)
        y = F.cached_attention(unknown(1, 9, count, 64), cache, cache, unknown(dtype="int32"))
        heavy = [
            launch
            for launch in launches_on(device, y)
            if type(launch.shader.template).__name__ in ("Scores", "WeightedValues")
        ]
        assert len(heavy) == 2
        assert all(min(draws_of(launch, DEVICES[device])) >= 8192 for launch in heavy)


@pytest.mark.parametrize("device", GPUS)
def test_attention_and_tall_products_fill_the_lanes(device):
    rng, heavy = np.random.default_rng(0), 0
    for _ in range(40):
        (heads, depth), (queries, keys) = sizes(rng, 2, 64), sizes(rng, 2, 4096)
        query, key = unknown(1, heads, queries, depth), unknown(1, heads, keys, depth)
        heavy += bool(assert_suits(device, F.scaled_dot_product_attention(query, key, key)))
        heavy += bool(assert_suits(device, unknown(queries * keys, depth) @ unknown(depth)))
    assert heavy >= 10


def resnet_arguments():
    import resnet

    state = {name: np.ones(x.shape, np.float32) for name, x in resnet.resnet18().state_dict().items()}
    return state, np.ones((1, 3, 224, 224), np.float32)


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2", "encoder_layer", "small_cnn_loss"])
def test_whole_models_fill_the_lanes(name):
    from benchmarks import graph, networks
    from benchmarks.page.programs import _OPS

    g = graph.Graph()
    getattr(networks, name)(g, *(resnet_arguments() if name == "resnet18" else ()))
    inputs, weights = (
        {key: unknown(*x.shape, dtype=x.dtype) for key, x in arrays.items()}
        for arrays in (g.inputs, g.weights)
    )

    def run(weights):
        return graph.evaluate(g.steps, _OPS, inputs | weights)

    results = pw.grad(run)(weights).values() if name == "small_cnn_loss" else [run(weights)]
    assert all(assert_suits(device, *results) >= 5 for device in GPUS)


@pytest.mark.parametrize("device", GPUS)
def test_a_large_product_is_a_chain_that_holds_two_sets_of_sums(device):
    product = unknown(4096, 4096) @ unknown(4096, 4096)
    assert assert_suits(device, product) > 1
    launches = launches_on(device, product)
    assert all(math.prod(launch.output.layout.shape) == 4096**2 for launch in launches)
    for at, launch in enumerate(launches):
        assert [x for x in launches if launch.output in x.inputs] == launches[at + 1 : at + 2]
    assert len({launch.shader for launch in launches}) <= 3


def test_reductions_start_wide_on_a_gpu_only():
    def first_pass(device, y):
        launch = next(x for x in launches_on(device, y) if type(x.shader.template).__name__ == "Reduce")
        return launch.output.layout.positions

    for y, few, many in [
        (F.layer_norm(unknown(128, 768), (768,)), 128, 1536),
        (F.softmax(unknown(1, 50_257), -1), 50, 786),
    ]:
        assert (first_pass("software", y), first_pass("gpu", y)) == (few, many)
    assert first_pass("gpu", pw.cumsum(unknown(50_257))) == 786


def test_software_drivers_keep_whole_sums():
    x = F.conv2d(unknown(1, 512, 7, 7), unknown(512, 512, 3, 3), padding=1)
    for y in (x, unknown(1, 3072) @ unknown(3072, 768), unknown(4096, 4096) @ unknown(4096, 4096)):
        assert sum(launch.multiply_adds > 0 for launch in launches_on("software", y)) == 1
        assert launches_on("software", y)[-1].multiply_adds


def test_new_sizes_need_few_programs():
    w = unknown(384, 384)
    results = [F.layer_norm(unknown(rows, 384) @ w, (384,)) for rows in range(2, 1000, 7)]
    assert len({launch.shader for y in results for launch in launches_on("gpu", y)}) <= 20


def whole_numbers(seed, device, dtype):
    rng = np.random.default_rng(seed)
    return lambda *shape: pw.asarray(rng.integers(-3, 4, shape).astype(dtype), device=device)


def assert_right(work, seed, dtype):
    actual, expected = (
        work(np.random.default_rng(seed), whole_numbers(seed, device, dtype), 1).numpy()
        for device in ("webgl", "numpy")
    )
    np.testing.assert_array_equal(actual, expected, f"seed {seed}")


@pytest.fixture(params=["abreast", "chained"])
def everything_cut(request, monkeypatch):
    """Even small sums are cut as large ones are on a GPU."""
    monkeypatch.setattr(parts, "_HEAVY", 0)
    if request.param == "chained":
        monkeypatch.setattr(parts, "_MOST_ABREAST", 200)
    plan_as(monkeypatch, lanes=1024 + len(request.param), sampled=False)  # no cached cut has these


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("work", SUMS)
def test_sums_in_parts_are_right(work, everything_cut):
    for seed in range(2):
        assert_right(work, seed, "float32")


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize(("format", "rows"), [("q4", 1), ("q8", 11)])
def test_packed_products_in_parts_are_right(format, rows, everything_cut):
    rng = np.random.default_rng(0)
    x, matrix = rng.standard_normal((rows, 416), np.float32), rng.standard_normal((90, 416), np.float32)
    results = []
    try:
        for backend in ("numpy", "webgl"):
            pw.set_backend(backend)
            weight = pw.nn.PackedWeight(matrix.shape, matrix, format)
            results.append((F.linear(pw.asarray(x), weight) + 1).numpy())
    finally:
        pw.set_backend("webgl")
    np.testing.assert_allclose(results[1], results[0], atol=2e-4)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("work", SUMS)
def test_more_sums_in_parts_are_right(work, everything_cut):
    for seed, dtype in enumerate(["float32"] * 3 + ["float16", "float64"], 2):
        assert_right(work, seed, dtype)


@pytest.mark.browser
@pytest.mark.one_driver
def test_cached_attention_in_parts_is_right(everything_cut):
    rng = np.random.default_rng(0)
    query, keys, values = (rng.normal(0, 3, (2, heads, n, 10)) for heads, n in [(4, 3), (2, 70), (2, 70)])
    mask = rng.standard_normal((2, 1, 3, 70))
    mask[0, 0, 0], mask[0, 0, 1, :40], mask[1, 0, 2, 3] = -np.inf, -np.inf, np.nan
    keys[:, :, 66:] = values[:, :, 66:] = np.nan  # never seen

    def attention(device, starts, window):
        arrays = [pw.asarray(x.astype(np.float32), device=device) for x in (query, keys, values, mask)]
        position = pw.asarray(np.int32(starts), device=device)
        return F.cached_attention(*arrays[:3], position, arrays[3], window=window).numpy()

    for options in [([63, 5], None), ([0, 41], None), ([50, 62], 13)]:
        np.testing.assert_allclose(attention("webgl", *options), attention("numpy", *options), atol=1e-4)


def layer_norm(x):
    return F.layer_norm(x, x.shape[-1:])


# The work, its operands' shapes, and its draws on a software driver and on a GPU.
LAYERS = {
    "matvec": (pw.matmul, [(1, 3072), (3072, 768)], 1, 2),
    "conv": (lambda x, w: F.conv2d(x, w, padding=1), [(1, 128, 7, 7), (256, 128, 3, 3)], 3, 4),
    "layer-norm": (layer_norm, [(128, 768)], 3, 5),
    "softmax": (lambda x: F.softmax(x, -1), [(1, 50_257)], 5, 7),
}


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.as_gpu
@pytest.mark.parametrize("name", LAYERS)
def test_the_renderers_name_decides_the_draws_and_not_the_result(name):
    function, shapes, *draws = LAYERS[name]
    is_gpu, before = pw.info()["planning"]["lanes"] >= 8192, pw.stats()["draws"]
    assert is_gpu or not on_profile("gpu")
    actual, expected = (
        function(*[make(*shape) for shape in shapes]).numpy()
        for make in (whole_numbers(0, device, "float32") for device in ("webgl", "numpy"))
    )
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(expected).max())
    assert pw.stats()["draws"] - before == draws[is_gpu]

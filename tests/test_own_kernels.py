import numpy as np
import pytest
from exact_results import assert_same

import pywebgl as pw

pytestmark = pytest.mark.browser
X = np.random.default_rng(0).standard_normal((5, 7)).astype(np.float32)


def make_blur():
    return pw.kernel("return mix(a(i, j), a(i, max(j - 1, 0)), t);", index="i, j", inputs=["a"], params=["t"])


def blurred(x, t):
    return x * (1 - t) + np.concatenate([x[:, :1], x[:, :-1]], 1) * t


@pytest.mark.small_device
def test_sizes_and_parameters_compile_nothing():
    blur, x = make_blur(), pw.asarray(X)
    np.testing.assert_allclose(blur(x, t=0.5).numpy(), blurred(X, 0.5), atol=1e-6)
    before, wide = pw.stats(), np.tile(X, (9, 5))
    np.testing.assert_allclose(blur(wide, t=1).numpy(), blurred(wide, 1), atol=1e-6)
    assert (pw.stats()["programs"], pw.stats()["draws"]) == (before["programs"], before["draws"] + 1)


def test_views_constants_and_other_kernels_results_as_inputs():
    blur, x = make_blur(), pw.asarray(X)
    for got, want in [
        (x.T[::-1, 1:], X.T[::-1, 1:]),
        (x * 2, X * 2),
        (x.T @ x, X.T @ X),
        (pw.ones((3, 2)), np.ones((3, 2))),
        (pw.broadcast_to(pw.arange(6.0), (9, 6)), np.tile(np.arange(6), (9, 1))),
    ]:
        np.testing.assert_allclose((blur(got, t=0.25) + 1).numpy(), blurred(want, 0.25) + 1, atol=1e-5)
    assert blur(pw.zeros((0, 3)), t=0).numpy().shape == (0, 3)


def test_under_compile_with_a_parameter_that_changes():
    blur, t = make_blur(), pw.asarray(0.0)
    twice = pw.compile(lambda x: blur(blur(x, t=t), t=0.5))
    for value in (0.1, 0.9):
        t[...] = value
        np.testing.assert_allclose(twice(X).numpy(), blurred(blurred(X, value), 0.5), atol=1e-6)
    assert "mix(" in "".join(twice.glsl(X))


@pytest.mark.parametrize("boundary", ["edge", "wrap", "constant"])
def test_reads_outside_an_input(boundary):
    read = pw.kernel("return a(i - 16, j - 16);", index="i, j", inputs="a", boundary=boundary)
    assert_same(read(X, shape=(37, 39)), np.pad(X, 16, boundary))


@pytest.mark.parametrize(
    ("dtype", "body", "reference"),
    [
        ("int32", "return a(i) * 2;", lambda x: x * 2),
        ("int8", "return a(i) * 3 - 1;", lambda x: x * 3 - 1),
        ("uint32", "return ~a(i);", lambda x: ~x),
        ("uint16", "return a(i) * 999u;", lambda x: x * 999),
        ("float16", "return a(i) * 3.0;", lambda x: x * 3),
        ("bool", "return !a(i);", lambda x: ~x),
    ],
)
def test_types(dtype, body, reference):
    x = np.array([0, 1, -100, 77, 821892087 if "32" in dtype else 2047]).astype(dtype)
    assert_same(pw.kernel(body, index="i", inputs="a")(x), reference(x))


def test_typed_parameters_and_no_inputs():
    fill = pw.kernel(
        "return on ? uint(i * by) + start : 0u;", index="i", params="int by, uint start, bool on"
    )
    assert_same(
        fill(shape=3, dtype=np.uint32, by=-2, start=2**32 - 1, on=True), 2**32 - 1 - np.uint32([0, 2, 4])
    )
    assert_same(pw.kernel("return 2.5;", index="")(shape=()), np.float32(2.5))


def test_loops_shapes_and_a_header():
    product = pw.kernel(
        """float total = START;  // naïve { comment
        for (int k = 0; k < a_shape[1]; k++) total += term(i, j, k);
        return total * scale() + float(shape[1]);""",
        header="#define START 0.0\nfloat term(int i, int j, int k) { return a(i, k) * b(k, j); }",
        index="i, j",
        inputs="a, b, scale",
    )
    np.testing.assert_allclose(
        product(X, X.T[:, :2], 3.0, shape=(5, 2)).numpy(), X @ X.T[:, :2] * 3 + 2, 1e-5
    )


def test_any_name_may_be_used():
    clash = pw.kernel(
        """int output_first = 1; float LANES = compute(select);
        return u(index + output_first) + LANES + within(0);""",
        header="""const float relayed0 = 2.0;
        float compute(float main) { return main * relayed0; }
        #define i0 0
        #define kernel_lane 0""",
        index="index",
        inputs="u, within",
        params="select",
    )
    assert_same(clash([1.0, 2.0, 3.0], [10.0], select=50), np.float32([112, 113, 113]))


@pytest.mark.small_device
def test_sixteen_inputs_of_rank_eight():
    names, index = [f"x{n}" for n in range(16)], "a, b, c, d, e, f, g, h"
    total = pw.kernel(f"return {' + '.join(f'{x}({index})' for x in names)};", index=index, inputs=names)
    arrays = np.arange(16 * 24, dtype=np.int32).reshape(16, 2, 1, 1, 3, 1, 2, 1, 2)
    assert_same(total(*arrays), arrays.sum(0, dtype=np.int32))


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint8", "bool"])
def test_loops_that_the_driver_cuts_short_raise(dtype, driver):
    kind = {"f": "float", "i": "int", "u": "uint", "b": "bool"}[np.dtype(dtype).kind]
    count = pw.kernel(
        f"int n = 0; for (int k = 0; k < rounds(i); k++) n += one(k); return {kind}(n);",
        index="i",
        inputs="rounds, one",
    )

    def tally(rounds):
        return count(rounds, pw.ones(8, "int32"), dtype=dtype)

    for run in (tally, pw.compile(tally)):
        for longest in (16_000, 70_000, 60_000):
            rounds = np.int32([0, 1, 16_000, 3, 4, longest, 6])
            if longest > 65_535 and driver in ("mesa", "firefox", "webkit"):
                with pytest.raises(pw.ShaderError, match="^kernel: .*65,535 rounds"):
                    (run(rounds)[:2] == 0).numpy()
            else:
                assert_same(run(rounds), rounds.astype(dtype))


def test_loops_in_a_scalar_an_empty_result_and_a_gradient():
    body = "float p = 1.0; for (int k = 0; k < 3; k++) p *= a({}); return p;"
    assert_same(pw.kernel(body.format(""), index="", inputs="a")(2.0), np.float32(8))
    cube = pw.kernel(body.format("i"), index="i", inputs="a", gradient=lambda g, y, a: 3 * g * a * a)
    assert cube(X[0], shape=0).numpy().shape == (0,)
    np.testing.assert_allclose(
        pw.grad(lambda x: cube(x).sum())(pw.asarray(X[0])).numpy(), 3 * X[0] ** 2, 1e-6
    )


def test_gradient():
    options = {"index": "i, j", "inputs": "a", "params": "k"}
    cube = pw.kernel(
        "return k * a(i, j) * a(i, j) * a(i, j);", gradient=lambda g, y, a, k: g * 3 * k * a * a, **options
    )
    slope = pw.grad(lambda x: (cube(x, k=2) * 0.5).sum())(pw.asarray(X))
    np.testing.assert_allclose(slope.numpy(), 3 * X**2, 1e-5)
    for rule, message in [
        (lambda g, y, a, k: g[0], "of shape"),
        (lambda g, y, a, k: (g, g), "2 values for 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            pw.grad(lambda x, rule=rule: pw.kernel("return k;", gradient=rule, **options)(x, k=1).sum())(
                slope
            )
    with pytest.raises(Exception, match="gradient="):
        pw.grad(lambda x: make_blur()(x, t=0.5).sum())(slope)
    with pytest.raises(ValueError, match="parameter k"):
        pw.grad(lambda k: cube(slope, k=k).sum())(pw.asarray(2.0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"body": "/* one\ntwo */ float x = 1.0;\n\nreturn u + x;"},
            r"'u' .* line 4 of the body:\n    return u \+ x;",
        ),
        ({"body": "return a(i, 0);"}, r"(?s)line 1 of the body.*given `float a\(int at0\)`"),
        ({"body": "float x = 1.0;\nreturn x\n"}, "line 2 of the body"),
        ({"body": "return 1.0;", "header": "\nconst float k = 1;"}, "line 2 of the header"),
        ({"body": "return 1.0;", "inputs": "float"}, "the input name `float`"),
    ],
)
def test_a_compile_error_names_the_line_and_loses_nothing(options, message):
    x, broken = pw.asarray(X[0]) + 1, pw.kernel(**{"index": "i", "inputs": "a"} | options)
    for _ in range(2):
        with pytest.raises(pw.ShaderError, match=message):
            broken(x)
    assert_same(x, X[0] + 1)


@pytest.mark.no_draws
def test_bad_definitions_and_calls():
    def define(body="return 0.0;", **options):
        return lambda: pw.kernel(body, **{"index": "i"} | options)

    blur, whole = make_blur(), pw.kernel("return 0.0;", index="i", params="int n")
    for call, error, message in [
        (define(inputs=["a) { return 0.0; } float b("]), ValueError, "not a GLSL name"),
        (define(index="gl_x"), ValueError, "not a GLSL name"),
        (define(inputs="i"), ValueError, "'i' is already taken"),
        (define(params="dtype"), ValueError, "already taken"),
        (define(params="vec2 v"), ValueError, "not 'vec2'"),
        (define(inputs=[1]), TypeError, "must be names"),
        (define(inputs=[f"x{n}" for n in range(17)]), ValueError, "16 inputs"),
        (define(boundary="mirror"), ValueError, "boundary"),
        (define("discard;"), ValueError, "`discard`"),
        (define(None), TypeError, "GLSL text"),
        (lambda: blur(X), TypeError, r"keywords \['t'\]"),
        (lambda: blur(X, X, t=0), TypeError, "given 2"),
        (lambda: blur(X, t=[1]), TypeError, "t must be a number"),
        (lambda: blur(X[0], t=0), ValueError, "does not fit the shape"),
        (lambda: blur(X[:0], t=0, shape=(1, 1)), ValueError, "is empty"),
        (lambda: whole(n=1), TypeError, "needs shape="),
        (lambda: whole(n=1.5, shape=1), TypeError, "given a float"),
        (lambda: whole(n=2**31, shape=1), OverflowError, "does not fit"),
    ]:
        with pytest.raises(error, match=f"^kernel: .*{message}"):
            call()


async def test_the_reaction_diffusion_example():
    import js
    import reaction_diffusion as example

    u, v = example.seeded(30).numpy().astype(np.float64)
    for _ in range(60):
        du, dv = [sum(np.roll(c, by, axis) - c for by in (1, -1) for axis in (0, 1)) for c in (u, v)]
        u, v = u + 0.2 * du - u * v * v + 0.0545 * (1 - u), v + 0.1 * dv + u * v * v - (0.0545 + 0.062) * v
    canvas = js.OffscreenCanvas.new(1, 1)
    np.testing.assert_allclose((await example.animate(canvas, 30, 3)).numpy(), [u, v], atol=1e-5)
    brightness = pw.from_image(canvas).numpy().sum(-1)
    assert np.corrcoef(brightness.ravel(), v.ravel())[0, 1] > 0.95


def test_64_bit_integers_pass_as_32_bit_ones_if_they_fit():
    shift = pw.kernel("return a(i) + by;", index="i", inputs=["a"], params=["int by"])
    ids, huge = pw.asarray([3, -4]), pw.asarray([1, 2**32 + 1])
    before = pw.stats()["draws"]
    assert_same(shift(ids, by=1), np.int64([4, -3]))
    assert pw.stats()["draws"] == before + 1
    assert_same(shift(huge - huge[1] // 2 * 2 * pw.arange(2), by=ids[0]), np.int64([4, 4]))
    compiled = pw.compile(lambda a: shift(a, by=2))
    assert_same(compiled(ids), np.int64([5, -2]))
    for call in (lambda: shift(huge, by=0), lambda: compiled(huge), lambda: shift(ids, by=huge[1])):
        with pytest.raises(OverflowError, match=r"kernel: (a|by) holds a value that does not fit"):
            call().numpy()
    with pytest.raises(TypeError, match="kernel: GLSL has no float64"):
        shift(pw.ones(2, pw.float64), by=0)

"""The start-up self-check, on real contexts made to fail as drivers have."""

import numpy as np
import pytest
from gl_faults import drop_context, faulty_driver, on_profile

import pywebgl as pw

pytestmark = pytest.mark.browser


@pytest.mark.parametrize(
    ("usable", "fault"),
    [
        (4, {"drawBuffers": "(gl, real, all) => real(all.map((one, at) => (at < 4 ? one : gl.NONE)))"}),
        (
            2,
            {"shaderSource": "(gl, real, id, text) => real(id, text.replace('= 2) out', '= 99) out'))"},
        ),
        (1, {"drawArrays": "(gl, real, ...args) => gl.getParameter(gl.DRAW_BUFFER1) || real(...args)"}),
    ],
    ids=["targets-dropped", "shader-refused", "draw-skipped"],
)
def test_only_the_targets_that_work_are_used(usable, fault):
    x = np.arange(24 * 24, dtype=np.float32).reshape(24, 24) % 7
    with faulty_driver(**fault):
        assert pw.info()["limits"]["targets"] == (1 if on_profile("one-target") else usable)
        np.testing.assert_array_equal((pw.asarray(x) @ pw.asarray(x)).numpy(), x @ x)


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("f.x * f.y", "unpackHalf2x16(packHalf2x16(f)).x * f.y", "float32 arithmetic"),
        ("int(x.z) / u[0].x", "int(float(x.z) / float(u[0].x))", "int32 division"),
        ("x.z * x.w", "x.z * x.w & 0xffffu", "uint32 multiplication"),
    ],
    ids=["half-floats", "integers-as-floats", "short-integers"],
)
def test_wrong_arithmetic_is_refused_by_name(right, wrong, named):
    with (
        faulty_driver(
            shaderSource=f"(gl, real, shader, text) => real(shader, text.replace('{right}', '{wrong}'))"
        ),
        pytest.raises(pw.WebGLUnavailableError, match=f'self-check: {named}.*set_backend\\("numpy"\\)'),
    ):
        pw.asarray([1.0, 2.0])
    assert (pw.asarray([1.0, 2.0]) + 1).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        (r"intBitsToFloat\(floatBitsToInt\(yes\).*", "no + (yes - no) * sqrt(vec4(which));", "selection"),
        (r"(?<=is_nan\(vec4 x\) {)[^}]*", "return bvec4(false);", "the test for NaN"),
        (r"(?<= greatest\(vec4 a, vec4 b\) {)[^}]*", "return select(is_nan(b), a, b);", "the maximum"),
        (r"error \+= .*", "", "a compensated sum"),
    ],
    ids=["arithmetic-mix", "no-nans", "nan-dropped", "sum-regrouped"],
)
def test_a_helper_that_the_compiler_spoils_is_refused_by_name(right, wrong, named):
    spoil = f"(gl, real, shader, text) => real(shader, text.replace(/{right}/, '{wrong}'))"
    with faulty_driver(shaderSource=spoil), pytest.raises(pw.WebGLUnavailableError, match=f"check: {named}"):
        pw.asarray([1.0, 2.0])
    assert (pw.asarray([1.0, 2.0]) + 1).tolist() == [2, 3]


@pytest.mark.no_draws
def test_the_check_is_not_counted():
    drop_context()
    before = pw.stats()
    assert pw.info()["limits"]["targets"] in ([1] if on_profile("one-target") else [4, 8])
    assert pw.stats() == before

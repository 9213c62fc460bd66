"""The Metal profile does to shaders what it claims to, on a real context."""

from pathlib import Path

import pytest
from suite_plugin import METAL_SAMPLE

from pywebgl._tools.sites.server import Server
from pywebgl._tools.testing import page as page_package

pytestmark = pytest.mark.one_driver

DRAW = """async (bodies) => {
    (await import("./metal.js")).actAsMetal();
    const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.bindRenderbuffer(gl.RENDERBUFFER, gl.createRenderbuffer());
    gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA32UI, 1, 1);
    const target = gl.getParameter(gl.RENDERBUFFER_BINDING);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, target);
    const vertex = "void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1.0; }";
    return bodies.map((body) => {
        const program = gl.createProgram();
        const fragment = `precision highp float; precision highp int; uniform vec4 given; out uvec4 bits;
            float f(float one, float big, float inf, float nan) { ${body} }
            void main() { bits = uvec4(floatBitsToUint(f(given.x, given.y, given.z, given.w))); }`;
        for (const [kind, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
            const shader = gl.createShader(kind);
            gl.shaderSource(shader, `#version 300 es\\n${source}`);
            gl.compileShader(shader);
            if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) return gl.getShaderInfoLog(shader);
            gl.attachShader(program, shader);
        }
        gl.linkProgram(program);
        gl.useProgram(program);
        gl.uniform4f(gl.getUniformLocation(program, "given"), 1, 2 ** 30, Infinity, NaN);
        gl.drawArrays(gl.POINTS, 0, 1);
        const bits = new Uint32Array(4);
        gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, bits);
        return String(new Float32Array(bits.buffer)[0]);
    });
}"""

# IEEE 754 gives another answer to each of these.
SPOILT = {
    "return mix(nan, one, one > 0.0);": "NaN",
    "return mix(vec2(big), vec2(one), bvec2(one > 0.0)).x;": "0",
    "return float(isnan(nan) || isinf(inf));": "0",
    "return float(nan != nan);": "0",
    "return float(nan == nan);": "1",
    "return float(any(notEqual(vec2(nan), vec2(nan))));": "0",
    "return (big + one) - big;": "1",
    "float sum = big + one, added = sum - big;\nreturn added;": "1",
    "return abs(inf - inf);": "0",
    "return one + inf * 0.0;": "1",
}
KEPT = {
    "return mix(one, 3.0, 0.5);": "2",
    "const float half_way = mix(1.0, 3.0, 0.5); return half_way;": "2",
    "float sum = one + one; one = 5.0; return sum - one;": "-3",
    "float sum = one + one; for (int k = 0; k < 2; k++) one = sum - one; return one;": "1",
    "return 3.0 * -one + one - 2.0 * (one + 1e-1 * 10.0);": "-6",
    "return ((vec2(big) + one) - vec2(big)).y; // mix(": "1",
    "\n#define TWICE(x) (x + x)\nreturn TWICE(one);": "2",
}


def test_it_folds_what_metal_may_and_nothing_else(page):
    script, cases = Path(page_package.__file__).with_name("metal.js"), SPOILT | KEPT
    with Server({"index.html": b"", "metal.js": script}) as server:
        page.goto(server.url)
        found = page.evaluate(DRAW, [f"{body}\n" for body in cases])
    assert dict(zip(cases, found, strict=True)) == cases


@pytest.mark.parametrize("entry", METAL_SAMPLE)
def test_the_sample_names_tests_that_exist(pytestconfig, entry):
    file, name = entry.partition("[")[0].split("::")
    (path,) = (pytestconfig.rootpath / "tests").rglob(file)
    assert f"def {name}" in path.read_text("utf-8")

"""The small-device profile reports a phone's limits and enforces them on a real context."""

from pathlib import Path

import pytest

from pywebgl._tools.sites.server import Server
from pywebgl._tools.testing import page as page_package

SETUP = """
(await import("./small_device.js")).actAsSmallDevice();
const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
const texture = (width, height, layers) => {
    const made = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, made);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl.RGBA8UI, width, height, layers);
    return made;
};
const use = (declarations, value) => {
    const program = gl.createProgram();
    const fragment = `precision highp float; ${declarations} void main() { color = ${value}; }`;
    for (const [kind, source] of [[gl.VERTEX_SHADER, "void main() {}"], [gl.FRAGMENT_SHADER, fragment]]) {
        const shader = gl.createShader(kind);
        gl.shaderSource(shader, `#version 300 es\\n${source}`);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
};
const range = (n) => [...Array(n).keys()];
gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
"""

# JavaScript that uses n of something, and the most that the profile allows.
LIMITS = {
    "texture(n, 1, 1)": 2048,
    "texture(1, n, 1)": 2048,
    "texture(1, 1, n)": 256,
    "gl.viewport(0, 0, n, 1)": 2048,
    "gl.drawBuffers(range(n).map((i) => gl.COLOR_ATTACHMENT0 + i))": 4,
    "gl.framebufferTextureLayer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + n - 1, texture(1, 1, 1), 0, 0)": 4,
    "gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());"
    "gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, new ImageData(n, 1))": 2048,
    "use(`layout(location = ${n - 1}) out vec4 color;`, 'vec4(1)')": 4,
    "use(`out vec4 color; uniform vec4 u[${n}];`, 'u[int(gl_FragCoord.x)]')": 224,
    "use(`out vec4 color; uniform sampler2D s[${n}];`,"
    "range(n).map((i) => `texture(s[${i}], vec2(0))`).join('+'))": 16,
}


@pytest.fixture
def run(page):
    script = Path(page_package.__file__).with_name("small_device.js")
    with Server({"index.html": b"", "small_device.js": script}) as server:
        page.goto(server.url)
        yield lambda body, n=None: page.evaluate(f"async (n) => {{ {SETUP} {body} }}", n)


def test_reports_the_floors(run):
    floors = {
        "MAX_TEXTURE_SIZE": 2048,
        "MAX_DRAW_BUFFERS": 4,
        "MAX_COLOR_ATTACHMENTS": 4,
        "MAX_TEXTURE_IMAGE_UNITS": 16,
        "MAX_ARRAY_TEXTURE_LAYERS": 256,
        "MAX_FRAGMENT_UNIFORM_VECTORS": 224,
    }
    assert {name: run(f"return gl.getParameter(gl.{name})") for name in floors} == floors
    for name in ("EXT_color_buffer_float", "EXT_float_blend", "KHR_parallel_shader_compile"):
        assert run(f"return gl.getExtension('{name}')") is None
        assert name not in run("return gl.getSupportedExtensions()")


def test_allows_each_limit_and_throws_past_it(run):
    for code, limit in LIMITS.items():
        attempt = f"try {{ {code}; return gl.getError(); }} catch (error) {{ return error.message; }}"
        assert run(attempt, limit) == 0, code
        assert run(attempt, limit + 1).endswith(f"over {limit}"), code


def test_cannot_draw_to_floats(run):
    status = """gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
        gl.getExtension("EXT_color_buffer_float");
        gl.texStorage2D(gl.TEXTURE_2D, 1, gl[n], 1, 1);
        const made = gl.getParameter(gl.TEXTURE_BINDING_2D);
        gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, made, 0);
        return gl.checkFramebufferStatus(gl.FRAMEBUFFER) === gl.FRAMEBUFFER_COMPLETE;"""
    assert [run(status, name) for name in ("RGBA32UI", "RGBA32F", "RGBA16F")] == [True, False, False]

"""Every kind of shader, through Khronos's reference compiler. Drivers forgive much that it does not."""

import importlib
import pkgutil
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from kernel_samples import (
    TYPES,
    conversions,
    decoding,
    elementwise_rows,
    own_kernels,
    products,
    transforms,
    views_and_folds,
    windows,
    writes,
)
from lowered import DEVICES, launches_of, unknown

import pywebgl as pw
from pywebgl._backends.webgl import kernels
from pywebgl._backends.webgl.kernels import library


def complaints(fragments, vertices=()):
    """What glslangValidator has against the shaders, with the first that it refuses; "" if nothing."""
    validator = shutil.which("glslangValidator")
    assert validator, "glslangValidator is missing: install Debian's glslang-tools, or Homebrew's glslang"
    named = {f"{at}.frag": text for at, text in enumerate(fragments)}
    named |= {f"{at}.vert": text for at, text in enumerate(vertices)}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in named.items():
            Path(folder, name).write_text(text, "utf-8")
        result = subprocess.run([validator, *named], cwd=folder, capture_output=True, text=True)
    found = re.search(r"^(\S+)\n(?:ERROR|WARNING).*", result.stdout, re.MULTILINE)
    if found:
        return f"{found[0]}\n{named.get(found[1])}"
    return f"status {result.returncode}: {result.stdout}{result.stderr}" if result.returncode else ""


def assert_highp(source):
    """Only a phone shows the difference: there, the defaults are 16 bits for ints and less for samplers."""
    assert source.startswith("#version 300 es\n"), source
    assert not re.search(r"\b(mediump|lowp)\b", source), source
    for kind in {"float", "int", *re.findall(r"uniform (\w*sampler\w+)", source)}:
        assert f"precision highp {kind};" in source, source


@pytest.fixture(scope="module")
def shaders():
    def on(device, arrays):
        return [launch.shader for launch in launches_of(arrays, DEVICES[device])]

    found = on(
        "phone",
        [
            *elementwise_rows(),
            *conversions(),
            *own_kernels(),
            *decoding(),
            *transforms("float32"),
            *transforms("float64"),
        ],
    )
    found += on("mesa", [unknown(16, 16) @ unknown(16, 16)])
    devices = ["software", "phone", "two-targets", "one-target"]
    for device, dtypes in zip(devices, [TYPES[::2], TYPES[:1], TYPES[1:2], TYPES[3:4]], strict=True):
        for dtype in dtypes:
            numeric = [] if dtype == "bool" else [*products(dtype), *windows(dtype)]
            found += on(device, [*views_and_folds(dtype), *writes(dtype), *numeric])
    return {shader: shader.source() for shader in dict.fromkeys(found)}


def test_the_sample_has_every_template_and_library_function(shaders):
    modules = [
        importlib.import_module(f"{kernels.__name__}.{module.name}")
        for module in pkgutil.iter_modules(kernels.__path__)
    ]
    classes = {x for module in modules for x in vars(module).values() if isinstance(x, type)}
    seen = {type(part) for shader in shaders for part in (shader.template, *shader.template)}
    assert {x for x in classes if hasattr(x, "glsl") and hasattr(x, "_fields")} - seen == set()
    words = set(re.findall(r"\w+", "".join(shaders.values())))
    for file in Path(library.__file__).parent.glob("*.glsl"):
        assert library.parse(file.read_text("utf-8")).keys() - words == set(), file.name


def test_elementwise_functions_have_no_loops():
    for launch in launches_of(list(elementwise_rows()), DEVICES["phone"]):
        assert not re.search(r"\b(for|while)\b", launch.shader.source())


def test_generated_shaders_are_valid_and_declare_highp(shaders):
    for source in shaders.values():
        assert_highp(source)
    points = [source for source in shaders.values() if "VERTEX_STAGE" in source]
    vertices = [source.replace("\n", "\n#define VERTEX_STAGE\n", 1) for source in points]
    assert vertices and complaints(shaders.values(), vertices) == ""


def test_no_shader_uses_a_built_in_function_that_metal_spoils(shaders):
    for source in shaders.values():
        assert not re.search(r"\b(mix|isnan|isinf)\(", source), source


def test_float_literals_survive_firefox(shaders):
    """Its parser reads what is under 1e-37 as 0 and the largest float as infinite, and it keeps 8 digits."""
    text = re.sub("//.*", "", "\n".join(shaders.values()))
    numbers = {float(found) for found in re.findall(r"\b\d+(?:\.\d*(?:e[-+]?\d+)?|e[-+]?\d+)", text)} - {0}
    assert len(numbers) > 50
    for number in numbers:
        assert 1e-37 <= number <= 3.4e38
        assert number.is_integer() or np.float32(f"{float(np.float32(number)):.8g}") == np.float32(number)


@pytest.mark.parametrize(
    "fault", ["float x = 1;", "int filter;", "ivec4 x = mix(ivec4(0), ivec4(1), bvec4(0));"]
)
def test_the_validator_holds_shaders_to_es_300(fault):
    assert "ERROR" in complaints([f"#version 300 es\nprecision highp float;\nvoid main() {{ {fault} }}"])


@pytest.mark.browser
def test_all_that_reaches_the_driver_from_start_up_on(host):
    """With the vertex shaders, the self-check, pictures, and the trial of a user's kernel."""
    import js
    from gl_faults import faulty_driver

    js.seenShaders = js.Array.new()
    record = "(gl, real, shader, source) => { seenShaders.push(source); real(shader, source); }"
    with faulty_driver(shaderSource=record):
        canvas = js.OffscreenCanvas.new(1, 1)
        pw.draw(pw.full((2, 3, 3), 7, "uint8"), canvas)
        double = pw.kernel("return 2u * a(i);", index="i", inputs="a")
        assert double(pw.from_image(canvas).ravel()).numpy().tolist() == [14] * 18
    sources = set(js.seenShaders)
    vertices = [source for source in sources if "gl_Position" in source]
    fragments = list(sources.difference(vertices))
    assert vertices and len(fragments) >= 5
    for source in fragments:  # in a vertex shader, highp is the default
        assert_highp(source)
    assert host(complaints, fragments, vertices) == ""

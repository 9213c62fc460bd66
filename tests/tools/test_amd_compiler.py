"""The benchmark's shaders fit in the registers of an AMD GPU, as RADV compiles them."""

import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="RADV is a driver for Linux")


@pytest.fixture
def amd(pytestconfig):
    """In a process of its own, since a driver may end the one that loads it."""

    def run(*arguments):
        command = [sys.executable, "-m", "benchmarks.amd", *arguments]
        done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=900)
        return done.returncode, done.stdout + done.stderr

    return run


def shader(body):
    return f"""#version 300 es
        precision highp float;
        precision highp int;
        precision highp usampler2DArray;
        uniform ivec4 u[1];
        uniform usampler2DArray a;
        layout(location = 0) out uvec4 target0;
        uvec4 fetch(int x, int y) {{ return texelFetch(a, ivec3(x, y + int(gl_FragCoord.y), 0), 0); }}
        void main() {{ {body} }}"""


def accumulating(count):
    """Keeps four times `count` values alive through a loop."""
    return shader(
        "".join(f"uvec4 s{at} = fetch({at}, 0);" for at in range(count))
        + "for (int n = 0; n < u[0].x; n++) { uvec4 x = fetch(0, n);"
        + "".join(f"s{at} = s{at} * x + x;" for at in range(count))
        + f"}} target0 = {' ^ '.join(f's{at}' for at in range(count))};"
    )


INDEXED = shader("""uvec4 kept[512];
    for (int n = 0; n < u[0].x; n++) kept[fetch(1, n).x & 511u] = fetch(0, n);
    target0 = kept[fetch(2, 0).x & 511u];""")


def test_a_spill_and_scratch_memory_fail_the_check(amd, tmp_path):
    texts = {"fits": accumulating(40), "spills": accumulating(80), "indexed": INDEXED}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    status, output = amd(*(f"--shader={tmp_path / name}" for name in texts))
    assert status == 1 and sorted(re.findall(r"- Shader: (\w+)", output)) == ["indexed", "spills"], output
    rows = {
        name: list(map(int, rest.split("|"))) for name, rest in re.findall(r"\| (\w+) \| (\d.*) \|", output)
    }
    assert 160 <= rows["fits"][0] < 256 and rows["fits"][1:4] == [0, 0, 0]
    assert rows["spills"][1] >= 4 * 80 - 256  # the GPU has 256 vector registers
    assert rows["indexed"][1] == 0 and rows["indexed"][3] > 0


@pytest.mark.parametrize(
    ("workloads", "least"),
    [(["matmul512", "conv3x3", "stem", "depthwise"], 8), pytest.param([], 150, marks=pytest.mark.slow)],
    ids=["sample", "all"],
)
def test_no_shader_of_the_benchmark_spills(amd, workloads, least):
    status, output = amd(*workloads)
    assert status == 0 and "RADV NAVI21" in output, output
    assert int(re.search(r"Of (\d+) programs, none spills", output)[1]) >= least

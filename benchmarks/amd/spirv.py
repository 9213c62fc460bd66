"""A WebGL shader as SPIR-V for Vulkan, with its uniforms in a block, as ANGLE has them."""

import itertools
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path


@cache
def to_spirv(source: str, stage: str) -> bytes:
    """`stage` is "vert" or "frag". The uniforms get binding 0, and the samplers those after it."""
    bindings = itertools.count(1)
    text = source.replace("#version 300 es", "#version 310 es").replace("gl_VertexID", "gl_VertexIndex")
    text = re.sub(r"uniform (ivec4 u\[\d+\];)", r"layout(std140, binding = 0) uniform Uniforms { \1 };", text)
    text = re.sub(r"uniform \w*sampler", lambda found: f"layout(binding = {next(bindings)}) {found[0]}", text)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "shader.spv")
        command = ["glslangValidator", "-V", "--auto-map-locations", "--stdin", "-S", stage, "-o", output]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        if done.returncode:
            raise ValueError(f"glslangValidator refused a shader:\n{done.stdout}{done.stderr}")
        return output.read_bytes()

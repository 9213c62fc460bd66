"""A model loads only the operators that it uses, and only their formulas from `nn`."""

import subprocess
import sys

from model_text import build

SCRIPT = """
import sys
from pywebgl.onnx import InferenceSession

def loaded():
    print(*[name for name in sys.modules if name.startswith(("pywebgl.nn", "pywebgl.onnx._ops."))])

loaded()
InferenceSession(sys.stdin.buffer.read()).run(None, {"x": [1.0]})
loaded()
"""


def test_only_what_a_model_uses_is_imported():
    model = build("g (float[1] x) => (float[1] y) { y = Elu(x) }")
    output = subprocess.run([sys.executable, "-c", SCRIPT], input=model, capture_output=True, check=True)
    before, after = (set(line.split()) for line in output.stdout.decode().splitlines())
    assert not [name for name in before if ".nn" in name or name.endswith("activations")]
    assert {name.rpartition(".")[2] for name in after - before} == {
        *("activations", "common", "nn", "_later", "functional", "_activations", "_arguments", "_positions")
    }

"""The files that the manual's samples take the reader to have."""

import shutil

import numpy as np
from onnx import numpy_helper, parser

from pywebgl._tools.downloads.assets import asset

MODELS = {
    "model.onnx": """classifier (float[batch, 4] x) => (float[batch, 3] scores) {
        logits = MatMul(x, weight)
        scores = Softmax(logits)
    }""",
    "decoder.onnx": """decoder (int64[1, new] input_ids, float[1, old, 3] past)
        => (float[1, new, 3] logits, float[1, all, 3] present) {
        logits = Gather(weight, input_ids)
        present = Concat<axis = 1>(past, logits)
    }""",
}


def write_files(folder):
    shutil.copy(asset("chelsea.png"), folder / "photo.png")
    weight = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    for name, text in MODELS.items():
        model = parser.parse_model('<ir_version: 10, opset_import: ["": 18]>' + text)
        model.graph.initializer.append(numpy_helper.from_array(weight, "weight"))
        (folder / name).write_bytes(model.SerializeToString())

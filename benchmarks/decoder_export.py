"""SmolLM2 for ONNX Runtime, in the fused operators that its own exporter of language models uses."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import load_file

from pywebgl._tools.downloads.assets import cache_dir

KINDS = ("float32", "int8", "q4")
_POSITIONS = 512
_MICROSOFT = "com.microsoft"


def exported(folder: Path, kind: str) -> Path:
    """The model in `folder`, from the download cache if it has been exported before."""
    path = cache_dir() / "exports" / f"smollm2-{folder.name[:8]}-{kind}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as partial:
            onnx.save(_Writer(folder, kind).model(), Path(partial, path.name))
            Path(partial, path.name).rename(path)
    return path


class _Writer:
    def __init__(self, folder: Path, kind: str) -> None:
        self.config, self.kind = json.loads((folder / "config.json").read_text()), kind
        self.weights = {k: x.float().numpy() for k, x in load_file(folder / "model.safetensors").items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, op: str, *inputs: str | np.ndarray, more: tuple[str, ...] = (), **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(op, names, [f"n{len(self.nodes)}", *more], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, x: str, *names: str) -> str:
        w = np.concatenate([self.weights[f"model.{name}.weight"] for name in names])
        if self.kind == "float32":
            return self.node("MatMul", x, w.T)
        if self.kind == "int8":  # which rounds the activations to 8 bits as well
            scales = np.abs(w).max(1) / 127
            codes = np.rint(w.T / scales).astype(np.int8)
            return self.node("DynamicQuantizeMatMul", x, codes, scales, domain=_MICROSOFT)
        blocks = w.reshape(len(w), -1, 32)
        scales = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1) / -8
        codes = np.clip(np.rint(blocks / np.where(scales == 0, 1, scales)) + 8, 0, 15).astype(np.uint8)
        sizes = {"N": len(w), "K": w.shape[1], "bits": 4, "block_size": 32, "accuracy_level": 4}
        pairs = codes[..., ::2] | codes[..., 1::2] << 4
        return self.node("MatMulNBits", x, pairs, scales.ravel(), domain=_MICROSOFT, **sizes)

    def norm(self, x: str, name: str) -> str:
        gain = self.weights[f"model.{name}.weight"]
        return self.node("SimplifiedLayerNormalization", x, gain, epsilon=self.config["rms_norm_eps"])

    def model(self) -> onnx.ModelProto:
        config, node = self.config, self.node
        heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
        size = config["hidden_size"] // heads
        angles = np.arange(_POSITIONS)[:, None] / config["rope_theta"] ** (np.arange(0, size, 2) / size)
        turns = [self.constant(f(angles).astype(np.float32)) for f in (np.cos, np.sin)]
        table = self.weights["model.embed_tokens.weight"].astype(np.float16)  # as exact as the file's
        x, caches = node("Cast", node("Gather", table, "ids"), to=TensorProto.FLOAT), []
        for at in range(config["num_hidden_layers"]):
            layer, pair = f"layers.{at}", (f"keys{at}", f"values{at}")
            caches += pair
            y = self.norm(x, f"{layer}.input_layernorm")
            y = node(
                "GroupQueryAttention",
                self.linear(y, *(f"{layer}.self_attn.{part}_proj" for part in "qkv")),
                *("", "", *(f"past_{name}" for name in pair), "last", "total", *turns),
                more=pair,
                domain=_MICROSOFT,
                num_heads=heads,
                kv_num_heads=shared,
                do_rotary=1,
            )
            x = node("Add", x, self.linear(y, f"{layer}.self_attn.o_proj"))
            y = self.norm(x, f"{layer}.post_attention_layernorm")
            gate, up = (self.linear(y, f"{layer}.mlp.{part}_proj") for part in ("gate", "up"))
            y = node("Mul", node("Mul", gate, node("Sigmoid", gate)), up)
            x = node("Add", x, self.linear(y, f"{layer}.mlp.down_proj"))
        last = self.norm(node("Gather", x, np.array([-1]), axis=1), "norm")
        token = node("ArgMax", self.linear(last, "embed_tokens"), axis=-1, keepdims=0)
        value, real = helper.make_tensor_value_info, TensorProto.FLOAT
        inputs = [
            value("ids", TensorProto.INT64, [1, "count"]),
            value("last", TensorProto.INT32, [1]),
            value("total", TensorProto.INT32, []),
            *(value(f"past_{name}", real, [1, shared, "past", size]) for name in caches),
        ]
        outputs = [value(token, TensorProto.INT64, [1, 1]), *(value(name, real, None) for name in caches)]
        graph = helper.make_graph(self.nodes, "smollm2", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

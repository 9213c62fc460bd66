"""A graph as an ONNX model, in the operators that ONNX Runtime Web's WebGL backend knows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from .graph import Graph, Ops, as_tuple, evaluate

_OPSET = 12  # the WebGL backend's reductions stop here


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.nodes: list[NodeProto] = []
        self.constants = dict(graph.weights)

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], name=output, **attributes))
        return output

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(value, dtype)
        return name

    def activate(self, x: str, activation: str | None) -> str:
        if activation == "relu6":
            return self.node("Clip", x, self.constant(0), self.constant(6))
        return self.node("Relu", x) if activation else x

    def conv(self, x: str, w: str, b: str, stride: int, padding: int, groups: int, activation: str) -> str:
        window = self.constants[w].shape[2:]
        spacing = {"strides": [stride] * len(window), "dilations": [1] * len(window)}
        pads = [padding] * 2 * len(window)
        y = self.node("Conv", x, w, b, kernel_shape=window, pads=pads, group=groups, **spacing)
        return self.activate(y, activation)

    def linear(self, x: str, w: str, b: str, activation: str | None) -> str:
        # MatMul has a packed WebGL kernel, which Gemm lacks.
        self.constants[w] = self.constants[w].T
        return self.activate(self.node("Add", self.node("MatMul", x, w), b), activation)

    def layer_norm(self, x: str, gain: str, shift: str, eps: float) -> str:
        node = self.node
        centred = node("Sub", x, node("ReduceMean", x, axes=[-1]))
        variance = node("ReduceMean", node("Mul", centred, centred), axes=[-1])
        normalised = node("Div", centred, node("Sqrt", node("Add", variance, self.constant(eps))))
        return node("Add", node("Mul", normalised, gain), shift)

    def topk(self, x: str, k: int) -> tuple[str, str]:
        self.nodes.append(helper.make_node("TopK", [x, self.constant([k], np.int64)], ["values", "indices"]))
        return "values", "indices"

    def ops(self) -> Ops:
        node = self.node
        return {
            "add": lambda a, b: node("Add", a, b),
            "conv2d": self.conv,
            "conv3d": self.conv,
            "global_mean": lambda x: node("Flatten", node("GlobalAveragePool", x)),
            "layer_norm": self.layer_norm,
            "linear": self.linear,
            "matmul": lambda a, b: node("MatMul", a, b),
            "max_pool2d": lambda x, size, stride, padding: node(
                "MaxPool", x, kernel_shape=[size] * 2, strides=[stride] * 2, pads=[padding] * 4
            ),
            "multiply": lambda a, b: node("Mul", a, b),
            "relu": lambda x: node("Relu", x),
            "reshape": lambda x, shape: node("Reshape", x, self.constant(shape, np.int64)),
            "softmax": lambda x: node("Softmax", x, axis=-1),
            # One axis at a time: a single reduction would be one fragment's loop over everything.
            "sum": lambda x: node("ReduceSum", node("ReduceSum", x, axes=[-1]), keepdims=0),
            "tanh": lambda x: node("Tanh", x),
            "topk": self.topk,
            "transpose": lambda x, axes: node("Transpose", x, perm=axes),
        }


def to_onnx(graph: Graph, outputs: Sequence[np.ndarray]) -> bytes | None:
    """The model's bytes, or None if an op has no translation. `outputs` give the results' shapes."""
    writer = _Writer(graph)
    ops = writer.ops()
    if any(step.op not in ops for step in graph.steps):
        return None
    names = as_tuple(evaluate(graph.steps, ops, {name: name for name in graph.inputs | graph.weights}))

    def describe(name: str, array: np.ndarray) -> Any:
        dtype = np.dtype(np.float32) if array.dtype.kind == "f" else array.dtype
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), array.shape)

    body = helper.make_graph(
        writer.nodes,
        "benchmark",
        [describe(*pair) for pair in graph.inputs.items()],
        [describe(*pair) for pair in zip(names, outputs, strict=True)],
        [numpy_helper.from_array(array, name) for name, array in writer.constants.items()],
    )
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=7)
    return model.SerializeToString()

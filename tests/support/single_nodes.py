"""Models of one node, with onnxruntime's answers to them."""

from typing import NamedTuple

import numpy as np

_rng = np.random.default_rng(0)


def floats(*shape):
    return _rng.standard_normal(shape).astype(np.float32)


def uniform(low, high, *shape):
    return _rng.uniform(low, high, shape).astype(np.float32)


def f32(values):
    return np.array(values, np.float32)


def i32(values):
    return np.array(values, np.int32)


def i64(values):
    return np.array(values, np.int64)


class Node(NamedTuple):
    operator: str
    opset: int
    inputs: tuple  # None leaves one out
    attributes: dict
    outputs: int

    @property
    def feeds(self):
        return {f"x{at}": x for at, x in enumerate(self.inputs) if x is not None}

    def __str__(self):
        shapes = ["-" if x is None else x.tolist() if x.size < 9 else x.shape for x in self.inputs]
        return f"{self.operator}-{self.opset} {shapes} {self.attributes}"


def node(operator, opset, *inputs, outputs=1, **attributes):
    return Node(operator, opset, inputs, attributes, outputs)


def model_of(node, constant=False, infer=True):
    """The model's bytes. Its inputs are feeds, or with `constant` initializers."""
    from onnx import helper, numpy_helper, shape_inference

    names = ["" if x is None else f"x{at}" for at, x in enumerate(node.inputs)]
    results = [f"y{at}" for at in range(node.outputs)]
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in node.feeds.items()
    ]
    graph = helper.make_graph(
        [helper.make_node(node.operator, names, results, **node.attributes)],
        "single",
        [] if constant else inputs,
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(x, name) for name, x in node.feeds.items() if constant],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", node.opset)], ir_version=10)
    if not infer:
        return model.SerializeToString()
    model = shape_inference.infer_shapes(model)
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
        output.type.tensor_type.elem_type = (
            output.type.tensor_type.elem_type or inputs[0].type.tensor_type.elem_type
        )
    return model.SerializeToString()


def with_answers(nodes, constant=False):
    """For each node, its model and onnxruntime's outputs."""
    import onnxruntime

    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    models = [model_of(node, constant) for node in nodes]
    return [
        (model, onnxruntime.InferenceSession(model, options).run(None, {} if constant else node.feeds))
        for node, model in zip(nodes, models, strict=True)
    ]

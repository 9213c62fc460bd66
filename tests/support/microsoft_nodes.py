"""Single nodes of onnxruntime's own operators."""

import numpy as np
from model_text import normal

rng = np.random.default_rng(0)
X, SKIP, V, W = normal(2, 5, 8), normal(2, 5, 8, seed=1), normal(8, seed=2), normal(8, 24, seed=3) / 3
TOKENS = rng.integers(5, size=(2, 5), dtype=np.int32)
MASK = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]], np.int32)
BYTES = rng.integers(256, size=(1, 3, 3, 8), dtype=np.uint8)
SIGNED = rng.integers(-64, 64, size=(8, 8), dtype=np.int8)
SCALE, ZERO = np.array(0.37, np.float32), np.array(9, np.uint8)
FOUR_BITS = {"K": 40, "N": 3, "bits": 4, "block_size": 16}

# (operator, inputs, attributes, the positions of the outputs to compare)
CASES = [
    ("Gelu", [X], {}, [0]),
    ("BiasGelu", [X, V], {}, [0]),
    ("FastGelu", [X, V], {}, [0]),
    ("QuickGelu", [X], {}, [0]),
    ("FusedMatMul", [X, SKIP], {"alpha": 0.5, "transB": 1}, [0]),
    ("LayerNormalization", [X, V, -V], {}, [0]),
    ("SimplifiedLayerNormalization", [X, V], {}, [0]),
    ("SimplifiedLayerNormalization", [X, V], {"stash_type": 1}, [0, 1]),
    ("FusedMatMul", [X, normal(5, 8, 3)], {"transBatchA": 1}, [0]),
    ("FusedMatMul", [X, normal(3, 2, 8)], {"transBatchB": 1, "transB": 1}, [0]),
    ("SkipLayerNormalization", [X, SKIP, V, -V, V / 2], {}, [0, 3]),
    ("SkipSimplifiedLayerNormalization", [X, SKIP, V], {}, [0, 3]),
    ("EmbedLayerNormalization", [TOKENS, MASK, X[0], X[1], SKIP[0], V, -V, MASK], {}, [0, 1, 2]),
    ("Attention", [X, W, W[0], MASK], {"num_heads": 2}, [0]),
    ("Attention", [X, W, W[0], MASK.sum(1, np.int32)], {"num_heads": 2, "unidirectional": 1}, [0]),
    (
        "Attention",
        [X, W, W[0], None, None, normal(2, 2, 5, 5)],
        {"num_heads": 2, "qkv_hidden_sizes": [6, 6, 12]},
        [0],
    ),
    ("Attention", [X, W, W[0], np.int32([5, 4, 1, 2])], {"num_heads": 2, "rotary_embedding_dim": 0}, [0]),
    ("Attention", [X, W, W[0], np.int32([5, 2, 0, 5, 7, 0, 5, 7])], {"num_heads": 2}, [0]),
    ("Attention", [X, W, W[0], np.int32([[1], [0]])], {"num_heads": 2}, [0]),
    ("Attention", [X, W, W[0], np.int32([[1]])], {"num_heads": 2}, [0]),
    ("Attention", [X, W, W[0], np.int32(normal(2, 5, 5) > -1)], {"num_heads": 2}, [0]),
    (
        "Attention",
        [X, W, W[0], np.int32([8, 6]), normal(2, 2, 2, 3, 4)],
        {"num_heads": 2, "unidirectional": 1},
        [0, 1],
    ),
    ("MatMulNBits", [normal(2, 40), BYTES[0], normal(9) / 8], FOUR_BITS | {"weight_prepacked": 0}, [0]),
    (
        "MatMulNBits",
        [normal(2, 48), BYTES[0], normal(9) / 8, None, np.arange(48, dtype=np.int32) % 3],
        FOUR_BITS | {"K": 48},
        [0],
    ),
    ("MatMulNBits", [normal(2, 40), BYTES[0, :0], normal(0), None, None, V[:3]], FOUR_BITS, [0]),
    (
        "QLinearGlobalAveragePool",
        [BYTES, SCALE, ZERO, np.array(0.41, np.float32), ZERO],
        {"channels_last": 1},
        [0],
    ),
    ("DynamicQuantizeMatMul", [X, SIGNED, abs(V) / 64, None, V], {}, [0]),
    ("MatMulIntegerToFloat", [BYTES[0], SIGNED, SCALE, abs(V) / 999, ZERO], {}, [0]),
    ("MatMulNBits", [normal(2, 40), BYTES[0], normal(9) / 8], FOUR_BITS, [0]),
    ("MatMulNBits", [normal(2, 40), BYTES[0], normal(9) / 8, BYTES.ravel()[:6], None, V[:3]], FOUR_BITS, [0]),
    (
        "QLinearAdd",
        [BYTES, SCALE, ZERO, BYTES[:, :1], np.array(0.113, np.float32), ZERO, SCALE, ZERO],
        {},
        [0],
    ),
    (
        "QLinearMul",
        [BYTES, SCALE, ZERO, BYTES[:, :1], np.array(0.013, np.float32), ZERO, SCALE, ZERO],
        {},
        [0],
    ),
    ("QLinearGlobalAveragePool", [BYTES, SCALE, ZERO, np.array(0.41, np.float32), ZERO], {}, [0]),
    ("QuantizeLinear", [X, SCALE, ZERO], {}, [0]),
    ("DequantizeLinear", [BYTES, SCALE, ZERO], {}, [0]),
]


def one_node(operator, inputs, attributes, outputs):
    """The first input is a feed, and the others are weights."""
    from onnx import ValueInfoProto, helper, numpy_helper

    names = ["" if x is None else f"x{at}" for at, x in enumerate(inputs)]
    results = [f"y{at}" if at in outputs else "" for at in range(max(outputs) + 1)]
    domain = "" if operator in ("LayerNormalization", "SimplifiedLayerNormalization") else "com.microsoft"
    graph = helper.make_graph(
        [helper.make_node(operator, names, results, domain=domain, **attributes)],
        "g",
        [
            helper.make_tensor_value_info(
                "x0", helper.np_dtype_to_tensor_dtype(inputs[0].dtype), inputs[0].shape
            )
        ],
        [ValueInfoProto(name=name) for name in results if name],
        [numpy_helper.from_array(x, name) for name, x in zip(names[1:], inputs[1:], strict=True) if name],
    )
    opsets = [helper.make_opsetid("", 14), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()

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

PAST, OTHER_PAST = normal(2, 2, 3, 4, seed=4), normal(2, 2, 3, 4, seed=5)
TURNS = normal(12, 8, seed=6)
HEADS = {"num_heads": 4, "kv_num_heads": 2}
CODES = rng.integers(256, size=(6, 32), dtype=np.uint8)


def grouped(count, room, lengths, *more, packed=False, turned=8, **attributes):
    """GroupQueryAttention for two sequences that reach those lengths, with heads of 16."""
    q, k, v = (normal(2, count, 16 * heads, seed=seed) for seed, heads in enumerate((4, 2, 2)))
    past = [normal(2, 2, room, 16, seed=seed) if room else None for seed in (3, 4)]
    tables = [f(TURNS[:, :turned]) if attributes.get("do_rotary") else None for f in (np.cos, np.sin)]
    inputs = [np.concatenate([q, k, v], 2), None, None] if packed else [q, k, v]
    sizes = [np.int32(lengths) - 1, np.array(max(lengths), np.int32)]
    return "GroupQueryAttention", [*inputs, *past, *sizes, *tables, *more], HEADS | attributes, [0, 1, 2]


def quantised_lstm(ways, scales, **attributes):
    """Of one sequence, because onnxruntime's rounding depends on how its threads share a batch."""
    weights = [rng.integers(-64, 64, size=(ways, rows, 12), dtype=np.int8) for rows in (8, 3)]
    scaling = [np.full(scales, 0.01, np.float32) + abs(normal(*scales)) / 300, np.zeros(scales, np.int8)]
    inputs = [
        X[0][:, None],
        *weights,
        normal(ways, 24),
        None,
        normal(ways, 1, 3),
        None,
        None,
        *scaling,
        *scaling,
    ]
    return "DynamicQuantizeLSTM", inputs, {"hidden_size": 3, **attributes}, [0, 1, 2]


# Decoders' operators, and those that are fused from several.
FUSED_CASES = [
    grouped(5, 0, [5, 5]),
    grouped(1, 6, [7, 4], do_rotary=1, packed=True),
    grouped(1, 9, [7, 4], do_rotary=1, rotary_interleaved=1, scale=0.3),
    grouped(1, 6, [7, 7], local_window_size=3),
    grouped(5, 0, [5, 5], local_window_size=2, softcap=1.5),
    grouped(5, 0, [5, 5], causal=0),
    grouped(1, 6, [7, 7], smooth_softmax=1),
    grouped(1, 6, [7, 7], np.int64([[2], [9]]), normal(2, 1, 1, 7), do_rotary=1),
    grouped(1, 6, [7, 7], None, None, normal(4)),
    (*grouped(1, 6, [7, 7], qk_output=1)[:3], [0, 1, 2, 3]),
    (*grouped(1, 6, [7, 7], qk_output=2)[:3], [0, 1, 2, 3]),
    ("MultiHeadAttention", [X, SKIP[:, :4], -SKIP[:, 1:], W[0]], {"num_heads": 2}, [0]),
    ("MultiHeadAttention", [X, SKIP, -SKIP, None, MASK, normal(1, 2, 5, 5)], {"num_heads": 2}, [0]),
    ("MultiHeadAttention", [X, PAST, OTHER_PAST, W[0]], {"num_heads": 2, "scale": 0.2}, [0]),
    (
        "MultiHeadAttention",
        [X, SKIP, -SKIP, W[0], None, None, PAST, OTHER_PAST],
        {"num_heads": 2, "unidirectional": 1},
        [0, 1, 2, 3],
    ),
    ("RotaryEmbedding", [X, np.int64([3]), TURNS[:, :2], TURNS[:, 2:4]], {}, [0]),
    (
        "RotaryEmbedding",
        [PAST, np.int64(TOKENS[:, :3]), TURNS[:, :2], TURNS[:, 2:4]],
        {"interleaved": 1},
        [0],
    ),
    (
        "RotaryEmbedding",
        [X, np.int64(TOKENS), TURNS[:, :1], TURNS[:, 1:2]],
        {"num_heads": 2, "rotary_embedding_dim": 2},
        [0],
    ),
    ("GatherBlockQuantized", [CODES, TOKENS, normal(6, 2)], {"block_size": 32}, [0]),
    ("GatherBlockQuantized", [CODES, TOKENS - 3, normal(6, 4), CODES[:, :2]], {"block_size": 16}, [0]),
    ("GatherBlockQuantized", [CODES, TOKENS, normal(6, 2), CODES[:, :2]], {"block_size": 16, "bits": 8}, [0]),
    ("FusedConv", [X, normal(3, 5, 2), V[:3]], {"activation": "Relu"}, [0]),
    ("FusedConv", [X, normal(3, 5, 2), None, normal(2, 3, 7)], {"activation": "Tanh"}, [0]),
    ("FusedConv", [X, normal(3, 5, 2)], {"activation": "Clip", "activation_params": [-1.0, 0.5]}, [0]),
    ("FusedConv", [X, normal(3, 5, 2)], {"activation": "HardSigmoid", "activation_params": [0.3, 0.4]}, [0]),
    ("FusedConv", [X, normal(3, 5, 2)], {"activation": "LeakyRelu", "activation_params": [0.3]}, [0]),
    quantised_lstm(1, (1,)),
    quantised_lstm(2, (2, 12), direction="bidirectional"),
]


def one_node(operator, inputs, attributes, outputs):
    """The first input is a feed, and the others are weights."""
    from onnx import ValueInfoProto, helper, numpy_helper

    names = ["" if x is None else f"x{at}" for at, x in enumerate(inputs)]
    results = [f"y{at}" if at in outputs else "" for at in range(max(outputs) + 1)]
    domain = "" if operator in ("LayerNormalization", "SimplifiedLayerNormalization") else "com.microsoft"

    def declared(name):
        untold = operator == "MultiHeadAttention"  # onnxruntime cannot infer the type of its scores
        return helper.make_tensor_value_info(name, 1, None) if untold else ValueInfoProto(name=name)

    graph = helper.make_graph(
        [helper.make_node(operator, names, results, domain=domain, **attributes)],
        "g",
        [
            helper.make_tensor_value_info(
                "x0", helper.np_dtype_to_tensor_dtype(inputs[0].dtype), inputs[0].shape
            )
        ],
        [declared(name) for name in results if name],
        [numpy_helper.from_array(x, name) for name, x in zip(names[1:], inputs[1:], strict=True) if name],
    )
    opsets = [helper.make_opsetid("", 14), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()

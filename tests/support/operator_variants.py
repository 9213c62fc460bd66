"""What ONNX's node cases leave out: older opsets, combinations of attributes, and realistic sizes."""

from itertools import product

import numpy as np
from single_nodes import f32, floats, i32, i64, node, uniform

REDUCTIONS = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp")
TRANSFORMS = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")
AUTO_PADS = ("VALID", "SAME_UPPER", "SAME_LOWER")


def older_opsets():
    x, channel = floats(2, 4, 5, 6), floats(4)
    for name in ("Softmax", "LogSoftmax", "Hardmax"):
        yield from (node(name, 7, x), node(name, 11, x, axis=-2), node(name, 13, x, axis=1))
    for name in REDUCTIONS:
        yield node(f"Reduce{name}", 7, abs(x), axes=[1, 3], keepdims=0)
        yield node(f"Reduce{name}", 12, abs(x[:1, :1]), keepdims=1)
    yield from (node("ReduceSum", 13, x, i64([-1])), node("ReduceMean", 17, x, axes=[-1]))
    yield from (node("Clip", 7, x, min=-0.5, max=0.25), node("Clip", 10, x, max=0.0))
    yield node("Clip", 11, x, None, f32(0.5))
    for mode in ("constant", "reflect", "edge"):
        yield node("Pad", 7, x, pads=[0, 0, 1, 2, 0, 0, 3, 0], mode=mode, value=1.5)
        yield node("Pad", 11, x, i64([0, 0, -1, 2, 0, 0, 2, -2]), f32(-np.inf), mode=mode)
    yield from (node("TopK", 7, x, k=3, axis=2, outputs=2), node("TopK", 10, x, i64([2]), outputs=2))
    for mode in ("nearest", "linear"):
        yield node("Upsample", 7, x, scales=[1.0, 1.0, 2.0, 1.5], mode=mode)
        yield node("Upsample", 9, x, f32([1, 1, 1.7, 3]), mode=mode)
        for scales in ([0.6, 0.7], [2.5, 1.2], [0.6, 2.5]):
            yield node("Resize", 10, x, f32([1, 1, *scales]), mode=mode)
    yield node(
        "Resize", 11, x, f32([]), f32([1, 1, 2, 0.6]), coordinate_transformation_mode="tf_half_pixel_for_nn"
    )
    yield node("Resize", 11, x, f32([]), f32([]), i64([2, 4, 7, 3]), mode="linear")
    for opset in (7, 9, 15):
        yield node("BatchNormalization", opset, x, channel, -channel, channel / 2, abs(channel), epsilon=0.01)
    yield node("BatchNormalization", 7, x, x[0], x[1], -x[0], abs(x[1]), spatial=0)
    yield node("GroupNormalization", 21, x, channel, -channel, num_groups=2)
    yield from (node("Dropout", 7, x, ratio=0.3), node("Dropout", 10, x), node("Dropout", 12, x, outputs=2))
    yield node("Gemm", 7, floats(5, 3), floats(4, 5), channel, transA=1, transB=1, alpha=0.5, beta=2.0)
    yield node("Scatter", 9, x[0, 0], i64([[1, 3], [0, 5]]), floats(2, 2), axis=1)
    yield from (node("ArgMax", 7, x, axis=2), node("DepthToSpace", 7, x, blocksize=2))
    yield from (node("PRelu", 7, x, floats(4, 1, 1)), node("LRN", 7, x, size=3, alpha=0.5))
    yield node("OneHot", 11, i64([[0, -1], [5, 2]]), i64(4), f32([-1, 3]), axis=1)
    yield node("GridSample", 16, x, uniform(-1.3, 1.3, 2, 3, 4, 2), mode="bilinear")
    yield node("DFT", 17, floats(2, 12, 5, 2))
    yield node("HammingWindow", 17, i64(9), periodic=0)
    for alpha in (1.0, 2.0, 1e-7, 1e20):
        yield node("LeakyRelu", 7, x, alpha=alpha)


def integers():
    a, b = i32([-11, 11, -11, 11, 0, 821892087, -(2**31)]), i32([3, -3, -3, 3, -2, 2, 7])
    yield from (node("Div", 14, a, b), node("Mod", 13, a, b), node("Mod", 13, a, b, fmod=1))
    yield from (node("Pow", 15, i64([3, -3, 7]), exponent) for exponent in (i64([19, 5, 0]), f32([2, 3, 10])))
    yield from (node("Pow", 15, f32([-2, 0, 1.5]), f32(exponent)) for exponent in (0, 2, [[3]], -1))
    yield from (node("ReduceMean", 13, i32([[-7, 2], [7, 2]]), axes=[1]), node("ReduceProd", 13, b))
    yield node("Pow", 15, f32([-1, -1, -2]), i64([2**24 + 1, 2**24 + 2, -3]))
    yield node("Cast", 13, f32([-1.9, 1.9, 0, 2e9]), to=7)
    yield node("Cast", 13, i64([-1, 0, 256]), to=9)
    yield node("Clip", 13, a.astype(np.int64), i64(-5), i64(2**31 - 1))
    yield node("CumSum", 14, a[:5], i64(0), exclusive=1, reverse=1)
    yield node("Where", 16, a > 0, a, b[:1])
    yield node("ScatterND", 13, i64([1, 2, 3, 4]), i64([[3], [-4]]), i64([7, 8]))


def convolutions():
    for rank in (1, 2, 3):
        x, size = floats(2, 4, *(9, 8, 7)[:rank]), (3, 2, 4)[:rank]
        strides, dilations, pads = (2, 3, 1)[:rank], (2, 1, 2)[:rank], (1, 0, 2)[:rank] + (2, 1, 1)[:rank]
        paths = [{"auto_pad": mode} for mode in AUTO_PADS] + [{"pads": pads, "dilations": dilations}]
        for path, group in product(paths, (1, 2, 4)):
            settings = {"strides": strides, "group": group, **path}
            yield node("Conv", 11, x, floats(8, 4 // group, *size), floats(8), **settings)
            if min(np.subtract(size, strides)) >= 0 or "SAME" not in path.get("auto_pad", ""):
                yield node("ConvTranspose", 11, x, floats(4, 3, *size), floats(3 * group), **settings)
        weight, extra = floats(4, 3, *size), (1, 2, 0)[:rank]
        yield node("ConvTranspose", 7, x, weight, strides=strides, pads=pads, output_padding=extra)
        yield node("ConvTranspose", 11, x, weight, strides=strides, output_shape=(16, 22, 9)[:rank])


def pools():
    for rank, ceil_mode in product((1, 2, 3), (0, 1)):
        x, pads = floats(2, 3, *(10, 8, 7)[:rank]), (1, 0, 2)[:rank] + (2, 1, 1)[:rank]
        window = {"kernel_shape": (3, 3, 4)[:rank], "strides": (2, 3, 2)[:rank], "ceil_mode": ceil_mode}
        paths = [{"pads": pads}, {"pads": pads, "dilations": (2, 1, 2)[:rank]}]
        for path in paths + [{"auto_pad": mode} for mode in AUTO_PADS]:
            yield node("MaxPool", 12, x, outputs=2, storage_order=ceil_mode, **window, **path)
            yield from (node("AveragePool", 19, x, count_include_pad=n, **window, **path) for n in (0, 1))
            yield node("LpPool", 18, x, p=3, **window, **path)
    yield node("MaxPool", 7, x, kernel_shape=(2, 2, 2))
    yield node("AveragePool", 7, x, kernel_shape=(3, 3, 3), pads=[1] * 6)
    yield node(
        "Col2Im",
        18,
        floats(2, 12, 16),
        i64([7, 6]),
        i64([2, 3]),
        strides=[2, 1],
        pads=[1, 1, 1, 1],
        dilations=[1, 2],
    )


def resizes():
    x = floats(1, 2, 10, 7)
    targets = [(f32([1, 1, *scales]),) for scales in ([2, 3], [0.7, 0.6], [1.2, 2.5])]
    targets += [(None, i64([1, 2, *sizes])) for sizes in ([23, 21], [4, 1], [15, 5])]
    modes = [{"nearest_mode": mode} for mode in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")]
    modes += [
        {"mode": "linear"},
        {"mode": "cubic"},
        {"mode": "cubic", "exclude_outside": 1, "cubic_coeff_a": -0.5},
    ]
    for target, transform, mode in product(targets, TRANSFORMS, modes):
        yield node("Resize", 19, x, None, *target, coordinate_transformation_mode=transform, **mode)
    for target, mode in product(targets, ("linear", "cubic")):
        yield node("Resize", 19, x, None, *target, mode=mode, antialias=1, exclude_outside=1)
    for mode in ("nearest", "linear"):
        crop = {
            "coordinate_transformation_mode": "tf_crop_and_resize",
            "extrapolation_value": 9.0,
            "mode": mode,
        }
        yield node("Resize", 19, x, f32([0, 0, -0.2, 0.3, 1, 1, 0.9, 1.3]), None, i64([1, 2, 6, 5]), **crop)
        yield node("Resize", 19, floats(1, 2, 3, 4, 5), None, f32([1, 1, 2, 1.5, 0.5]), mode=mode)


def samples():
    x = floats(2, 4, 6, 7)
    for mode, padding, corners in product(
        ("nearest", "linear", "cubic"), ("zeros", "border", "reflection"), (0, 1)
    ):
        settings = {"mode": mode, "padding_mode": padding, "align_corners": corners}
        yield node("GridSample", 20, x, uniform(-2.5, 2.5, 2, 5, 3, 2), **settings)
        if mode != "cubic":
            yield node("GridSample", 20, floats(2, 2, 3, 4, 5), uniform(-2, 2, 2, 2, 3, 4, 3), **settings)
    starts = uniform(-4, 10, 9, 2)
    regions, images = np.hstack([starts, starts + uniform(0, 12, 9, 2)]), i64([0, 1, 1] * 3)
    for opset, mode, ratio in product((10, 16), ("avg", "max"), (0, 2)):
        bins = {"output_height": 2, "output_width": 3, "sampling_ratio": ratio}
        yield node("RoiAlign", opset, x, regions, images, mode=mode, spatial_scale=0.5, **bins)
    yield node(
        "MaxRoiPool", 7, x, np.hstack([f32(images[:, None]), regions]), pooled_shape=[2, 3], spatial_scale=0.5
    )
    operands = x, floats(6, 2, 3, 2), floats(2, 24, 3, 7), floats(6), floats(2, 12, 3, 7)
    yield node(
        "DeformConv",
        19,
        *operands,
        group=2,
        offset_group=2,
        strides=[2, 1],
        pads=[1, 1, 1, 1],
        dilations=[1, 2],
    )


def recurrences():
    for (name, gates), direction in product(
        (("RNN", 1), ("GRU", 3), ("LSTM", 4)), ("forward", "reverse", "bidirectional")
    ):
        ways, states = 1 + (direction == "bidirectional"), 1 + (name == "LSTM")
        weights = floats(ways, gates * 5, 4) / 2, floats(ways, gates * 5, 5) / 2, floats(ways, gates * 10)
        initial = [floats(ways, 3, 5) for _ in range(states)] + [floats(ways, 15)] * (name == "LSTM")
        common = {"hidden_size": 5, "direction": direction, "outputs": 1 + states}
        yield node(name, 7, floats(6, 3, 4), *weights, i32([6, 0, 4]), *initial, **common)
        special = {"RNN": {}, "GRU": {"linear_before_reset": 1}, "LSTM": {"input_forget": 1}}[name]
        yield node(name, 14, floats(6, 3, 4), *weights, clip=0.75, **common, **special)
        names = ["HardSigmoid", "Softsign", "Tanh"][: states + (name != "RNN")]
        settings = {"activation_alpha": [0.3] * ways, "activation_beta": [0.4] * ways}
        yield node(name, 14, floats(4, 3, 4), *weights[:2], activations=names * ways, **common, **settings)


def selections():
    for count, limit, centred in ((40, 5, 0), (700, 1000, 0), (700, 30, 1)):
        starts, sizes = uniform(0, 30, 2, count, 2), uniform(2, 9, 2, count, 2)
        boxes = np.concatenate([starts, sizes if centred else starts + sizes], 2)
        settings = i64([limit]), f32([0.3]), f32([0.1])
        yield node(
            "NonMaxSuppression", 11, boxes, uniform(0, 1, 2, 3, count), *settings, center_point_box=centred
        )
    chain = f32([[[0, at, 1, at + 3] for at in range(30)]])  # each box's fate hangs on the one before
    yield node("NonMaxSuppression", 10, chain, f32([[np.linspace(1, 0, 30)]]), i64([2**63 - 1]), f32([0.4]))
    yield node("NonMaxSuppression", 10, chain, uniform(0, 1, 1, 2, 30), i64([5]), f32([0.4]), f32([2]))
    ties = floats(40, 3).round()
    yield from (node("TopK", 11, ties, i64([7]), axis=0, largest=side, outputs=2) for side in (0, 1))
    yield from (node("Unique", 11, ties, outputs=4, sorted=order, axis=0) for order in (0, 1))
    yield from (node("NonZero", 9, x) for x in (ties, 0 * ties))
    yield node("Compress", 11, ties, ties[:30, 0] > 0, axis=0)
    yield node("GatherElements", 13, floats(3, 4, 5), i64([[[-1, 2]], [[0, 3]]]), axis=1)
    yield node("GatherND", 13, floats(2, 4, 5, 3), i64([[[1, -1]], [[3, 2]]]), batch_dims=1)


def algebra():
    yield node("Det", 11, floats(3, 6, 6))
    yield node("Det", 11, f32([[[0, 1, 2], [0, 3, 4], [0, 5, 6]], [[0, 1, 0], [0, 0, 1], [1, 0, 0]]]))
    yield node("Einsum", 12, floats(2, 3, 4, 5), floats(2, 6, 4, 5), equation="bqhd,bkhd->bhqk")
    yield node("Einsum", 12, floats(2, 3, 4), floats(4, 5), floats(5), equation="...ij, jk, k")
    yield from (node("DFT", 20, floats(2, length, 2), inverse=1) for length in (7, 1024))
    yield node("DFT", 20, floats(2, 700, 3, 1), i64(1024), i64(1), onesided=1)
    yield node("STFT", 17, floats(2, 2000, 1), i64(160), uniform(0, 1, 256), i64(256))


def edges():
    """Empty tensors, infinities, and types other than float32."""
    none = np.zeros((0, 1), np.int64)
    yield node("Conv", 11, floats(0, 1, 5, 5), floats(2, 1, 3, 3))
    yield node("Resize", 13, floats(0, 1, 5, 5), None, f32([1, 1, 2, 2]))
    yield from (
        node("Pad", 13, floats(0, 4), i64([0, 0, 2, 0])),
        node("Pad", 13, floats(3, 4) > 0, i64([1, 0, 2, 0])),
    )
    yield from (
        node("GatherND", 13, floats(3, 2), none),
        node("ScatterND", 13, floats(3, 2), none, floats(0, 2)),
    )
    yield from (node("Unique", 11, floats(0), outputs=4), node("NonZero", 13, f32(3)))
    yield node("RoiAlign", 16, floats(1, 2, 4, 4), floats(0, 4), i64([]))
    yield node("RoiAlign", 16, floats(1, 2, 4, 4), f32([[2, 2, 2, 2], [3, 3, 1, 1]]), i64([0, 0]))
    yield node("NonMaxSuppression", 11, floats(1, 0, 4), floats(1, 2, 0), i64([3]))
    yield node("Softmax", 13, f32([[-0.03, -1e9, -1e9], [-np.inf, 0, 0]]))
    ends = f32([-np.inf, 1, np.inf])
    yield from (node("Clip", 7, ends), node("Clip", 13, ends, f32(0)), node("Clip", 13, ends, None, f32(0)))
    yield from (
        node("ReduceSum", 13, floats(2, 3), i64([1, -1])),
        node("Tile", 13, floats(2, 3), i64([0, 2])),
    )
    yield node("LogSoftmax", 13, f32([[-np.inf, 0, 0]]))
    yield node("ReduceLogSumExp", 13, f32([[-np.inf, -np.inf], [1000, 1000]]), axes=[1])
    yield node("Pow", 15, i32([2, 4, 9, -1, 1]), f32([-1, 0.5, 0.5, -3, -2]))
    yield node("MaxPool", 12, uniform(0, 255, 1, 1, 5, 5).astype(np.uint8), kernel_shape=[2, 2], pads=[1] * 4)
    yield node(
        "GridSample", 16, floats(1, 1, 1, 1), floats(1, 2, 2, 2), padding_mode="reflection", align_corners=1
    )


FAMILIES = {
    family.__name__: list(family())
    for family in (
        older_opsets,
        integers,
        convolutions,
        pools,
        resizes,
        samples,
        recurrences,
        selections,
        algebra,
        edges,
    )
}

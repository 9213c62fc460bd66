"""Where a mutated model may give another result than onnxruntime's, and why."""

import numpy as np
import onnx
from mutant_outcomes import difference
from onnx_mutations import nodes, stored_tensors

RANDOM = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}


class Case:
    """A mutant that both runtimes ran, with the first pair of results that differ."""

    def __init__(self, mutant, ours=None, theirs=None):
        self.model = onnx.load_model_from_string(mutant.files["model.onnx"])
        self.ours, self.theirs = ours, theirs
        self.operators = {node.op_type for node in nodes(self.model)}
        self.attributes = {
            a.name: a.i or a.s or a.f or a.ints for n in nodes(self.model) for a in n.attribute
        }
        self.arrays = [*mutant.feeds.values()]
        self.arrays += [
            onnx.numpy_helper.to_array(t) for t in stored_tensors(self.model) if not t.data_location
        ]

    def has_empty_input(self):
        return any(x.size == 0 for x in self.arrays)

    def is_off_by_one(self):
        comparable = self.ours.dtype.kind in "iu" and self.ours.shape == self.theirs.shape
        return comparable and (abs(self.ours.astype(int) - self.theirs) <= 1).all()


def has_exact_values(mutant):
    """Not if they are random, or if a float is so large, small or undefined that rounding decides them."""
    if "model.onnx" not in mutant.files:
        return True
    try:
        case = Case(mutant)
    except (ValueError, TypeError, KeyError):  # ONNX's own reader is stricter than the runtimes
        return False
    arrays = case.arrays + [np.array([a.f, *a.floats]) for n in nodes(case.model) for a in n.attribute]
    with np.errstate(invalid="ignore"):
        sizes = [abs(x[x != 0].astype(float)) for x in arrays if x.dtype.kind == "f"]
    random = RANDOM & case.operators or ("Dropout" in case.operators and len(case.arrays) > 2)
    return not random and all(((size > 1e-20) & (size < 1e5)).all() for size in sizes)


# (operators, when, why)
KNOWN = [
    (
        "CastLike RNN GRU LSTM MatMulInteger",
        lambda case: case.has_empty_input() and case.ours.shape == case.theirs.shape,
        "onnxruntime leaves an output unwritten if an input is empty",
    ),
    (
        "Cast CastLike",
        lambda case: "saturate" in case.attributes and case.attributes["saturate"] != 1,
        "onnxruntime leaves its output unwritten",
    ),
    (
        "Attention",
        lambda case: (np.isneginf(case.ours) == (case.theirs < -3e38)).all() and np.isneginf(case.ours).any(),
        "onnxruntime gives a masked score as the lowest float, not -inf",
    ),
    (
        "ConvTranspose",
        lambda case: "SAME" in str(case.attributes.get("auto_pad")) and case.ours.size > case.theirs.size,
        "onnxruntime's output is short if the stride exceeds the kernel",
    ),
    (
        "Shrink",
        lambda case: case.ours.dtype.kind in "iu" and case.ours.max() > 2**24,
        "both round a large integer to float32",
    ),
    ("ReduceMean", lambda case: np.isnan(case.ours).all() and case.has_empty_input(), "the mean of nothing"),
    ("Gemm", lambda case: case.ours.ndim == 1, "A has rank 1, which opset 29 is the first to define"),
    (
        "Loop",
        lambda case: case.ours.size == case.theirs.size == 0,
        "the other sizes of a result of no rounds",
    ),
    ("Scan", lambda case: case.ours.tobytes() == case.theirs.tobytes(), "its body declares a wrong shape"),
    (
        "Cast CastLike",
        lambda case: case.ours.dtype.kind in "iu" and np.iinfo(case.ours.dtype).max in case.ours,
        "a float outside an integer type's range",
    ),
    (
        "HannWindow HammingWindow BlackmanWindow MeanVarianceNormalization",
        lambda case: not np.isfinite(case.theirs).all(),
        "onnxruntime divides by 0 for a single element, or a variance of 0",
    ),
    (
        "ScatterElements ScatterND",
        lambda case: case.attributes.get("reduction") == b"mean",
        "onnxruntime takes a reduction that it does not know for none",
    ),
    (
        "QLinearAdd QLinearMul QLinearConv QLinearMatMul QLinearGlobalAveragePool QuantizeLinear Resize",
        Case.is_off_by_one,
        "a value between two integers is rounded the other way",
    ),
]


def reason(mutant, found, ours, theirs):
    if "model.onnx" not in mutant.files:
        return None
    if found.startswith("values") and not has_exact_values(mutant):
        return "random numbers, or floats at the edge of their range"
    pair = ours, theirs
    while not all(isinstance(x, np.ndarray) for x in pair):  # in a list, or the parts of an abridged array
        if type(pair[0]) is not type(pair[1]) or len(pair[0]) != len(pair[1]):
            return None
        pair = next(inner for inner in zip(*pair, strict=True) if difference(*inner))
    case = Case(mutant, *pair)
    return next((why for names, when, why in KNOWN if case.operators & {*names.split()} and when(case)), None)

"""Small valid models, by operator, for the mutator to start from."""

import functools
from collections import defaultdict

import microsoft_nodes
import node_cases
import numpy as np
import onnx
import single_nodes
from model_text import int64, normal, parsed
from operator_variants import FAMILIES

NEWEST_COMPARED = 25  # a seed is lowered to this opset if it can be, so that onnxruntime loads it
_MOST_ELEMENTS = 1500

_BODY = "body = b (int64 i, bool c, float[3] v) => (bool d, float[3] u, float[3] s)"
_GRAPHS = {
    "for": f"""(float[3] x, int64 n) => (float[3] y, float[?, 3] all) {{
        y, all = Loop(n, "", x) <{_BODY} {{ d = Identity(c)\n u = Add(v, x)\n s = Neg(v) }}> }}""",
    "while": f"""(float[3] x) => (float[3] y, float[?, 3] all) <bool go = {{1}}, int64 two = {{2}}> {{
        y, all = Loop("", go, x) <{_BODY} {{ d = Less(i, two)\n u = Tanh(v)\n s = Identity(u) }}> }}""",
    "branches": """(float[3] x, bool c) => (float[3] y) {
        y = If(c) <then_branch = t () => (float[3] r) {
                       r = If(c) <then_branch = u () => (float[3] s) { s = Neg(x) },
                                  else_branch = v () => (float[3] s) { s = Abs(x) }> },
                   else_branch = e () => (float[3] r) { r = Constant<value = float[3] {1, 2, 3}>() }> }""",
    "scan": """(float[3] x, float[3, 4] m) => (float[3] y, float[3, 4] all) {
        y, all = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [-1],
                      scan_input_directions = [1], scan_output_directions = [0],
                      body = b (float[3] s, float[3] v) => (float[3] t, float[3] u) {
                          t = Sub(v, s)\n u = Abs(t) }>(x, m) }""",
    "sequences": """(float[3] x, float[3, 4] m, int64 n) => (float[?] y, seq(float[?]) rest, int64 count) {
        parts = SplitToSequence<axis = 1, keepdims = 0>(m)
        more = SequenceInsert(parts, x, n)
        rest = SequenceErase(more, n)
        item = SequenceAt(more, n)
        pair = SequenceConstruct(item, x)
        count = SequenceLength(pair)
        y = ConcatFromSequence<axis = 0>(pair) }""",
    "maps": """(float[3] x, float[3, 4] m, int64 n) => (seq(float[?, ?]) y, seq(float[?]) one) {
        parts = SplitToSequence<axis = 1>(m, n)
        none = SequenceEmpty<dtype = 1>()
        one = SequenceInsert(none, x)
        y = SequenceMap<body = b (float[?, ?] v, int64 k) => (float[?, ?] u) { u = Neg(v) }>(parts, n) }""",
    "optionals": """(float[3] x) => (float[3] y, bool has) {
        some = Optional(x)\n none = Optional<type = float[3]>()
        has = OptionalHasElement(none)\n y = OptionalGetElement(some) }""",
    "functions": """(float[3] x) => (float[3] y) { t = local.Outer<slope = 0.5>(x)\n y = local.Inner(t) }
        <domain: "local", opset_import: ["": 18, "local": 1]>
        Outer <slope> (x) => (y) { t = local.Inner<rate: float = @slope>(x)\n y = Neg(t) }
        <domain: "local", opset_import: ["": 18]>
        Inner <rate: float = 0.25> (x) => (y) { y = LeakyRelu<alpha: float = @rate>(x) }""",
    "shapes": """(float[3, 4] m, int64 n) => (float[?, ?] y, int64[?] steps)
        <int64[1] zero = {0}, int64[1] rest = {-1}, int64 one = {1}> {
        shape = Shape(m)\n rows = Gather(shape, one)\n half = Div(rows, n)\n head = Unsqueeze(half, zero)
        wanted = Concat<axis = 0>(head, rest)\n turned = Reshape(m, wanted)
        ones = ConstantOfShape<value = float[1] {1}>(head)\n column = Unsqueeze(ones, rest)
        y = Mul(turned, column)\n steps = Range(one, rows, n) }""",
    "network": """(float[1, 1, 4, 4] image) => (float[1, 2] y)
        <float[2, 1, 1, 2] w = {1, -2, 0.5, 3}, float[2] b = {0.25, 2}, float[2, 2] v = {1, 2, -3, 4}> {
        c = Conv<pads = [0, 1, 0, 0]>(image, w, b)\n n = BatchNormalization(c, b, b, b, b)\n r = Relu(n)
        p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)\n g = GlobalAveragePool(p)
        f = Flatten(g)\n h = Gemm<transB = 1>(f, v, b)\n y = Softmax(h) }""",
}
_FEEDS = {"x": normal(3), "m": normal(3, 4), "n": int64(2), "c": np.array(True), "image": normal(1, 1, 4, 4)}
_RANDOM = (
    single_nodes.node("RandomNormal", 7, shape=[2, 3], mean=1.0),
    single_nodes.node("RandomUniform", 7, shape=[2, 3], dtype=1),
    single_nodes.node("RandomNormalLike", 7, normal(2, 3)),
    single_nodes.node("RandomUniformLike", 7, normal(2, 3)),
    single_nodes.node("Multinomial", 7, normal(2, 3), sample_size=4),
)


@functools.cache
def seeds():
    """Lists of (model, feeds). A graph of several nodes is listed several times: it has more to break."""
    found = defaultdict(list)

    def add(name, model, feeds):
        if all(x.size <= _MOST_ELEMENTS for x in feeds.values()):
            found[name].append((model, feeds))

    for case in node_cases.all_cases():
        add("expanded" if case.kind == "expanded" else case.operator, case.model, case.feeds)
    for node in (*_RANDOM, *(node for family in FAMILIES.values() for node in family)):
        add(node.operator, single_nodes.model_of(node), node.feeds)
    for case in microsoft_nodes.CASES:
        add(f"microsoft {case[0]}", microsoft_nodes.one_node(*case), {"x0": case[1][0]})
    for name, text in _GRAPHS.items():
        model = parsed("g " + text)
        add(name, model.SerializeToString(), {port.name: _FEEDS[port.name] for port in model.graph.input})
    return [found[name] for name in sorted(found) for _ in range(4 if name.islower() else 1)]


def pick(rng):
    data, feeds = rng.choice(rng.choice(seeds()))
    model = onnx.load_model_from_string(data)
    model.ir_version = min(model.ir_version, 10)
    opset = model.opset_import[0]
    if opset.version > NEWEST_COMPARED and all(map(_is_older, model.graph.node)):
        opset.version = NEWEST_COMPARED
    for port in (*model.graph.input, *model.graph.output):
        if port.type.HasField("tensor_type"):
            port.type.tensor_type.ClearField("shape")  # or most changes would end at the feeds' check
    del model.graph.value_info[:]
    return model, dict(feeds)


def _is_older(node):
    return onnx.defs.has(node.op_type, NEWEST_COMPARED) and all(
        attribute.name in onnx.defs.get_schema(node.op_type, NEWEST_COMPARED).attributes
        for attribute in node.attribute
    )

"""Changes to an ONNX model that know its structure. Each takes a `random.Random` and a `Draft`."""

import contextlib
import math
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

SMALL = (-3, -2, -1, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5, 7)
HUGE = (100, 10**6, 2**31 - 1, 2**31, 2**32 + 1, 2**62, 2**63 - 1, -(2**31), -(2**31) - 1, -(2**63))
REALS = (0.0, -1.0, 0.5, 2.0, -0.25, 3.5, 1e-30, 1e9, 3e38, np.inf, -np.inf, np.nan)
TYPES = ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")
WORDS = (
    *("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "nearest", "linear", "cubic", "constant", "reflect"),
    *("edge", "wrap", "none", "add", "mul", "max", "mean", "sum", "reverse", "bidirectional", "CRD", "Relu"),
    *("align_corners", "tf_crop_and_resize", "half_pixel", "not_larger", "ij,jk", "...->", "ii->i", "é\0"),
)
LOCATIONS = ("w.bin", "./w.bin", "../outside.bin", "absent.bin", "", ".", "model.onnx", "w.bin/x", "w" * 300)
OFFSETS = ("0", "1", "4", "-4", "", "x", "1e3", "٣", str(2**31), str(2**64), "9" * 5000)
OPERATORS = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})


@dataclass
class Draft:
    model: onnx.ModelProto
    feeds: dict
    beside: dict = field(default_factory=dict)  # weight files


def integer(rng):
    return rng.choice(HUGE if rng.random() < 0.25 else SMALL)


def changed_list(rng, values, fresh):
    values, how = list(values), rng.random()
    if values and how < 0.6:
        values[rng.randrange(len(values))] = fresh(rng)
    elif values and how < 0.8:
        del values[rng.randrange(len(values)) :]
    else:
        values.insert(rng.randint(0, len(values)), fresh(rng))
    return values


def graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def nodes(model):
    return [node for root in (model.graph, *model.functions) for graph in graphs(root) for node in graph.node]


def stored_tensors(model):
    inline = [a.t for node in nodes(model) for a in node.attribute if a.HasField("t")]
    return [*inline, *(tensor for graph in graphs(model.graph) for tensor in graph.initializer)]


def store_feeds(draft, names):
    """Make feeds part of the file."""
    graph = draft.model.graph
    graph.initializer.extend(numpy_helper.from_array(draft.feeds.pop(name), name) for name in names)
    for port in [port for port in graph.input if port.name in names]:
        graph.input.remove(port)


def _change_arrays(rng, draft, change, every=False):
    """Apply `change` to one array or to all, whether fed or stored."""
    places = [*draft.feeds, *stored_tensors(draft.model)]
    for place in places if every else [rng.choice(places)]:
        with np.errstate(all="ignore"):
            if isinstance(place, str):
                x = draft.feeds[place] = change(draft.feeds[place])
                for port in draft.model.graph.input:
                    if port.name == place:
                        port.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(x.dtype)
            elif not place.data_location:
                place.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(place)), place.name))


def _any_array(draft):
    return next(iter(draft.feeds.values()), None) if draft.feeds else np.zeros((1, 2, 3, 4), np.float32)


def _resized(x, shape):
    if math.prod(shape) > 10**5:
        raise ValueError("a hollow array would be filled")
    return np.resize(x, shape)


def array_shape(rng, draft):
    def size(rng):
        return rng.choice((0, 1, 1, 2, 3, 4))

    _change_arrays(rng, draft, lambda x: _resized(x, changed_list(rng, x.shape, size)))


def shared_size(rng, draft):
    """A size changes wherever it occurs, which often leaves the model valid."""
    old, new = rng.choice(_any_array(draft).shape), rng.choice((0, 0, 1, 2, 5))
    _change_arrays(rng, draft, lambda x: _resized(x, [new if n == old else n for n in x.shape]), True)


def hollow_arrays(rng, draft):
    """One size becomes 0 and another vast: there is nothing to store, but much to go through."""
    sizes = dict(
        zip(rng.sample(sorted(set(_any_array(draft).shape)), 2), (0, rng.choice((10**6, 2**27))), strict=True)
    )

    def change(x):
        shape = [sizes.get(n, n) for n in x.shape]
        return np.zeros(shape, x.dtype) if 0 in shape else x

    _change_arrays(rng, draft, change, True)


def array_value(rng, draft):
    def change(x):
        x = x.copy()
        value = rng.choice(REALS) if x.dtype.kind == "f" else np.int64(integer(rng))
        x.reshape(-1)[rng.randrange(x.size)] = np.asarray(value).astype(x.dtype)
        return x

    _change_arrays(rng, draft, change)


def array_type(rng, draft):
    old, new, every = _any_array(draft).dtype, rng.choice(TYPES), rng.random() < 0.6
    _change_arrays(rng, draft, lambda x: x.astype(new) if x.dtype == old or not every else x, every)
    for port in draft.model.graph.output:
        port.ClearField("type")


def _fill(rng, attribute):
    kind = attribute.type
    if kind == AttributeProto.INT:
        attribute.i = rng.randrange(2) if rng.random() < 0.3 else integer(rng)  # most are flags
    elif kind == AttributeProto.FLOAT:
        attribute.f = rng.choice(REALS)
    elif kind == AttributeProto.STRING:
        attribute.s = rng.choice(WORDS).encode()
    elif kind == AttributeProto.INTS:
        values = attribute.ints or [rng.randint(0, 3) for _ in range(rng.choice((1, 2, 2, 4)))]
        attribute.ints[:] = changed_list(rng, values, integer) if attribute.ints else values
    elif kind == AttributeProto.FLOATS:
        attribute.floats[:] = changed_list(rng, attribute.floats, lambda rng: rng.choice(REALS))
    elif kind == AttributeProto.STRINGS:
        attribute.strings[:] = changed_list(rng, attribute.strings, lambda rng: rng.choice(WORDS).encode())


def attribute_value(rng, draft):
    _fill(rng, rng.choice([a for node in nodes(draft.model) for a in node.attribute]))


def new_attribute(rng, draft):
    node = rng.choice(nodes(draft.model))
    known = onnx.defs.get_schema(node.op_type).attributes
    name = rng.choice(sorted(known.keys() - {attribute.name for attribute in node.attribute}))
    _fill(rng, node.attribute.add(name=name, type=int(known[name].type)))


def attribute_form(rng, draft):
    node = rng.choice([node for node in nodes(draft.model) if node.attribute])
    attribute, how = rng.choice(node.attribute), rng.randrange(6)
    if how < 2:
        attribute.type = rng.randrange(15)
        _fill(rng, attribute)
    elif how == 2:
        node.attribute.remove(attribute)
    elif how == 3:
        node.attribute.append(attribute)
        _fill(rng, node.attribute[-1])
    elif how == 4:
        attribute.name = rng.choice(("outputs", "opset", "axis", "body", "value", ""))
    else:
        attribute.ref_attr_name = rng.choice(("slope", "rate", attribute.name))


def _name(model):
    ports = [port.name for graph in graphs(model.graph) for port in (*graph.input, *graph.initializer)]
    names = ["", *ports, *(name for node in nodes(model) for name in node.output)]
    return lambda rng: rng.choice(names)


def wiring(rng, draft):
    """Missing, extra and crossed edges, and so cycles."""
    node = rng.choice([*nodes(draft.model), *draft.model.functions])
    if rng.random() < 0.7:
        node.input[:] = changed_list(rng, node.input, _name(draft.model))
    else:
        fresh = rng.choice((_name(draft.model), lambda rng: f"extra{rng.randrange(99)}"))
        node.output[:] = changed_list(rng, node.output, fresh)


def ports(rng, draft):
    graph = rng.choice(list(graphs(draft.model.graph)))
    listed = rng.choice((graph.input, graph.output))
    port, how = rng.choice(listed), rng.randrange(6)
    if how == 0:
        listed.remove(port)
    elif how == 1:
        listed.add(name=_name(draft.model)(rng))
    elif how == 2:
        port.name = _name(draft.model)(rng)
    elif how == 3:
        port.type.tensor_type.elem_type = rng.randrange(-1, 30)
    elif how == 4:
        port.type.tensor_type.shape.dim.add(dim_value=integer(rng))
    else:
        wrap = rng.choice((helper.make_sequence_type_proto, helper.make_optional_type_proto))
        port.type.CopyFrom(wrap(port.type))


def operator(rng, draft):
    node, local = rng.choice(nodes(draft.model)), draft.model.functions
    node.domain, node.op_type = ("local", rng.choice(local).name) if local else ("", rng.choice(OPERATORS))
    if rng.random() < 0.7:
        del node.attribute[:]


def opset(rng, draft):
    entry = rng.choice(draft.model.opset_import)
    if rng.random() < 0.9:
        entry.version = rng.randint(5, 30)
    else:
        entry.version, entry.domain = integer(rng), rng.choice((entry.domain, "ai.onnx", "other"))


def nesting(rng, draft):
    """The whole graph goes inside branches or loops."""
    graph = draft.model.graph
    outputs, looped = list(graph.output), rng.random() < 0.4
    for level in range(1 if looped else rng.choice((1, 2, 5, 25, 30))):
        inner = helper.make_graph(list(graph.node), "inner", [], outputs)
        outputs = [onnx.ValueInfoProto(name=f"level{level}_{at}") for at in range(len(outputs))]
        names = [port.name for port in outputs]
        if looped:
            go = helper.make_tensor_value_info("go", onnx.TensorProto.BOOL, [])
            inner.input.extend([helper.make_tensor_value_info("round", onnx.TensorProto.INT64, []), go])
            inner.output.insert(0, go)
            node = helper.make_node("Loop", ["control", ""], names, body=inner)
        else:
            other = helper.make_graph([], "other", [], [])
            for name in names:
                other.node.append(helper.make_node("Identity", ["control"], [name + "_"]))
                other.output.add(name=name + "_")
            branches = {"then_branch": inner, "else_branch": inner if level == 0 else other}
            node = helper.make_node("If", ["control"], names, **branches)
        del graph.node[:], graph.output[:]
        graph.node.append(node)
        graph.output.extend(outputs)
    graph.initializer.append(numpy_helper.from_array(np.array(integer(rng) if looped else True), "control"))


def _a_stored_tensor(rng, draft):
    store_feeds(draft, list(draft.feeds))
    return rng.choice(draft.model.graph.initializer)


def tensor_fields(rng, draft):
    tensor, how = _a_stored_tensor(rng, draft), rng.randrange(6)
    if how == 0:
        tensor.dims[:] = changed_list(rng, tensor.dims, integer)
    elif how == 1:
        tensor.dims[:], tensor.raw_data = [0, *(abs(integer(rng) + 1) - 1 for _ in tensor.dims[1:])], b""
    elif how == 2:
        tensor.data_type = rng.randrange(-1, 30)
    elif how == 3:
        tensor.raw_data = (tensor.raw_data * 2)[: rng.randint(0, len(tensor.raw_data) + 8)]
    elif how == 4:
        tensor.name = _name(draft.model)(rng)
    else:
        tensor.ClearField("raw_data")
        field = getattr(tensor, rng.choice((helper.tensor_dtype_to_field(tensor.data_type), "int32_data")))
        field.extend(rng.choice((0, 1, 2, 70000)) for _ in range(min(np.prod(tensor.dims, dtype=int), 999)))


def external_data(rng, draft):
    tensor = _a_stored_tensor(rng, draft)
    entries = {"location": "w.bin", "offset": "4", "length": str(len(tensor.raw_data))}
    draft.beside["w.bin"] = (b"head" + tensor.raw_data)[: rng.choice((None, None, None, -1, 0))]
    key = rng.choice(list(entries))
    entries[key] = rng.choice((entries[key], None, *(LOCATIONS if key == "location" else OFFSETS)))
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.extend(onnx.StringStringEntryProto(key=k, value=v) for k, v in entries.items() if v)


def sparse_tensor(rng, draft):
    tensor = _a_stored_tensor(rng, draft)
    x = numpy_helper.to_array(tensor)
    indices = np.argwhere(x) if rng.random() < 0.5 else np.flatnonzero(x)
    sparse = draft.model.graph.sparse_initializer.add(dims=x.shape)
    how = rng.randrange(5)
    if how == 0:
        sparse.dims[:] = changed_list(rng, x.shape, integer)
    elif how == 1 and indices.size:
        indices.flat[0] = integer(rng)
    elif how == 2:
        indices = rng.choice((indices[1:], indices[None], indices.astype(rng.choice(TYPES))))
    sparse.values.CopyFrom(numpy_helper.from_array(x[x != 0], tensor.name))
    sparse.indices.CopyFrom(numpy_helper.from_array(indices))
    draft.model.graph.initializer.remove(tensor)


WEIGHTS = {
    **{array_shape: 8, shared_size: 5, array_value: 8, array_type: 6, hollow_arrays: 3},
    **{attribute_value: 9, new_attribute: 9, attribute_form: 3},
    **{wiring: 5, ports: 2, operator: 4, opset: 3, nesting: 1},
    **{tensor_fields: 2, external_data: 1, sparse_tensor: 1},
}


def mutate(rng, draft):
    """Apply one change that this model allows, and return its name."""
    while True:
        (mutation,) = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
        # There may be nothing to choose from, or an earlier change may have broken what this one reads.
        with contextlib.suppress(LookupError, ValueError, TypeError, onnx.defs.SchemaError):
            mutation(rng, draft)
            return mutation.__name__

"""Every version of every operator, against the schema that ONNX gives it."""

import inspect

import pytest

from pywebgl.onnx._model import NEWEST_OPSET
from pywebgl.onnx._ops import registry
from pywebgl.onnx._ops.element_types import element_type, type_name
from pywebgl.onnx._ops.inputs import admits

TENSORS = {f"tensor({type_name(code)})": element_type(code) for code in (*range(1, 8), *range(9, 14))}
# Strings are refused at load, and so are these.
REFUSED = {"value_string", "value_strings", "pool_strings"}
# Their functions take None or () for the schema's default, and other tests compare them with onnxruntime.
WORKED_OUT = {
    *(("Clip", "min"), ("Clip", "max"), ("RNN", "activations"), ("GridSample", "mode")),
    ("RoiAlign", "coordinate_transformation_mode"),
}
# Accepted and never read. docs/onnx-operators.md lists those that would change a result.
UNREAD = {"seed", "stash_type", "softmax_precision", "saturate", "round_mode", "chunk_size"}
UNREAD_BY = {
    *(("Dropout", "ratio"), ("BatchNormalization", "momentum"), ("TopK", "sorted")),
    *(("SequenceEmpty", "dtype"), ("Optional", "type")),
}


@pytest.fixture(scope="module")
def versions():
    """Each schema that is in force in some supported opset, with the operator that runs it there."""
    from onnx import defs

    names = [name for domain, name in registry.all_operators() if not domain]
    found = {}
    for name, opset in ((name, opset) for name in names for opset in range(7, NEWEST_OPSET + 1)):
        if defs.has(name, opset):
            schema, operator = defs.get_schema(name, opset), registry.find("", name, opset)
            assert operator is not None, (name, opset)
            found[name, schema.since_version, operator.since] = schema, operator
    assert len(found) > 500
    return found.values()


def test_every_attribute_has_its_type_and_its_default(versions):
    from onnx.helper import get_attribute_value

    for schema, operator in versions:
        parameters = inspect.signature(operator.function).parameters
        for name in schema.attributes.keys() - REFUSED:
            attribute, where = schema.attributes[name], (schema.name, schema.since_version, name)
            assert operator.attributes[name].type_name == attribute.type.name.lower(), where
            if attribute.default_value.name and (schema.name, name) not in WORKED_OUT:
                default = get_attribute_value(attribute.default_value)
                default = default.decode() if isinstance(default, bytes) else pytest.approx(default)
                assert parameters[name].default == default, where
            if not attribute.required and name != "pool_int64s":
                assert name not in operator.required_keywords, where


def test_no_attribute_is_ignored_unless_listed(versions):
    import dis

    for _, operator in versions:
        code = inspect.unwrap(operator.function).__code__
        loads = [step.argval for step in dis.get_instructions(code) if "LOAD" in step.opname]
        read = {name for load in loads for name in (load if isinstance(load, tuple) else [load])}
        ignored = {(operator.name, name) for name in operator.attributes.keys() - read - UNREAD}
        assert ignored <= UNREAD_BY


def test_every_input_takes_its_types_and_may_be_left_out_if_optional(versions):
    for schema, operator in versions:
        assert operator.rest or len(operator.inputs) >= len(schema.inputs), schema.name
        for at, formal in enumerate(schema.inputs):
            ours, where = operator.inputs[min(at, len(operator.inputs) - 1)], (schema.name, formal.name)
            if ours.word == "value":
                continue
            assert ours.optional or formal.option.name != "Optional", where
            assert (ours.word == "seq") == any(kind.startswith("seq") for kind in formal.types), where
            assert all(admits(ours.word, TENSORS[kind]) for kind in TENSORS.keys() & formal.types), where


def test_inputs_share_a_type_only_where_the_schema_says_so(versions):
    for schema, operator in versions:
        types = {}
        for formal, ours in zip(schema.inputs, operator.inputs, strict=False):
            group = ours.word.partition("[")[0]
            if group not in ("index", "tensor", "value", "seq"):
                first = types.setdefault(group, formal)
                single = len({*first.types, *formal.types} & TENSORS.keys()) == 1
                assert first.type_str == formal.type_str or single, (schema.name, formal.name)


def onnxruntime_schemas():
    """Those of onnxruntime's own operators that pywebgl has, each with the operator."""
    from onnx import defs
    from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

    for schema in get_all_operator_schema():
        operator = registry.find(schema.domain, schema.name, schema.since_version)
        if operator and (schema.domain or not defs.has(schema.name, schema.since_version)):
            yield schema, operator


def test_onnxruntimes_operators_take_every_input_and_attribute():
    found = list(onnxruntime_schemas())
    assert len(found) >= 19
    for schema, operator in found:
        assert len(operator.inputs) >= len(schema.inputs), schema.name
        assert schema.attributes.keys() <= operator.attributes.keys(), schema.name


def test_no_default_is_refused(versions):
    """Neither the schema's, nor the function's, which is what a schema gives only in words."""
    from onnx import AttributeProto

    from pywebgl.onnx._ops.attributes import TYPE_NAMES
    from pywebgl.onnx._tensors import read_attribute

    needed = {"Pack": {"bits": 4}, "Unpack": {"bits": 4}}
    for schema, operator in [*versions, *onnxruntime_schemas()]:
        parameters = inspect.signature(operator.function).parameters
        for name in schema.attributes.keys() - REFUSED:
            stated = AttributeProto.FromString(schema.attributes[name]._default_value)
            defaults = [read_attribute(stated, None)] if stated.name else []
            if isinstance(parameters[name].default, (int, float, str, tuple)):
                defaults.append(parameters[name].default)
            for value in defaults:
                given = {name: value} | needed.get(schema.name, {})
                codes = {key: TYPE_NAMES.index(operator.attributes[key].type_name) for key in given}
                operator.check_attributes(given, codes)


def test_stating_every_default_changes_no_result():
    import node_cases
    import onnx

    stated = 0
    for case in {case.operator: case for case in node_cases.all_cases() if case.kind != "expanded"}.values():
        model = onnx.load_model_from_string(case.model)
        node = model.graph.node[-1]
        schema = onnx.defs.get_schema(node.op_type, model.opset_import[0].version)
        missing = [a for name, a in schema.attributes.items() if name not in {a.name for a in node.attribute}]
        if defaults := [a.default_value for a in missing if a.default_value.name]:
            node.attribute.extend(defaults)
            after = node_cases.run(case._replace(model=model.SerializeToString()))
            assert after.verdict == node_cases.run(case).verdict, (case.name, after.detail)
            stated += 1
    assert stated > 60


def test_the_index_names_every_operator_and_its_module():
    from pywebgl.onnx._ops import index

    for (domain, name), found in registry.all_operators().items():
        homes = {inspect.unwrap(operator.function).__module__.rpartition(".")[2] for operator in found}
        assert domain or homes == {index.module_of(domain, name)}, name
    assert index._MODULE_OF.keys() == {name for domain, name in registry.all_operators() if not domain}

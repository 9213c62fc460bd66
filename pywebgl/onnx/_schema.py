"""The fields of onnx.proto that the reader needs, in a descriptor pool of their own.

The `onnx` package cannot be imported in a browser, and a private pool cannot clash with it on a host.
"""

from typing import Any

try:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
    from google.protobuf.message import DecodeError
except ImportError as error:
    raise ImportError("pywebgl.onnx needs the protobuf package: install pywebgl[onnx]") from error

__all__ = ["DecodeError", "ModelProto"]

# Each field is (number, type); a type in a list is repeated.
# fmt: off
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Model": {
        "ir_version": (1, "int64"), "producer_name": (2, "string"), "domain": (4, "string"),
        "model_version": (5, "int64"), "doc_string": (6, "string"), "graph": (7, "Graph"),
        "opset_import": (8, ["Opset"]), "metadata_props": (14, ["Entry"]), "functions": (25, ["Function"]),
    },
    "Opset": {"domain": (1, "string"), "version": (2, "int64")},
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "Function": {
        "name": (1, "string"), "input": (4, ["string"]), "output": (5, ["string"]), "node": (7, ["Node"]),
        "opset_import": (9, ["Opset"]), "domain": (10, "string"), "attribute_proto": (11, ["Attribute"]),
        "overload": (13, "string"),
    },
    "Graph": {
        "node": (1, ["Node"]), "name": (2, "string"), "initializer": (5, ["Tensor"]),
        "doc_string": (10, "string"), "input": (11, ["ValueInfo"]), "output": (12, ["ValueInfo"]),
        "sparse_initializer": (15, ["SparseTensor"]),
    },
    "Node": {
        "input": (1, ["string"]), "output": (2, ["string"]), "name": (3, "string"), "op_type": (4, "string"),
        "attribute": (5, ["Attribute"]), "domain": (7, "string"), "overload": (8, "string"),
    },
    "Attribute": {
        "name": (1, "string"), "f": (2, "float"), "i": (3, "int64"), "s": (4, "bytes"), "t": (5, "Tensor"),
        "g": (6, "Graph"), "floats": (7, ["float"]), "ints": (8, ["int64"]), "strings": (9, ["bytes"]),
        "tp": (14, "Type"), "type": (20, "int32"),
        "ref_attr_name": (21, "string"), "sparse_tensor": (22, "SparseTensor"),
    },
    "Tensor": {
        "dims": (1, ["int64"]), "data_type": (2, "int32"), "float_data": (4, ["float"]),
        "string_data": (6, ["bytes"]),
        "int32_data": (5, ["int32"]), "int64_data": (7, ["int64"]), "name": (8, "string"),
        "raw_data": (9, "bytes"), "double_data": (10, ["double"]), "uint64_data": (11, ["uint64"]),
        "external_data": (13, ["Entry"]), "data_location": (14, "int32"),
    },
    "SparseTensor": {"values": (1, "Tensor"), "indices": (2, "Tensor"), "dims": (3, ["int64"])},
    "ValueInfo": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {
        "tensor_type": (1, "TensorType"), "sequence_type": (4, "Container"), "map_type": (5, "Map"),
        "sparse_tensor_type": (8, "Unread"), "optional_type": (9, "Container"),
    },
    "TensorType": {"elem_type": (1, "int32"), "shape": (2, "Shape")},
    "Map": {"key_type": (1, "int32"), "value_type": (2, "Type")},
    "Container": {"elem_type": (1, "Type")},
    "Shape": {"dim": (1, ["Dimension"])},
    "Dimension": {"dim_value": (1, "int64"), "dim_param": (2, "string")},
    "Unread": {},
}
# fmt: on


def _model_class() -> Any:
    described = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="pywebgl_onnx.proto", package="pywebgl_onnx")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            label = described.LABEL_OPTIONAL
            if isinstance(kind, list):
                label, kind = described.LABEL_REPEATED, kind[0]
            field = message.field.add(name=field_name, number=number, label=label)
            if kind in _MESSAGES:
                field.type, field.type_name = described.TYPE_MESSAGE, f".pywebgl_onnx.{kind}"
            else:
                field.type = getattr(described, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("pywebgl_onnx.Model"))


ModelProto = _model_class()

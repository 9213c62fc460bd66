"""Strings, maps and integers of 2 or 4 bits, which are held in another type and must not be taken for it.

A string is its number in the model's vocabulary, and a list of maps is the matrix of their values.
"""

from typing import Any

import numpy as np

from ._ops.element_types import NARROW_BITS, STRING, type_name
from ._ops.registry import Operator, Unsupported

Keys = tuple[Any, ...]

# Their outputs have the type of their first input.
_MOVING = (
    *("ArrayFeatureExtractor", "Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice"),
    *("Split", "Squeeze", "Transpose", "Unsqueeze"),
)
_READING_STRINGS = ("Shape", "Size", "Equal", "LabelEncoder", "OneHotEncoder")
_READING_CODES = (
    "Shape",
    "Size",
    "Cast",
    "CastLike",
    "DequantizeLinear",
    "GatherBlockQuantized",
    "QuantizeLinear",
)


class Vocabulary(dict[str, int]):
    def encoded(self, texts: Any) -> np.ndarray:
        texts = np.asarray(texts, object)
        if not all(isinstance(text, str) for text in texts.flat):
            raise TypeError("a tensor of strings holds something else")
        return np.array([self.setdefault(x, len(self)) for x in texts.flat], np.int32).reshape(texts.shape)

    def decoded(self, codes: np.ndarray) -> np.ndarray:
        return np.array(list(self), object)[codes.ravel()].reshape(codes.shape)


class StandIns:
    """Which of a model's values are such, followed from step to step as it is read."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self.kinds: dict[int, int | Keys] = {}  # the code of the type, or the keys of maps

    def note(self, value: int, code: int) -> None:
        if value and (code == STRING or code in NARROW_BITS):
            self.kinds[value] = code

    def follow(
        self, operator: Operator, inputs: list[int], outputs: list[int], attributes: dict[str, Any]
    ) -> None:
        """Refuse a step that would mistake its inputs. Its attributes' strings become numbers."""
        name, given = operator.name, [self.kinds.get(value, 0) for value in inputs]
        for at, kind in enumerate(given):
            if isinstance(kind, tuple) and name != "Identity":
                raise Unsupported("maps")
            moved = name in _MOVING and (set(given) == {kind} if name == "Concat" else at == 0)
            if kind and not moved and name not in (_READING_STRINGS if kind == STRING else _READING_CODES):
                raise Unsupported(f"the element type {type_name(kind)}")  # type: ignore[arg-type]
        if name == "CastLike" and given[-1]:
            raise Unsupported(f"the element type {type_name(given[-1])}")  # type: ignore[arg-type]
        if name == "Equal" and len(set(given)) > 1:
            raise Unsupported("strings and numbers")
        if name in ("LabelEncoder", "OneHotEncoder") and (given[0] == STRING) != any(
            key in attributes for key in ("keys_strings", "cats_strings")
        ):
            raise Unsupported("strings and numbers")
        made: Any = given[0] if name in _MOVING else 0
        if name == "QuantizeLinear" and len(given) > 2 and given[2]:
            attributes["output_dtype"] = given[2]
        if name == "QuantizeLinear" and attributes.get("output_dtype") in NARROW_BITS:
            made = attributes["output_dtype"]
        if "element_code" in operator.keywords:
            attributes["element_code"] = given[0]
        if name == "ZipMap":
            made = attributes.get("classlabels_strings") or attributes.get("classlabels_int64s")
        elif attributes.get("classlabels_strings") or attributes.get("values_strings"):
            made, outputs = STRING, outputs[:1]
            if name == "LabelEncoder":
                attributes.setdefault("default_string", "_Unused")
        if operator.domain == "ai.onnx.ml":
            for key in [key for key in attributes if key.endswith(("_string", "_strings"))]:
                attributes[key] = self.vocabulary.encoded(attributes[key]).tolist()
        if made:
            self.kinds.update({value: made for value in outputs if value})

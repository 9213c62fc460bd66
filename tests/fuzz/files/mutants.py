"""Mutated ONNX and safetensors files. Each follows from its number alone."""

import json
import random

import numpy as np
import onnx_mutations
import seed_models
from mutant_outcomes import Mutant
from onnx_mutations import HUGE, TYPES, Draft, changed_list, integer, nodes

_JSON_VALUES = (None, True, 1.0, -0.0, 1e400, "", "F32", [], {}, [[]], [0], [0, 0], {"a": 1}, 10**30)
_CODES = (
    "BOOL",
    "U8",
    "I8",
    "I16",
    "F16",
    "BF16",
    "I32",
    "U32",
    "F32",
    "I64",
    "U64",
    "F64",
    "F4",
    "C64",
    "f32",
)


def mutant(number):
    rng = random.Random(number)
    return _safetensors(number, rng) if number % 8 == 0 else _onnx(number, rng)


def _damaged(rng, data):
    data, at, how = bytearray(data), rng.randrange(len(data)), rng.randrange(8)
    if how < 3:
        data[at] ^= 1 << rng.randrange(8)
    elif how < 5:
        data[at] = rng.choice((0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)))
    elif how == 5:
        del data[at : rng.choice((at + 1, at + 4, None))]
    else:
        data[at:at] = rng.randbytes(rng.randint(1, 9)) if how == 6 else data[rng.randint(0, at) : at]
    return bytes(data)


def _onnx(number, rng):
    draft = Draft(*seed_models.pick(rng))
    raw = rng.random() < 0.15
    changes = [] if raw else [onnx_mutations.mutate(rng, draft) for _ in range(rng.choice((1, 1, 1, 2, 3)))]
    share = rng.choice((0, 0.5, 1))  # small constants take other paths than feeds
    onnx_mutations.store_feeds(draft, [name for name in draft.feeds if rng.random() < share])
    data = draft.model.SerializeToString()
    if raw:
        data, changes = _damaged(rng, data), ["bytes"]
    operators = sorted({node.op_type for node in nodes(draft.model)})
    files = {"model.onnx": data, **draft.beside}
    return Mutant(number, operators, changes, files, draft.feeds)


def _safetensors(number, rng):
    import safetensors.numpy

    shapes = [[rng.randint(0, 3) for _ in range(rng.randint(0, 3))] for _ in range(rng.randint(1, 4))]
    arrays = {
        f"w{at}": np.resize([1, 0, 7.5, 100], shape).astype(rng.choice(TYPES))
        for at, shape in enumerate(shapes)
    }
    data = safetensors.numpy.save(arrays, rng.choice((None, {"format": "pt"})))
    length, change = int.from_bytes(data[:8], "little"), rng.choice(("bytes", "length", *["header"] * 4))
    if change == "bytes":
        data = _damaged(rng, data)
    elif change == "length":
        data = (rng.choice((length + integer(rng), *HUGE)) % 2**64).to_bytes(8, "little") + data[8:]
    else:
        text = _changed_header(rng, json.loads(data[8 : 8 + length]), list(arrays)).encode()
        data = len(text).to_bytes(8, "little") + text + data[8 + length :]
    return Mutant(number, ["safetensors"], [change], {"weights.safetensors": data}, {})


def _changed_header(rng, header, names):
    name, how = rng.choice(names), rng.randrange(10)
    entry = header[name]
    if how < 3:
        key = rng.choice(("shape", "shape", "data_offsets"))
        entry[key] = changed_list(rng, entry[key], integer)
    elif how == 3:
        entry["dtype"] = rng.choice(_CODES)
    elif how == 4:
        entry[rng.choice([*entry, "extra"])] = rng.choice(_JSON_VALUES)
    elif how == 5:
        header[rng.choice((name, "__metadata__"))] = rng.choice(_JSON_VALUES)
    elif how == 6:
        header[rng.choice(("", "twin", "\ud800", "__metadata__"))] = rng.choice((dict.get, dict.pop))(
            header, name
        )
    elif how == 7:
        header["empty"] = {"dtype": "F32", "shape": [0, integer(rng), integer(rng)], "data_offsets": [0, 0]}
    text = json.dumps(header)
    if how == 8:
        depth = rng.choice((1, 200, 100_000))
        return text.replace("[", "[" * depth, 1).replace("]", "]" * depth, 1)
    if how == 9:
        return rng.choice((f" {text}", f"{text}\0", f"\ufeff{text}", f"{text[:-1]},{text[1:]}", f"[{text}]"))
    return text

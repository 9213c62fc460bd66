"""Files go both ways with the safetensors library, and damaged ones are refused."""

import io
import json

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn, optim

TYPES = ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "float16", "float32")
TYPES += ("int64", "uint64", "float64", "complex64")
SPECIAL = [0.0, -0.0, 1.5, -3e-5, 60000, np.inf, np.nan]


def written_by_the_library():
    import safetensors.torch
    import torch

    tensors = {name: torch.tensor([[0, 1, 1]]).to(getattr(torch, name)) for name in TYPES}
    tensors |= {
        f"special {t}": torch.tensor(SPECIAL).to(getattr(torch, t)) for t in ("bfloat16", "half", "double")
    }
    tensors |= {"scalar": torch.tensor(-(2**31)), "empty": torch.zeros(0, 3)}
    values = {name: (x.float() if x.dtype == torch.bfloat16 else x).numpy() for name, x in tensors.items()}
    return safetensors.torch.save(tensors, {"format": "pt"}), values


def read_by_the_library(data):
    import safetensors.numpy

    return safetensors.numpy.load(data)


@pytest.mark.backends
def test_reading_the_librarys_file(host, tmp_path):
    data, expected = host(written_by_the_library)
    (path := tmp_path / "weights.safetensors").write_bytes(data)
    for source in (data, path, str(path), io.BytesIO(data), memoryview(data)):
        arrays = pw.load_safetensors(source)
        np.testing.assert_equal({name: x.numpy() for name, x in arrays.items()}, expected)
    assert [arrays[name].dtype.name for name in TYPES] == list(TYPES)
    assert arrays["special bfloat16"].dtype == pw.float32


@pytest.mark.backends
def test_the_library_reads_our_file(host):
    expected = {name: np.arange(15).reshape(3, 5).T.astype(name) for name in TYPES}
    expected |= {
        'é "名"\n': np.float32(SPECIAL),
        "scalar": np.int32(7),
        "empty": np.zeros((0, 3), np.float32),
    }
    arrays = {name: pw.asarray(x, x.dtype) for name, x in expected.items()}
    arrays["host"] = expected["host"] = np.arange(6).reshape(2, 3).T * 2**20
    found = host(read_by_the_library, pw.save_safetensors(arrays))
    assert found.keys() == expected.keys()
    for name, x in expected.items():
        np.testing.assert_array_equal(found[name], x, strict=True)


def test_pytorch_loads_a_saved_module(tmp_path):
    import safetensors.torch
    import torch

    ours, theirs = (m.Sequential(m.Conv1d(2, 3, 3), m.BatchNorm1d(3)) for m in (nn, torch.nn))
    pw.save_safetensors(ours, path := tmp_path / "model.safetensors", {"note": "é"})
    theirs.load_state_dict(safetensors.torch.load_file(path))
    np.testing.assert_array_equal(theirs[0].weight.detach(), ours[0].weight)
    assert safetensors.safe_open(path, "pt").metadata() == {"note": "é"}


def test_an_optimiser_is_saved_like_a_module():
    optimiser = optim.Adam(nn.Linear(2, 3).parameters())
    assert read_by_the_library(pw.save_safetensors(optimiser)).keys() == optimiser.state_dict().keys()


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (path := tmp_path / "model.safetensors").write_bytes(b"old")
    with pytest.raises(TypeError, match="save_safetensors: 'b' is a dict"):
        pw.save_safetensors({"a": pw.ones(2), "b": {}}, path)
    with pytest.raises(TypeError, match="expected a dict of arrays first"):
        pw.save_safetensors(path, {"a": pw.ones(2)})
    with pytest.raises(FileNotFoundError, match="save_safetensors: there is no folder"):
        pw.save_safetensors({}, tmp_path / "absent" / "model.safetensors")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def file(header, data=bytes(8)):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(dtype="F32", shape=(2,), offsets=(0, 8)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


DAMAGED = {
    "not a safetensors file; it starts with b''": b"",
    "it starts with b'version https": b"version https://git-lfs.github.com/spec/v1\n",
    "the file is cut short: it has 20 bytes": file({"w": entry()})[:20],
    "the file is cut short in 'w'": file({"w": entry()})[:-1],
    "2 bytes follow the last array": file({"w": entry()}, bytes(10)),
    "the header is damaged: Expecting": file(b"{oops"),
    "the header is damaged: 'utf-8'": file(b"\xff"),
    "not a JSON object": file([]),
    "'w' comes twice": file(b'{"w": 1, "w": 2}'),
    "'w': the entry is damaged": file({"w": entry(shape=(-1, -2))}),
    "'v': the entry is damaged": file({"v": None}),
    "'w': the type F8_E4M3 is not supported": file({"w": entry("F8_E4M3")}),
    "'w': F32 .* takes 4000000000000 bytes, but 8": file({"w": entry(shape=(10**6, 10**6))}),
    "'w': .* has more than 8 axes": file({"w": entry(shape=(1,) * 8 + (2,))}),
    "'w': the shape .* passes the limit": file({"w": entry(shape=(0, 2**62, 2**62), offsets=(0, 0))}, b""),
    "'b' starts at byte 0 of the data, not 8": file({"a": entry(), "b": entry()}),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_file_is_named(tmp_path, message):
    (path := tmp_path / "bad.safetensors").write_bytes(DAMAGED[message])
    with pytest.raises(ValueError, match=f"load_safetensors: .*bad.safetensors: .*{message}"):
        pw.load_safetensors(path)


@pytest.mark.backends
@pytest.mark.no_draws
def test_a_deep_header_does_not_overflow_the_stack():
    with pytest.raises(ValueError, match="load_safetensors: the header is damaged: it nests deeper"):
        pw.load_safetensors(file(b"[" * 200_000))
    assert pw.load_safetensors(file({"__metadata__": {'\\"': "[" * 999}}, b"")) == {}


def test_complex128_has_no_code():
    with pytest.raises(TypeError, match="save_safetensors: the format has no complex128"):
        pw.save_safetensors({"z": pw.ones(1, pw.complex128)})

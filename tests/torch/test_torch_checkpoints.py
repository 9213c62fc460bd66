"""`torch.load` and `torch.save` against PyTorch's."""

import argparse
import collections
import io
import os
import pickle
import random
import zipfile

import numpy as np
import pytest

import pywebgl.torch as ours

TYPES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "uint16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex64",
]


@pytest.fixture
def real():
    import torch

    return torch


def saved(torch, value, **options):
    file = io.BytesIO()
    torch.save(value, file, **options)
    return file.getvalue()


def contents(torch):
    whole = torch.tensor(np.arange(24, dtype=np.float32).reshape(2, 3, 4))
    state = collections.OrderedDict(weight=torch.nn.Parameter(torch.tensor([1.5, 2])), tied=whole.detach())
    state._metadata = {"": {"version": 1}}
    noted = torch.tensor([1.0], requires_grad=True)
    noted.note = "kept"
    return {
        "views": [whole, whole[1], whole[:, 1:, 1::2], whole.permute(2, 0, 1), whole[1, 2, 3], whole[:, :0]],
        "expanded": torch.tensor([1, 2**40]).expand(3, 2),
        "types": [torch.tensor([0, 1, 100]).to(getattr(torch, name)) for name in TYPES],
        "state": state,
        "noted": noted,
        "plain": (None, True, 2**70, 0.1, 1j, "é", b"\xff", {1, 2}, collections.Counter([3]), {(1, 2): []}),
        "torch": [torch.Size([2, 3]), torch.float16, torch.device("cuda:1")],
    }


def described(x):
    if hasattr(x, "requires_grad"):
        return (
            type(x).__name__,
            str(x.dtype),
            tuple(x.shape),
            x.tolist(),
            x.requires_grad,
            vars(x).get("note"),
        )
    if isinstance(x, dict):
        return type(x), [(key, described(item)) for key, item in x.items()], getattr(x, "_metadata", None)
    return [*map(described, x)] if type(x) in (list, tuple) else repr(x)


@pytest.mark.parametrize("way", ["zip", "older", "protocol 4", "out", "own"])
def test_files_pass_between_the_two(real, way):
    writer, reader = {"out": (ours, real), "own": (ours, ours)}.get(way, (real, ours))
    options = {"older": {"_use_new_zipfile_serialization": False}, "protocol 4": {"pickle_protocol": 4}}
    loaded = reader.load(
        io.BytesIO(saved(writer, contents(writer), **options.get(way, {}))), weights_only=True
    )
    expected = contents(real)
    assert described(loaded) == described(expected)
    for tree in (loaded, expected):
        tree["views"][2] += 100
    assert described(loaded) == described(expected)


def test_any_strides_give_pytorchs_values(real):
    flat, rng = real.arange(200.0), random.Random(0)
    views = [flat]
    for rank in [0, 1, 2, 3] * 40:
        shape, strides = (
            [rng.choice(options) for _ in range(rank)] for options in ([1, 2, 3], [0, 1, 2, 3, 6, 24])
        )
        room = 199 - sum((size - 1) * by for size, by in zip(shape, strides, strict=True))
        views.append(flat.as_strided(shape, strides, rng.choice([0, room, rng.randrange(room)])))
    assert described(ours.load(io.BytesIO(saved(real, views)))) == described(views)


def test_bfloat16_cuda_and_numpy(real, monkeypatch):
    monkeypatch.setattr(real.serialization, "location_tag", lambda storage: "cuda:0")
    plain = [np.float64(0.1), np.asfortranarray(np.arange(6).reshape(2, 3)), argparse.Namespace(lr=0.1)]
    data = saved(real, [real.tensor([1.5, -3e38], dtype=real.bfloat16), plain])
    assert b"cuda:0" in data
    x, found = ours.load(io.BytesIO(data), map_location="cpu")
    assert (x.dtype, x.tolist()) == (ours.float32, real.tensor([1.5, -3e38]).bfloat16().tolist())
    assert repr(found) == repr(ours.load(io.BytesIO(saved(ours, plain)))) == repr(plain)


def archive(text, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as out:
        out.writestr("archive/data.pkl", text)
    return io.BytesIO(file.getvalue())


def test_no_code_is_run(real, tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for data in (
        saved(real, Folder()),
        saved(real, Folder(), _use_new_zipfile_serialization=False),
        pickle.dumps(Folder()),
    ):
        with pytest.raises(pickle.UnpicklingError, match="mkdir"):
            ours.load(io.BytesIO(data), weights_only=False, pickle_module=pickle)
    assert not list(tmp_path.iterdir())
    with pytest.raises(pickle.UnpicklingError, match=r"Linear.*state_dict"):
        ours.load(io.BytesIO(saved(real, real.nn.Linear(1, 1))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\x80\x02ctorch\nTensor\n)R.", "refused"),
        (b"\x80\x02ctorch\nSize\n}b.", "refused"),
        (b"\x80\x02\x82\x01.", "EXT1"),
        (b"\x80\x02)" + b"\x85" * 10**5 + b".", "nests deeper"),
        (b"\x80\x02]q\x00" + b"h\x00]q\x00a" * 10**5 + b".", "already in use"),
        (b"\x80\x02})" + b"q\x00h\x00\x86" * 60 + b"Ns.", "a key has more"),
        (b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"), "passes the end"),
    ],
    ids=range(7),
)
def test_malformed_pickles_are_refused(text, message):
    with pytest.raises((RuntimeError, pickle.UnpicklingError), match=message):
        ours.load(archive(text))


def test_sizes_past_the_limits_are_refused(real):
    overlapping = real.zeros(2**14).as_strided((2**13, 2**13), (1, 1))
    for x in (overlapping, real.zeros(1).expand(2**20, 2**20)):
        with pytest.raises(RuntimeError, match="limit"):
            ours.load(io.BytesIO(saved(real, x)))


@pytest.mark.parametrize("zipped", [True, False])
def test_cut_and_damaged_files_end_in_a_clear_error(real, zipped):
    data, rng = saved(real, contents(real), _use_new_zipfile_serialization=zipped), random.Random(0)
    for end in range(0, len(data), 97):
        with pytest.raises((RuntimeError, pickle.UnpicklingError), match="load: "):
            ours.load(io.BytesIO(data[:end]))
    errors = []
    for _ in range(150):
        changed = bytearray(data)
        changed[rng.randrange(len(data))] = rng.randrange(256)
        try:
            ours.load(io.BytesIO(changed))
        except (RuntimeError, pickle.UnpicklingError) as error:
            errors.append(str(error)[:6])
    assert set(errors) == {"load: "}


def test_a_failed_save_leaves_the_older_file(tmp_path):
    path = tmp_path / "model.pt"
    ours.save(ours.tensor([1, 2]), path)
    with pytest.raises(TypeError, match=r"Linear.*state_dict"):
        ours.save({"model": ours.nn.Linear(1, 1)}, path)
    assert (ours.load(path).tolist(), list(tmp_path.iterdir())) == ([1, 2], [path])


def passed_through_torch(data):
    import torch

    return saved(torch, torch.load(io.BytesIO(data), weights_only=True))


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_page_exchanges_files_with_pytorch(host):
    found = ours.load(io.BytesIO(host(passed_through_torch, saved(ours, contents(ours)))))
    assert described(found) == described(contents(ours))

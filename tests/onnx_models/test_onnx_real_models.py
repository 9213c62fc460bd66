"""Published models and PyTorch's exports, on real inputs, against onnxruntime."""

import shutil
import sys

import numpy as np
import pytest

import pywebgl as pw
from pywebgl.onnx import InferenceSession

pytestmark = [pytest.mark.backends, pytest.mark.page_timeout(900)]


def real(function, *arguments):
    import real_models

    return getattr(real_models, function)(*arguments)


def file_chunk(name, file, offset):
    with real("model_files", name)[file].open("rb") as source:
        source.seek(offset)
        return source.read(1 << 24)


def file_names(name):
    return list(real("model_files", name))


@pytest.fixture
def load(host, tmp_path):
    def session(name):
        if sys.platform != "emscripten":
            return InferenceSession(real("model_path", name))
        for file in host(file_names, name):
            with (tmp_path / file).open("wb") as copy:
                while chunk := host(file_chunk, name, file, copy.tell()):
                    copy.write(chunk)
        return InferenceSession(tmp_path / "model.onnx")

    yield session
    shutil.rmtree(tmp_path)


SENTENCES = [("sentences", 128), ("sentences", 21, 2)]
INPUTS = {
    "minilm": SENTENCES,
    "piper": [("speech", 0), ("speech", 1)],
    "resnet18": [("photo", "chelsea.png", 224, 224), ("photo", "coffee.png", 160, 200)],
    "dinov2": [("photo", "chelsea.png", 224, 224), ("photo", "coffee.png", 112, 168)],
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.slow if name == "minilm" else pytest.mark.models)
        for name in INPUTS
    ],
)
async def test_outputs_are_within_a_thousandth_of_their_range(host, load, name):
    session = load(name)
    for inputs in INPUTS[name]:
        feed = host(real, *inputs)
        for result, expected in zip(
            await session.arun(None, feed), host(real, "reference", name, feed), strict=True
        ):
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-3 * np.ptp(expected), strict=True)
            print(name, inputs, f"error / range: {np.abs(result - expected).max() / np.ptp(expected):.1e}")


@pytest.mark.models
def test_quantised_minilm_gives_the_same_embeddings(host, load):
    session = load("minilm-int8")
    for inputs in SENTENCES:
        feed = host(real, *inputs)
        states = session.run(None, feed)[0], host(real, "reference", "minilm-int8", feed)[0]
        ours, theirs = ((x * feed["attention_mask"][..., None]).sum(axis=1) for x in states)
        cosines = np.vecdot(ours, theirs) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
        print(inputs, "cosines:", cosines)
        assert cosines.min() > 0.99


def spectrogram(sound):
    return abs(np.fft.rfft(np.lib.stride_tricks.sliding_window_view(sound[0], 512)[::128] * np.hanning(512)))


@pytest.mark.models
def test_kokoro_speaks_as_in_onnxruntime(host, load):
    """It takes the phases of terms that are only rounding noise, so the waves cannot be compared.

    onnxruntime's own spectrogram moves by 2 to 4% when the style changes by a millionth.
    """
    feed = host(real, "utterance")
    ours, theirs = load("kokoro").run(None, feed)[0], host(real, "reference", "kokoro", feed)[0]
    assert ours.shape == theirs.shape
    distance = np.linalg.norm(spectrogram(ours) - spectrogram(theirs)) / np.linalg.norm(spectrogram(theirs))
    print("distance:", distance, "loudness:", ours.std() / theirs.std())
    assert distance < 0.08


@pytest.mark.models
def test_distilgpt2_decodes_with_its_cache_on_the_gpu(host, load):
    session, feed = load("distilgpt2"), host(real, "prompt")
    tokens, stats = [], []
    for _ in range(20):
        logits, *cache = session.run(None, feed, device_outputs=True)
        tokens.append(int(logits.argmax()))
        feed = dict(zip(feed, [np.array([tokens[-1:]], np.int64), *cache], strict=True))
        stats.append(pw.stats())
    assert tokens == host(real, "greedy_reference", 20)
    print({key: np.diff([entry[key] for entry in stats]).tolist() for key in stats[0]})
    assert stats[-1]["read_bytes"] - stats[0]["read_bytes"] < cache[0].size * 4
    assert stats[-1]["programs"] == stats[1]["programs"]

"""Published models and PyTorch's exports, on real inputs, against onnxruntime."""

import functools
import shutil
import sys

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._lazy import state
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
@pytest.mark.parametrize("name", ["kokoro", "kokoro-int8"])
def test_kokoro_speaks_as_in_onnxruntime(host, load, name):
    """It takes the phases of terms that are only rounding noise, so the waves cannot be compared.

    onnxruntime's own spectrogram moves by 2 to 4% when the style changes by a millionth, and by 7 to 9% in
    the quantised model.
    """
    feed = host(real, "utterance")
    ours, theirs = load(name).run(None, feed)[0], host(real, "reference", name, feed)[0]
    assert ours.shape == theirs.shape
    distance = np.linalg.norm(spectrogram(ours) - spectrogram(theirs)) / np.linalg.norm(spectrogram(theirs))
    print("distance:", distance, "loudness:", ours.std() / theirs.std())
    assert distance < (0.08 if name == "kokoro" else 0.15)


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


WHISPER_PROMPT, WHISPER_END = [50258, 50259, 50359, 50363], 50257  # English, with no timestamps
WHISPER_PAST = [
    f"past_key_values.{at}.{side}.{part}"
    for at in range(4)
    for side in ("decoder", "encoder")
    for part in ("key", "value")
]


def transcribed(run, states):
    """The greedy tokens of the merged decoder, and each step's logits. Its first step has no past."""
    tokens, steps = list(WHISPER_PROMPT), []
    cache = dict.fromkeys(WHISPER_PAST, np.zeros((1, 6, 0, 64), np.float32))
    while tokens[-1] != WHISPER_END and len(steps) < 20:
        feed = {
            "input_ids": np.array([tokens[-1:] if steps else tokens], np.int64),
            "encoder_hidden_states": states,
            "use_cache_branch": np.array([bool(steps)]),
        }
        logits, *present = run(feed | cache)
        cache |= {name: x for name, x in zip(cache, present, strict=False) if "decoder" in name or not steps}
        steps.append(np.asarray(logits)[0, -1])
        tokens.append(int(steps[-1].argmax()))
    return tokens, np.array(steps)


def whisper_reference(kind, heard, logits):
    """Of onnxruntime's readings with the tokens `heard`, the nearest. Quantised, a millionth of noise
    turns it to other words, and moves its logits by up to a fifth."""
    features, rng, readings = real("spoken_features"), np.random.default_rng(0), []
    for noise in [0, *[1e-6] * (9 if kind else 0)]:
        feed = {
            key: np.float32(x * (1 + noise * rng.standard_normal(x.shape))) for key, x in features.items()
        }
        (states, *_) = real("reference", f"whisper-encoder{kind}", feed)
        run = functools.partial(real, "reference", f"whisper-decoder{kind}")
        readings.append((states, *transcribed(run, states)))
    return min(readings, key=lambda one: np.linalg.norm(one[2] - logits) if one[1] == heard else np.inf)


@pytest.mark.models
@pytest.mark.parametrize("kind", ["", "-int8"], ids=["plain", "quantised"])
def test_whisper_hears_what_onnxruntime_hears(host, load, monkeypatch, kind):
    """Quantised, onnxruntime's own states move by 8% when the input changes by a millionth."""
    (states,) = load(f"whisper-encoder{kind}").run(["last_hidden_state"], host(real, "spoken_features"))
    decoder, plans, compile = load(f"whisper-decoder{kind}"), [], type(state.backend).compile
    monkeypatch.setattr(type(state.backend), "compile", lambda *a, **k: plans.append(1) or compile(*a, **k))
    tokens, logits = transcribed(
        lambda feed: decoder.run(None, feed, device_outputs=True), pw.asarray(states)
    )
    wanted_states, wanted_tokens, wanted_logits = host(whisper_reference, kind, tokens, logits)
    assert (tokens, len(plans)) == (wanted_tokens, 2)
    errors = [
        np.linalg.norm(a - b) / np.linalg.norm(b)
        for a, b in ((states, wanted_states), (logits, wanted_logits))
    ]
    print(len(tokens), "tokens, and errors of", errors)
    assert max(errors) < (0.15 if kind else 1e-4)

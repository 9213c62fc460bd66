"""Whisper and BERT, against `transformers` on tiny models, and the handling of sound."""

import io
import wave

import numpy as np
import pytest
import tiny_models
from model_fixtures import load, serve  # noqa: F401
from tiny_models import CORPUS, piped, transcribed

import pywebgl as pw
from pywebgl.models._speech.sound import mono_samples, resampled

# ruff: noqa: F811


def sound(seconds, seed=0):
    random, times = np.random.default_rng(seed), np.arange(int(seconds * 16_000)) / 16_000
    tones = np.sin(
        random.uniform(500, 9000, (3, 1)) * times + 40 * np.sin(random.uniform(3, 20, (3, 1)) * times)
    )
    return (0.2 * tones.sum(0) * np.sin(7 * times) + random.normal(0, 0.01, len(times))).astype(np.float32)


@pytest.mark.parametrize("seconds", [0.3, 1, 2.505])
async def test_spectrogram(load, seconds):
    found = await (await load("whisper"))._spectrogram(sound(seconds))
    np.testing.assert_allclose(found[None], tiny_models.spectrogram(sound(seconds)), atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"language": "german", "task": "translate"}, {"language": "<|fr|>"}])
async def test_a_short_recording(load, options):
    listen = await load("whisper")
    for samples in (sound(0.8), sound(0.5, seed=1)):
        text, _ = transcribed(samples, **options)
        assert text and await listen(samples, generate_kwargs=options) == {"text": text}


@pytest.mark.parametrize(
    ("seconds", "seed"), [(0.9, 0), (2.3, 1), pytest.param(3.1, 2, marks=pytest.mark.slow)]
)
async def test_timestamps_and_long_recordings(load, seconds, seed):
    listen, samples = await load("whisper"), sound(seconds, seed)
    text, starts = transcribed(samples, return_timestamps=True)
    result = await listen({"array": samples, "sampling_rate": 16_000}, return_timestamps=True)
    assert result["text"] == text and [chunk["timestamp"][0] for chunk in result["chunks"]] == starts
    assert [chunk async for chunk in listen.stream(samples)] == result["chunks"]
    if seconds > 1:
        await anext(unfinished := listen.stream(samples))  # which holds up no other call
        assert await listen([samples]) == [{"text": text}] and starts[-1] > 1
        assert [chunk async for chunk in unfinished] == result["chunks"][1:]


async def test_the_language_is_reported(load):
    result = await (await load("whisper"))(sound(0.5), language="de", return_language=True)
    assert result["chunks"] == [{"language": "german", "text": result["text"]}]


@pytest.mark.browser
@pytest.mark.slow
async def test_whisper_on_webgl(load, host):
    import js

    listen = await load("whisper")
    for samples in (sound(0.8), sound(2.3, 1)):
        text, _ = host(transcribed, samples)
        assert await listen(js.Float32Array.new(samples.tolist())) == {"text": text}


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 48_000])
def test_resampling_keeps_the_band_and_removes_the_rest(rate):
    def tone(hertz, rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate // 5) / rate).astype(np.float32)

    for hertz in (200, 0.44 * min(rate, 16_000)):
        found = resampled(tone(hertz, rate), rate, 16_000)
        np.testing.assert_allclose(found[200:-200], tone(hertz, 16_000)[200:-200], atol=2e-4)
    for hertz in (8100, 15_000) if rate > 16_000 else ():
        assert np.abs(resampled(tone(hertz, rate), rate, 16_000)[200:-200]).max() < 1e-4


@pytest.mark.parametrize("width", [1, 2, 3, 4])
async def test_wav_files(width):
    samples, file = sound(0.05), io.BytesIO()
    words = np.rint(np.stack([samples, samples / 2], 1).astype(float) * 2**31).astype("<i4")
    with wave.open(file, "wb") as writer:
        writer.setparams((2, width, 16_000, 0, "NONE", ""))
        writer.writeframes((words.view(np.uint8).reshape(-1, 4)[:, -width:] ^ 128 * (width == 1)).tobytes())
    found = await mono_samples("test", file.getvalue(), 16_000)
    np.testing.assert_allclose(found, 0.75 * samples, atol=max(2 / 256**width, 2e-7))


async def test_channels_are_averaged():
    both = np.stack([sound(0.05), sound(0.05, 1)])
    for given in (both, both.T, pw.asarray(both)):
        np.testing.assert_allclose(await mono_samples("test", given, 16_000), both.mean(0))


@pytest.mark.parametrize(
    ("inputs", "options", "error", "message"),
    [
        ({"raw": np.zeros(9)}, {}, ValueError, "sampling_rate"),
        ({"raw": np.zeros(9), "sampling_rate": 44.1}, {}, ValueError, "whole number of hertz"),
        (np.zeros(9, np.int16), {}, TypeError, "floats from -1 to 1, not int16"),
        (np.zeros(0), {}, ValueError, "expected samples"),
        (np.array([0, np.nan]), {}, ValueError, "NaN"),
        (b"OggS" + bytes(40), {}, ValueError, "only PCM WAV"),
        (np.zeros(9), {"language": "elvish"}, ValueError, "'elvish' is not one of"),
        (np.zeros(9), {"return_timestamps": "word"}, NotImplementedError, "return_timestamps='word'"),
        (np.zeros(9), {"generate_kwargs": {"prompt_ids": [1]}}, TypeError, "no support for prompt_ids"),
    ],
)
async def test_bad_sound_and_arguments_are_named(load, inputs, options, error, message):
    with pytest.raises(error, match=message):
        await (await load("whisper"))(inputs, **options)


@pytest.mark.backends
@pytest.mark.one_driver
async def test_features(load, host):
    embed, texts = await load("bert"), ["The skys over Zürich", "was blue."]
    for found, expected in zip(await embed(texts), host(piped, "bert", texts), strict=True):
        assert isinstance(found, list)
        np.testing.assert_allclose(found, expected, atol=1e-4)


async def test_a_long_text_is_refused_or_cut(load):
    embed = await load("bert")
    with pytest.raises(ValueError, match="context holds 40; pass truncation=True"):
        await embed(CORPUS * 3)
    expected = piped("bert", CORPUS * 3, tokenize_kwargs={"truncation": True, "max_length": 40})
    np.testing.assert_allclose(
        (await embed(CORPUS * 3, truncation=True, return_tensors=True)).numpy(), expected, atol=1e-4
    )
    with pytest.raises(TypeError, match="no support for pooling"):
        await embed("a", pooling="mean")

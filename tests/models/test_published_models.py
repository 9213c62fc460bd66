"""Published models against `transformers`. Each test takes from seconds to a minute or two."""

import gc
import math

import local_hub
import numpy as np
import published_models
import pytest
from model_fixtures import IN_PAGE
from published_models import GPT2, MINILM, SMOLLM2, WHISPER, piped, speech, transcribed

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl.models import clear_cache, pipeline

pytestmark = [pytest.mark.models, pytest.mark.one_driver, pytest.mark.page_timeout(900)]

PROMPTS = [
    "Once upon a time",
    "The capital of France is",
    "def fibonacci(n):\n",
    "In 1969, 2 people walked on the Moon. Naïve café-goers said: “",
    "Here are three tips for sleeping well, which I learned over many years of working night shifts at a "
    "hospital in a small town by the sea, far from my family and friends.\n\n1.",
]
TEXT = (
    "The river rises in the hills to the north of the town, where the rain falls for most of the year. In "
    "spring, when the snow melts, the water runs fast and brown, and the farmers move their sheep to higher "
    "ground. A stone bridge was built there more than three hundred years ago. It has five arches, and it "
    "is still the only way to cross for twenty miles in either direction. For a long time the town lived "
    "from its mills, which turned wool into cloth. When cheaper cloth began to arrive from abroad, the mills "
    "closed one after another, and many young people left to find work in the cities. Today some of the old "
    "buildings have become flats, and one is a museum. Visitors come in summer to walk along the banks, "
    "to watch the birds, and to eat at the inn beside the bridge."
)


@pytest.fixture
def load(host):
    async def load(task, name, **options):
        if not IN_PAGE:
            return await pipeline(task, published_models.folder(name), **options)
        from pyodide_js import _module

        before, sizes = _module.HEAP8.length, []
        url = host(published_models.served, name)
        loaded = await pipeline(task, url, progress=lambda file, size, total: sizes.append(size), **options)
        grown = _module.HEAP8.length - before  # it never shrinks, so run one test alone to see the most
        print(f"{name}: the heap grew by {grown / 1e6:.0f} MB, for a file of {max(sizes) / 1e6:.0f} MB")
        assert grown < max(sizes)
        await clear_cache()
        return loaded

    yield load
    host(local_hub.stop_all)
    gc.collect()


@pytest.mark.backends
@pytest.mark.parametrize("name", [SMOLLM2, GPT2], ids=["smollm2", "distilgpt2"])
async def test_greedy_tokens(load, host, name):
    generate = await load("text-generation", name, dtype="float32")
    options = {"do_sample": False, "max_new_tokens": 64, "min_new_tokens": 64, "return_tensors": True}
    chat = [{"role": "user", "content": "Why is the sky blue?"}]
    for prompt in [chat, *PROMPTS[1:]] if name == SMOLLM2 else PROMPTS:
        assert await generate(prompt, **options) == host(piped, name, prompt, **options)


@pytest.mark.backends
@pytest.mark.parametrize(("dtype", "allowed"), [("q8", 0.01), ("q4", 0.25)])
async def test_perplexity(load, host, dtype, allowed):
    generate = await load("text-generation", SMOLLM2, dtype=dtype)
    model, ids = generate.model, pw.asarray(generate.tokenizer.encode(TEXT))
    found = math.exp(
        F.cross_entropy(model.logits(model(ids[None, :-1], model.new_cache()))[0], ids[1:]).item()
    )
    expected = host(published_models.perplexity, SMOLLM2, TEXT)
    print(f"{dtype}: {found:.3f}, against {expected:.3f}")
    assert found == pytest.approx(expected, rel=allowed)


@pytest.mark.backends
async def test_real_speech(load, host):
    listen, samples = await load("automatic-speech-recognition", WHISPER), host(speech, 0)
    expected = host(transcribed, WHISPER, (0,))
    assert "dashwood" in expected["text"].lower() or "leisure" in expected["text"].lower()
    assert await listen(samples) == expected
    faster = np.fft.irfft(np.fft.rfft(samples), len(samples) * 441 // 160) * 441 / 160
    assert await listen({"raw": faster, "sampling_rate": 44_100}) == expected


@pytest.mark.backends
async def test_more_than_thirty_seconds_of_speech(load, host):
    listen, clips = await load("automatic-speech-recognition", WHISPER), (0, 1, 2, 3, 4, 2, 1)
    expected = host(transcribed, WHISPER, clips, return_timestamps=True)
    assert expected["chunks"][-1]["timestamp"][1] > 30
    assert await listen(host(speech, *clips), return_timestamps=True) == expected


@pytest.mark.backends
async def test_embeddings(load, host):
    embed = await load("feature-extraction", MINILM)
    for text in (PROMPTS[3], TEXT):
        np.testing.assert_allclose(await embed(text), host(piped, MINILM, text), atol=1e-4)


def test_the_manual(tmp_path, monkeypatch):
    from markdown_pages import samples
    from sample_runner import run

    monkeypatch.chdir(tmp_path)
    names = {"samples": np.fft.irfft(np.fft.rfft(speech(1)), len(speech(1)) * 441 // 160)}
    for sample in samples("docs/models.md"):
        if sample.language == "python":
            run(sample.source, sample.page, names)
    assert "young man" in names["heard"]["text"] and len(names["messages"]) == 3

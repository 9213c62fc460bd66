"""Published models, and what `transformers` gives for them. These run on the host, and keep their results."""

import functools
import hashlib
import importlib.metadata
import pickle
import wave
from pathlib import Path

import local_hub
import numpy as np

SMOLLM2, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
WHISPER, MINILM = "openai/whisper-tiny", "sentence-transformers/all-MiniLM-L6-v2"
_COMMITS = {
    SMOLLM2: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    GPT2: "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    WHISPER: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_RECORDINGS = "speech/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb"


@functools.cache
def folder(name):
    from huggingface_hub import hf_hub_download

    files = [
        *_FILES,
        *["generation_config.json"] * (name != MINILM),
        *["preprocessor_config.json"] * (name == WHISPER),
    ]
    return [Path(hf_hub_download(name, file, revision=_COMMITS[name])) for file in files][0].parent


def served(name):
    url = local_hub.start()
    local_hub.publish(url, None, {path.name: path.read_bytes() for path in folder(name).iterdir()})
    return url


def speech(*clips):
    """A LibriVox volunteer reading Jane Austen, at 16 kHz. The five clips take 25 s."""
    from pywebgl._tools.downloads.assets import asset

    pieces = []
    for clip in clips:
        with wave.open(
            str(asset(f"{_RECORDINGS}-{('0870', '0880', '0890', '0920', '0930')[clip]}.wav"))
        ) as file:
            pieces += [np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768, np.zeros(8000)]
    return np.concatenate(pieces, dtype=np.float32)


def _kept(function):
    @functools.wraps(function)
    def kept(name, *arguments, **options):
        from pywebgl._tools.downloads.assets import atomic_write, cache_dir

        call = (
            function.__name__,
            importlib.metadata.version("transformers"),
            _COMMITS[name],
            arguments,
            options,
        )
        path = cache_dir() / "references" / hashlib.sha256(repr(call).encode()).hexdigest()
        if not path.exists():
            result = function(name, *arguments, **options)
            with atomic_write(path) as file:
                pickle.dump(result, file)
        return pickle.loads(path.read_bytes())

    return kept


@functools.lru_cache(1)
def _pipeline(name):
    import transformers

    task = {WHISPER: "automatic-speech-recognition", MINILM: "feature-extraction"}.get(
        name, "text-generation"
    )
    # The class that SmolLM2 names drops the step of its tokenizer.json that splits digits.
    kind = transformers.PreTrainedTokenizerFast if name == SMOLLM2 else transformers.AutoTokenizer
    tokenizer = kind.from_pretrained(folder(name))
    return transformers.pipeline(task, str(folder(name)), tokenizer=tokenizer, dtype="float32", device="cpu")


@_kept
def piped(name, inputs, **options):
    return _pipeline(name)(inputs, **options)


@_kept
def transcribed(name, clips, **options):
    return _pipeline(name)(speech(*clips), generate_kwargs={"num_beams": 1}, **options)


@_kept
def perplexity(name, text):
    import torch

    ids = _pipeline(name).tokenizer(text, return_tensors="pt").input_ids
    with torch.no_grad():
        return _pipeline(name).model(ids, labels=ids).loss.exp().item()

"""Search sentences by meaning, with MiniLM from an ONNX file."""

import time
import unicodedata

import js
import numpy as np
from tokenizers_js import Tokenizer  # Hugging Face's, in JavaScript

import pywebgl as pw
from pywebgl.onnx import InferenceSession

MOST_TOKENS = 128
remembered = {}  # each sentence's vector, which stays on the GPU


def load(model, vocabulary):
    global session, tokenizer
    session = InferenceSession(model)
    settings = js.JSON.parse(str(vocabulary, "utf-8"))
    tokenizer = Tokenizer.new(settings, js.Object.new())


def spaced(character):
    """One unknown character would make its whole word unknown."""
    if character.isascii():
        return character
    is_symbol = unicodedata.category(character).startswith("S")
    if is_symbol or "[UNK]" in tokenizer.tokenize(character):
        return f" {character} "
    return character


async def embed(text):
    """384 numbers, which point the same way for texts that are alike."""
    *ids, end = tokenizer.encode("".join(map(spaced, text))).ids
    ids = [*ids[: MOST_TOKENS - 1], end]
    # Each new length is traced once, so pad to one of a few.
    padding = 0, -len(ids) % 16
    mask = np.pad(np.ones_like(ids), padding)[None]
    ids = np.pad(ids, padding)[None]
    feed = {
        "input_ids": ids,
        "attention_mask": mask,
        "token_type_ids": 0 * ids,
    }
    (states,) = await session.arun(None, feed, device_outputs=True)
    total = (states[0] * mask.T).sum(axis=0)
    return total / pw.linalg.norm(total)


async def index(sentences):
    for text in remembered.keys() - sentences:
        del remembered[text]
    for done, text in enumerate(sentences):
        if text not in remembered:
            yield done
            remembered[text] = await embed(text)
            await remembered[text][0].numpy_async()  # keep pace


async def search(query, sentences):
    draws, started = pw.stats()["draws"], time.perf_counter()
    vectors = pw.stack([remembered[text] for text in sentences])
    cosines = await (vectors @ await embed(query)).numpy_async()
    return {
        "cosines": cosines.tolist(),
        "seconds": time.perf_counter() - started,
        "draws": pw.stats()["draws"] - draws,
    }

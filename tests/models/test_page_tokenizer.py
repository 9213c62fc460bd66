"""The page's tokenizer against Python's `tokenizers`, and text that comes a token at a time."""

import json

import pytest

from pywebgl.models._files.sources import open_source
from pywebgl.models._tokenizer import TextStream, load_tokenizer

TEXT = "Once upon a time, ΟΔΟΣ had 12 ½ cafés ²  and 日本𠀀𠀁 🙂\n\nin it"


def trained(kind):
    """A tokenizer's file, and the ids and text that it gives."""
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

    tokenizer, alphabet = Tokenizer(models.BPE(byte_fallback=kind == "pieces")), []
    if kind == "bytes":  # as in SmolLM2, with BERT's normalizer
        tokenizer.normalizer, tokenizer.decoder = normalizers.BertNormalizer(), decoders.ByteLevel()
        steps = [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:  # as in Llama 2 and Mistral
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
        tokenizer.decoder = decoders.Sequence(steps)
    fallback = [f"<0x{byte:02X}>" for byte in range(256)] * (kind == "pieces")
    trainer = trainers.BpeTrainer(initial_alphabet=alphabet, special_tokens=fallback, show_progress=False)
    tokenizer.train_from_iterator([TEXT[:30]], trainer)
    file = json.dumps(json.loads(tokenizer.to_str()) | {"added_tokens": []})
    tokenizer = Tokenizer.from_str(file)
    return file, (ids := tokenizer.encode(TEXT).ids), tokenizer.decode(ids)


@pytest.mark.backends
@pytest.mark.no_draws
@pytest.mark.one_driver
@pytest.mark.parametrize("kind", ["bytes", "pieces"])
async def test_ids_and_streamed_text(host, tmp_path, kind):
    file, ids, text = host(trained, kind)
    (tmp_path / "tokenizer.json").write_text(file)
    tokenizer = await load_tokenizer(await open_source(tmp_path, None, None, False, None))
    assert tokenizer.encode(TEXT) == ids and tokenizer.decode(ids) == text
    stream = TextStream(tokenizer, ids[:1], skip_special=True)
    assert tokenizer.decode(ids[:1]) + "".join(map(stream.add, ids[1:])) == text

"""Tiny models with random weights, made by `transformers`, and what `transformers` does with them.

These run on the host.
"""

import atexit
import functools
import json
import shutil
import tempfile
from pathlib import Path

TEMPLATE = """{{ bos_token }}{% for message in messages %}
{% if message.role == 'robot' %}{{ raise_exception('no robots') }}{% endif %}
<|{{ message.role }}|>{{ message.content | trim }}{{ eos_token }}
{% endfor %}
{% if tools %}{{ tools | tojson }}{% endif %}
{% if add_generation_prompt %}<|assistant|>{% endif %}"""
CORPUS = (
    "Once upon a time there was a café in the old town, and the sky over it was blue. Why is the sea wet?"
)

_LLAMA = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 320,
}
_STRETCH = {"rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 80}
_GPT2 = {"n_embd": 32, "n_head": 4, "n_layer": 2, "n_positions": 70}
# The family, its options, and the type in which it is saved.
LANGUAGE_MODELS = {
    "llama": ("llama", _LLAMA | {"tie_word_embeddings": True}, "bfloat16"),
    "llama3": (
        "llama",
        _LLAMA
        | {"attention_bias": True, "mlp_bias": True, "head_dim": 12, "rms_norm_eps": 0.1}
        | {
            "rope_parameters": _STRETCH
            | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
        },
        "float16",
    ),
    "mistral": (
        "mistral",
        _LLAMA | {"sliding_window": 7, "rope_parameters": {"rope_type": "linear", "factor": 2.0}},
        "float32",
    ),
    "qwen2": (
        "qwen2",
        _LLAMA
        | {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}
        | {"rope_parameters": _STRETCH | {"rope_type": "yarn"}},
        "float32",
    ),
    "qwen3": ("qwen3", _LLAMA | {"head_dim": 16}, "float32"),
    "gpt2": ("gpt2", _GPT2, "float32"),
    "gpt2-scaled": (
        "gpt2",
        _GPT2 | {"scale_attn_by_inverse_layer_idx": True, "n_inner": 40, "tie_word_embeddings": False},
        "float32",
    ),
}


@functools.cache
def _root():
    path = tempfile.mkdtemp(prefix="tiny-models-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return Path(path)


@functools.cache
def folder(name):
    """The folder of one of `LANGUAGE_MODELS`, "bert" or "whisper"."""
    import torch

    model, tokenizer = _made(name)
    path = _root() / name
    saved_as = getattr(torch, LANGUAGE_MODELS[name][2]) if name in LANGUAGE_MODELS else torch.float32
    weights = {key: x.to(saved_as) for key, x in model.named_parameters()}
    model.save_pretrained(path, state_dict=weights, max_shard_size="30KB" if name == "llama" else "1GB")
    tokenizer.save_pretrained(path)
    if name == "whisper":
        _extractor().save_pretrained(path)
    return path


def copied(name, destination, **config):
    """A copy of a model, with other entries in its config.json."""
    path = shutil.copytree(folder(name), destination, dirs_exist_ok=True)
    (path / "config.json").write_text(json.dumps(json.loads((path / "config.json").read_text()) | config))
    return path


def _byte_pairs(special):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=290, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([CORPUS], trainer)
    tokenizer.add_special_tokens(special)
    return tokenizer


@functools.cache
def _made(name):
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, tokenizer = {"bert": _bert, "whisper": _whisper}.get(name, lambda: _language_model(name))()
    saved_as = getattr(torch, LANGUAGE_MODELS[name][2]) if name in LANGUAGE_MODELS else torch.float32
    random = torch.Generator().manual_seed(0)
    for key, x in model.named_parameters():  # large enough for every part to matter
        is_gain = x.ndim == 1 and key.endswith("weight")
        x.data = (is_gain + 0.25 * torch.randn(x.shape, generator=random)).to(saved_as).float()
    return model.eval().requires_grad_(False), tokenizer


def _language_model(name):
    import transformers

    family, options, _ = LANGUAGE_MODELS[name]
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=_byte_pairs(["<s>", "</s>", "<|user|>", "<|assistant|>"]),
        bos_token="<s>",
        eos_token="</s>",
        chat_template=None if family == "gpt2" else TEMPLATE,
    )
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer) + 3, **ids, **options)
    return transformers.AutoModelForCausalLM.from_config(config), tokenizer


def _bert():
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *sorted(set(CORPUS.lower().split()))]
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=40, **sizes)
    return transformers.BertModel(config), tokenizer


def _extractor():
    import transformers

    return transformers.WhisperFeatureExtractor(feature_size=16, chunk_length=1)


def _whisper():
    """Its window is one second long."""
    import transformers

    names = "endoftext startoftranscript en de fr translate transcribe startofprev notimestamps"
    codec = _byte_pairs([f"<|{name}|>" for name in names.split()])
    ids = {name: codec.token_to_id(f"<|{name}|>") for name in names.split()}
    shared = dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), ids["endoftext"])
    shared["decoder_start_token_id"] = ids["startoftranscript"]
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 48}
    config = transformers.WhisperConfig(
        vocab_size=codec.get_vocab_size() + 51,
        num_mel_bins=16,
        d_model=32,
        max_source_positions=50,
        max_target_positions=24,
        begin_suppress_tokens=None,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
        **shared,
    )
    model = transformers.WhisperForConditionalGeneration(config)
    model.generation_config = transformers.GenerationConfig(
        is_multilingual=True,
        lang_to_id={f"<|{code}|>": ids[code] for code in ("en", "de", "fr")},
        task_to_id={task: ids[task] for task in ("translate", "transcribe")},
        no_timestamps_token_id=ids["notimestamps"],
        max_initial_timestamp_index=5,
        forced_decoder_ids=[[1, None], [2, ids["transcribe"]]],
        max_length=24,
        suppress_tokens=[*range(94, 256), *list(ids.values())[1:]],  # what is left is ASCII
        begin_suppress_tokens=[*range(40), ids["endoftext"]],
        **shared,
    )
    return model, transformers.PreTrainedTokenizerFast(tokenizer_object=codec)


def piped(name, inputs, **options):
    """The result of `transformers`' own pipeline."""
    import transformers

    model, tokenizer = _made(name)
    task = "feature-extraction" if name == "bert" else "text-generation"
    return transformers.pipeline(task, model, tokenizer=tokenizer, device="cpu")(inputs, **options)


def logits(name, ids):
    import torch

    return _made(name)[0](torch.tensor([ids])).logits.numpy()


def templated(name, chat, **options):
    return _made(name)[1].apply_chat_template(chat, tokenize=False, **options)


def next_token_odds(scores, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0):
    import torch
    import transformers

    scores = transformers.TemperatureLogitsWarper(temperature)(None, torch.tensor(scores)[None])
    scores = transformers.TopKLogitsWarper(top_k or scores.shape[1])(None, scores)
    scores = transformers.MinPLogitsWarper(min_p)(None, transformers.TopPLogitsWarper(top_p)(None, scores))
    return scores.softmax(-1)[0].numpy()


def spectrogram(samples):
    padding = "longest" if len(samples) > 16_000 else "max_length"
    return _extractor()(samples, sampling_rate=16_000, truncation=False, padding=padding).input_features


def transcribed(samples, **options):
    """The text, and the start of each segment that has any."""
    import torch

    model, tokenizer = _made("whisper")
    features = torch.tensor(spectrogram(samples))
    (segments,) = model.generate(features, return_segments=True, **options)["segments"]
    texts = [tokenizer.decode(segment["tokens"], skip_special_tokens=True) for segment in segments]
    return "".join(texts), [
        round(float(x["start"]), 2) for x, text in zip(segments, texts, strict=True) if text
    ]

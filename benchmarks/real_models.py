"""Real ONNX models, real inputs for them, and onnxruntime's answers. All of it runs on the host.

Some models are downloaded as they are. The rest are exported from PyTorch once, into the download cache,
which needs the `models` dependency group.
"""

import functools
import json
import shutil
import tempfile
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file
from torch.export import Dim

from pywebgl._tools.downloads.assets import asset, cache_dir

Feed = dict[str, np.ndarray]

PASSAGE = (
    "A lighthouse keeper climbs the stairs at dusk, trims the wick and winds the clockwork that turns the "
    "lens. Ships far out at sea count the seconds between flashes, and so know which headland they are "
    "passing. In fog the light is of little use, and a horn sounds instead. Supplies come by boat once a "
    "month, when the weather allows, and the keeper writes down the wind, the oil burned and every vessel "
    "seen. Most towers now run by themselves, with electric lamps and a radio link to the shore, but their "
    "patterns have not changed, because the old charts still print them and sailors still look for them "
    "when the satellites fail or the batteries on board run flat in the middle of a long and stormy night."
)
PHONEMES = ("həlˈoʊ wˈɜːld.", "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ.")
RECORDING = "speech/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
GPT2_LAYERS, GPT2_HEADS, GPT2_WIDTH = 6, 12, 64


def model_path(name: str) -> Path:
    """A model's .onnx file, fetched or exported if it is not in the cache."""
    if name not in _EXPORTERS:
        return asset(name)
    folder = cache_dir() / "exports" / f"{name}-torch-{torch.__version__}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as partial:
            Path(partial, name).mkdir()
            _EXPORTERS[name](Path(partial, name, "model.onnx"))
            Path(partial, name).rename(folder)
    return folder / "model.onnx"


def model_files(name: str) -> dict[str, Path]:
    """The model as "model.onnx", and its external weights under their own names."""
    path = model_path(name)
    return {file.name: file for file in path.parent.iterdir()} if name in _EXPORTERS else {"model.onnx": path}


@functools.lru_cache(1)
def _reference_session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model_path(name), options)


def reference(name: str, feed: Feed) -> list[Any]:
    return _reference_session(name).run(None, feed)


def sentences(length: int, batch: int = 1) -> Feed:
    """MiniLM's inputs: `length` tokens of the passage. Each later row is shorter, and padded."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(asset("minilm-tokenizer")))
    tokenizer.no_padding()
    ids = np.zeros((batch, length), np.int64)
    for row in range(batch):
        tokenizer.enable_truncation(length // (row + 1))
        tokens = tokenizer.encode(PASSAGE.split(". ", row)[-1]).ids
        ids[row, : len(tokens)] = tokens
    return {"input_ids": ids, "attention_mask": (ids > 0).astype(np.int64), "token_type_ids": ids * 0}


def photo(name: str, height: int, width: int) -> Feed:
    pixels = np.asarray(Image.open(asset(name)).convert("RGB").resize((width, height))) / 255
    normalised = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return {"pixels": np.ascontiguousarray(normalised.transpose(2, 0, 1)[None], np.float32)}


def speech(phrase: int) -> Feed:
    """Piper's inputs, with both noise scales at zero."""
    table = json.loads(asset("piper-config").read_text("utf-8"))["phoneme_id_map"]
    ids = np.array([[table[symbol][0] for symbol in "_".join(f"^{PHONEMES[phrase]}$")]], np.int64)
    lengths, scales = np.array([ids.size], np.int64), np.array([0, 1, 0], np.float32)
    return {"input": ids, "input_lengths": lengths, "scales": scales}


def utterance() -> Feed:
    """Kokoro's inputs for one word. A voice has a style for each number of phonemes."""
    vocabulary = json.loads(asset("kokoro-tokenizer").read_text("utf-8"))["model"]["vocab"]
    ids = [vocabulary[symbol] for symbol in "hˈaɪ."]
    styles = np.fromfile(asset("kokoro-js/voices/af_heart.bin"), np.float32).reshape(-1, 1, 256)
    return {
        "input_ids": np.array([[0, *ids, 0]], np.int64),
        "style": styles[len(ids)],
        "speed": np.ones(1, "f"),
    }


def spoken_features() -> Feed:
    """Whisper's input, for a few seconds of real speech."""
    from transformers import WhisperFeatureExtractor

    with wave.open(str(asset(RECORDING))) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
    return {
        "input_features": WhisperFeatureExtractor()(
            samples, sampling_rate=16000, return_tensors="np"
        ).input_features
    }


def prompt() -> Feed:
    """distilgpt2's first inputs: a few words, and an empty cache."""
    from tokenizers import Tokenizer

    ids = Tokenizer.from_file(str(asset("distilgpt2-tokenizer"))).encode(PASSAGE).ids[:9]
    empty = np.zeros((1, GPT2_HEADS, 0, GPT2_WIDTH), np.float32)
    return {"input_ids": np.array([ids], np.int64)} | {f"past_{at}": empty for at in range(2 * GPT2_LAYERS)}


def greedy_reference(count: int) -> list[int]:
    feed, tokens = prompt(), []
    for _ in range(count):
        logits, *cache = reference("distilgpt2", feed)
        tokens.append(int(logits.argmax()))
        feed = dict(zip(feed, [np.array([tokens[-1:]], np.int64), *cache], strict=True))
    return tokens


class _ResNet18(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = load_file(asset("resnet18"))

    def _conv(self, x: torch.Tensor, conv: str, norm: str, stride: int = 1) -> torch.Tensor:
        weight = self.weights[f"{conv}.weight"]
        statistics = [
            self.weights[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
        ]
        return F.batch_norm(F.conv2d(x, weight, None, stride, weight.shape[-1] // 2), *statistics)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        x = F.max_pool2d(self._conv(pixels, "conv1", "bn1", 2).relu(), 3, 2, 1)
        for block in [f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)]:
            shrinks = f"{block}.downsample.0.weight" in self.weights
            y = self._conv(x, f"{block}.conv1", f"{block}.bn1", 1 + shrinks).relu()
            skip = self._conv(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
            x = (self._conv(y, f"{block}.conv2", f"{block}.bn2") + skip).relu()
        return F.linear(
            F.adaptive_avg_pool2d(x, 1).flatten(1), self.weights["fc.weight"], self.weights["fc.bias"]
        )


class _Decoder(torch.nn.Module):
    """The last position's logits, with the key-value cache as plain inputs and outputs."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, past: list[torch.Tensor]) -> list[torch.Tensor]:
        from transformers import DynamicCache

        cache = DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        logits = self.model(input_ids, past_key_values=cache, use_cache=True, logits_to_keep=1).logits
        return [logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))]


def _pretrained(kind: str, name: str) -> Any:
    import transformers

    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(asset(name), Path(folder, "model.safetensors"))
        shutil.copy(asset(f"{name}-config"), Path(folder, "config.json"))
        return getattr(transformers, kind).from_pretrained(folder).eval()


def _export_vision(model: torch.nn.Module, path: Path) -> None:
    sizes = {0: Dim.DYNAMIC, 2: Dim.DYNAMIC, 3: Dim.DYNAMIC}
    example = (torch.zeros(2, 3, 224, 252),)
    torch.onnx.export(model.eval(), example, path, input_names=["pixels"], dynamic_shapes=(sizes,))


def _export_distilgpt2(path: Path) -> None:
    past = [torch.zeros(1, GPT2_HEADS, 5, GPT2_WIDTH) for _ in range(2 * GPT2_LAYERS)]
    torch.onnx.export(
        _Decoder(_pretrained("GPT2LMHeadModel", "distilgpt2")).eval(),
        (torch.zeros(1, 3, dtype=torch.int64), past),
        path,
        input_names=list(prompt()),
        dynamic_shapes=({1: Dim.DYNAMIC}, [{2: Dim.DYNAMIC}] * len(past)),
    )


_EXPORTERS: dict[str, Callable[[Path], None]] = {
    "resnet18": lambda path: _export_vision(_ResNet18(), path),
    "dinov2": lambda path: _export_vision(_pretrained("Dinov2Model", "dinov2"), path),
    "distilgpt2": _export_distilgpt2,
}

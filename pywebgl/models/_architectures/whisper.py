"""Whisper: an encoder for a window of sound, and a language model that attends to it."""

import pywebgl as pw

from ... import nn
from ..._arrays import Array
from ...nn import functional as F
from .._config import Config
from .._weights import Weights
from .parts import LanguageModel, activation, head_size, join_heads, split_heads


class Whisper(LanguageModel):
    prefix, unused, chunk = "model.", r"proj_out\.weight", 4

    def __init__(self, config: Config, weights: Weights) -> None:
        config.require(scale_embedding=False)
        config.skip(
            "num_hidden_layers|apply_spec_augment|mask_(time|feature)_.*|median_filter_width|"
            "classifier_proj_size|use_weighted_layer_sum"
        )
        self.vocabulary, self.context = config.count("vocab_size"), config.count("max_target_positions")
        self.bands, self.frames = config.count("num_mel_bins"), 2 * config.count("max_source_positions")
        width, heads = config.count("d_model"), config.count("decoder_attention_heads")
        self.encoder = _Encoder(config, weights, self.bands, self.frames, width)
        self.cache_shape = config.count("decoder_layers"), heads, head_size(config, width, heads)
        tied = config.flag("tie_word_embeddings", True)
        self.add_token_tables(weights, "decoder.embed_tokens", "proj_out", width, tied)
        self.position_embedding = weights.table("decoder.embed_positions", self.context, width, exact=True)
        self.layers = nn.ModuleList(
            _DecoderLayer(config, weights, index, width, self.frames // 2)
            for index in range(self.cache_shape[0])
        )
        self.norm = weights.plain("decoder.layer_norm", nn.LayerNorm(width))

    def listen(self, features: Array) -> None:
        """Encode a (1, bands, frames) spectrogram, for `forward` to attend to."""
        states = self.encoder(features)
        for layer in self.layers:
            layer.listen(states)

    def forward(self, ids: Array, cache: nn.KeyValueCache) -> Array:
        x = self.embedding(ids) + self.position_embedding(self.positions(cache, ids.shape[1]))
        for layer in self.layers:
            x = layer(x, cache)
        return self.norm(x)


class _Encoder(nn.Module):
    def __init__(self, config: Config, weights: Weights, bands: int, frames: int, width: int) -> None:
        self.conv1 = weights.plain("encoder.conv1", nn.Conv1d(bands, width, 3, padding=1))
        self.conv2 = weights.plain("encoder.conv2", nn.Conv1d(width, width, 3, stride=2, padding=1))
        positions = nn.Embedding.from_pretrained(pw.zeros((frames // 2, width)))
        self.position_embedding = weights.plain("encoder.embed_positions", positions)
        self.layers = nn.ModuleList(
            _Layer(config, weights, "encoder", index, width)
            for index in range(config.count("encoder_layers"))
        )
        self.norm = weights.plain("encoder.layer_norm", nn.LayerNorm(width))

    def forward(self, features: Array) -> Array:
        x = F.gelu(self.conv2(F.gelu(self.conv1(features)))).mT + self.position_embedding.weight
        for layer in self.layers:
            x = layer(x)
        return self.norm(x)


class _Layer(nn.Module):
    def __init__(self, config: Config, weights: Weights, side: str, index: int, width: int) -> None:
        name, inner = f"{side}.layers.{index}", config.count(f"{side}_ffn_dim")
        self.heads = config.count(f"{side}_attention_heads")
        self.size = head_size(config, width, self.heads)
        self.attention_norm = weights.plain(f"{name}.self_attn_layer_norm", nn.LayerNorm(width))
        self.qkv = _projections(weights, f"{name}.self_attn", "qkv", width)
        self.out = weights.linear(f"{name}.self_attn.out_proj", width, width)
        self.mlp_norm = weights.plain(f"{name}.final_layer_norm", nn.LayerNorm(width))
        self.up = weights.linear(f"{name}.fc1", width, inner)
        self.down = weights.linear(f"{name}.fc2", inner, width)
        self.activation = activation(config, "activation_function", "gelu")

    def project(self, x: Array) -> list[Array]:
        return split_heads(self.qkv(self.attention_norm(x)), self.size, *[self.heads] * 3)

    def with_mlp(self, x: Array) -> Array:
        return x + self.down(self.activation(self.up(self.mlp_norm(x))))

    def forward(self, x: Array) -> Array:
        q, k, v = self.project(x)
        return self.with_mlp(x + self.out(join_heads(F.scaled_dot_product_attention(q, k, v))))


class _DecoderLayer(_Layer):
    def __init__(self, config: Config, weights: Weights, index: int, width: int, length: int) -> None:
        super().__init__(config, weights, "decoder", index, width)
        self.index, name = index, f"decoder.layers.{index}.encoder_attn"
        self.sound_norm = weights.plain(f"{name}_layer_norm", nn.LayerNorm(width))
        self.sound_q = _projections(weights, name, "q", width)
        self.sound_kv = _projections(weights, name, "kv", width)
        self.sound_out = weights.linear(f"{name}.out_proj", width, width)
        for buffer in ("sound_keys", "sound_values"):
            self.register_buffer(buffer, pw.zeros((1, self.heads, length, self.size)), persistent=False)

    def listen(self, states: Array) -> None:
        keys, values = split_heads(self.sound_kv(states), self.size, self.heads, self.heads)
        self.sound_keys[...], self.sound_values[...] = keys, values

    def forward(self, x: Array, cache: nn.KeyValueCache) -> Array:  # type: ignore[override]
        q, k, v = self.project(x)
        x = x + self.out(join_heads(cache.attend(self.index, q, k, v)))
        (q,) = split_heads(self.sound_q(self.sound_norm(x)), self.size, self.heads)
        heard = F.cached_attention(q, self.sound_keys, self.sound_values, None)
        return self.with_mlp(x + self.sound_out(join_heads(heard)))


def _projections(weights: Weights, name: str, letters: str, width: int) -> nn.Linear:
    sizes = {f"{name}.{letter}_proj": width for letter in letters}
    return weights.stacked(sizes, width, [part for part in sizes if not part.endswith("k_proj")])

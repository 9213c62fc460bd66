"""BERT's encoder."""

import pywebgl as pw

from ... import nn
from ..._arrays import Array
from ...nn import functional as F
from .._config import Config
from .._weights import Weights
from .parts import Model, activation, head_size, join_heads, split_heads


class Bert(Model):
    prefix, unused = "bert.", r"(pooler|cls|classifier|qa_outputs)\..*|embeddings\.(position|token_type)_ids"

    def __init__(self, config: Config, weights: Weights) -> None:
        config.require(position_embedding_type="absolute", is_decoder=False)
        config.skip("directionality|pooler_.*|tie_word_embeddings|sbert_ce_default_activation_function")
        self.vocabulary, self.context = config.count("vocab_size"), config.count("max_position_embeddings")
        width, types = config.count("hidden_size"), config.count("type_vocab_size", 2)
        self.embedding = weights.table("embeddings.word_embeddings", self.vocabulary, width)
        self.position_embedding = weights.table("embeddings.position_embeddings", self.context, width, True)
        self.type_embedding = weights.table("embeddings.token_type_embeddings", types, width, True)
        self.norm = _norm(config, weights, "embeddings", width)
        self.layers = nn.ModuleList(
            _Layer(config, weights, f"encoder.layer.{index}", width)
            for index in range(config.count("num_hidden_layers"))
        )

    def rename(self, name: str) -> str:
        return super().rename(name).replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

    def forward(self, ids: Array, mask: Array) -> Array:
        """The states of (B, T) tokens of the first type. `mask` is false for padding."""
        x = self.embedding(ids) + self.type_embedding(pw.zeros(1, pw.int32))
        x = self.norm(x + self.position_embedding(pw.arange(ids.shape[1], dtype=pw.int32)))
        for layer in self.layers:
            x = layer(x, mask[:, None, None])
        return x


class _Layer(nn.Module):
    def __init__(self, config: Config, weights: Weights, name: str, width: int) -> None:
        self.heads, inner = config.count("num_attention_heads"), config.count("intermediate_size")
        self.size = head_size(config, width, self.heads)
        sizes = {f"{name}.attention.self.{part}": width for part in ("query", "key", "value")}
        self.qkv = weights.stacked(sizes, width, [*sizes])
        self.out = weights.linear(f"{name}.attention.output.dense", width, width)
        self.attention_norm = _norm(config, weights, f"{name}.attention.output", width)
        self.up = weights.linear(f"{name}.intermediate.dense", width, inner)
        self.down = weights.linear(f"{name}.output.dense", inner, width)
        self.mlp_norm = _norm(config, weights, f"{name}.output", width)
        self.activation = activation(config, "hidden_act", "gelu")

    def forward(self, x: Array, mask: Array) -> Array:
        q, k, v = split_heads(self.qkv(x), self.size, *[self.heads] * 3)
        x = self.attention_norm(x + self.out(join_heads(F.scaled_dot_product_attention(q, k, v, mask))))
        return self.mlp_norm(x + self.down(self.activation(self.up(x))))


def _norm(config: Config, weights: Weights, name: str, width: int) -> nn.LayerNorm:
    return weights.plain(f"{name}.LayerNorm", nn.LayerNorm(width, config.number("layer_norm_eps", 1e-12)))

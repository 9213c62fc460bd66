"""GPT-2."""

from ... import nn
from ..._arrays import Array
from .._config import Config
from .._weights import Weights
from .parts import LanguageModel, activation, head_size, join_heads, split_heads


class GPT2(LanguageModel):
    prefix, unused = "transformer.", r"lm_head\.weight|h\.\d+\.attn\.(masked_)?bias"

    def __init__(self, config: Config, weights: Weights) -> None:
        config.skip("n_ctx|summary_.*|reorder_and_upcast_attn")  # which only asks for float32
        self.vocabulary, self.context = config.count("vocab_size"), config.count("n_positions")
        width, heads, layers = config.count("n_embd"), config.count("n_head"), config.count("n_layer")
        self.cache_shape = layers, heads, head_size(config, width, heads)
        self.add_token_tables(weights, "wte", "lm_head", width, config.flag("tie_word_embeddings", True))
        self.position_embedding = weights.table("wpe", self.context, width, exact=True)
        self.layers = nn.ModuleList(_Layer(config, weights, index, width, heads) for index in range(layers))
        self.norm = _norm(config, weights, "ln_f", width)

    def forward(self, ids: Array, cache: nn.KeyValueCache) -> Array:
        x = self.embedding(ids) + self.position_embedding(self.positions(cache, ids.shape[1]))
        for layer in self.layers:
            x = layer(x, cache)
        return self.norm(x)


class _Layer(nn.Module):
    def __init__(self, config: Config, weights: Weights, index: int, width: int, heads: int) -> None:
        self.index, self.heads, self.size = index, heads, width // heads
        self.scale = self.size**-0.5 if config.flag("scale_attn_weights", True) else 1.0
        self.scale /= index + 1 if config.flag("scale_attn_by_inverse_layer_idx", False) else 1
        name, inner = f"h.{index}", config.count("n_inner", 4 * width)
        self.attention_norm = _norm(config, weights, f"{name}.ln_1", width)
        self.qkv = weights.linear(f"{name}.attn.c_attn", width, 3 * width, transposed=True)
        self.out = weights.linear(f"{name}.attn.c_proj", width, width, transposed=True)
        self.mlp_norm = _norm(config, weights, f"{name}.ln_2", width)
        self.up = weights.linear(f"{name}.mlp.c_fc", width, inner, transposed=True)
        self.down = weights.linear(f"{name}.mlp.c_proj", inner, width, transposed=True)
        self.activation = activation(config, "activation_function", "gelu_new")

    def forward(self, x: Array, cache: nn.KeyValueCache) -> Array:
        q, k, v = split_heads(self.qkv(self.attention_norm(x)), self.size, *[self.heads] * 3)
        x = x + self.out(join_heads(cache.attend(self.index, q, k, v, scale=self.scale)))
        return x + self.down(self.activation(self.up(self.mlp_norm(x))))


def _norm(config: Config, weights: Weights, name: str, width: int) -> nn.LayerNorm:
    return weights.plain(name, nn.LayerNorm(width, config.number("layer_norm_epsilon", 1e-5)))

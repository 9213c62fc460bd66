"""The Llama family: Llama, Mistral, Qwen2 and Qwen3."""

from ... import nn
from ..._arrays import Array
from ...nn import functional as F
from .._config import Config
from .._weights import Weights
from .parts import LanguageModel, activation, head_size, join_heads, split_heads
from .rotary import rotary_frequencies


class Llama(LanguageModel):
    prefix, unused = "model.", r"lm_head\.weight|.*rotary_emb\.inv_freq"

    def __init__(self, config: Config, weights: Weights) -> None:
        config.require(rope_interleaved=False, use_mrope=False)
        config.skip("pretraining_tp|is_llama_config")
        self.vocabulary, self.context = config.count("vocab_size"), config.count("max_position_embeddings")
        width, layers = config.count("hidden_size"), config.count("num_hidden_layers")
        heads = config.count("num_attention_heads")
        key_heads = config.count("num_key_value_heads", heads)
        size = config.count("head_dim", None) or head_size(config, width, heads)
        if heads % key_heads or size % 2:
            raise ValueError(f"{config.name}: {heads} heads of {size} cannot share {key_heads} rotary keys")
        frequencies, gain = rotary_frequencies(config, size, self.context)
        self.cache_shape = layers, key_heads, size
        self.register_buffer("frequencies", frequencies, persistent=False)
        self.add_token_tables(
            weights, "embed_tokens", "lm_head", width, config.flag("tie_word_embeddings", False)
        )
        self.layers = nn.ModuleList(
            _Layer(config, weights, index, (heads, key_heads, size), gain**2 / size**0.5, window)
            for index, window in enumerate(_windows(config, layers))
        )
        self.norm = _norm(config, weights, "norm", width)

    def forward(self, ids: Array, cache: nn.KeyValueCache) -> Array:
        x = self.embedding(ids)
        cos, sin = F.rotary_tables(cache.positions(ids.shape[1]), self.frequencies)
        for layer in self.layers:
            x = layer(x, cos, sin, cache)
        return self.norm(x)


class _Layer(nn.Module):
    def __init__(
        self,
        config: Config,
        weights: Weights,
        index: int,
        shape: tuple[int, int, int],
        scale: float,
        window: int | None,
    ) -> None:
        self.index, self.scale, self.window = index, scale, window
        self.heads, self.key_heads, self.size = heads, key_heads, size = shape
        width, inner = config.count("hidden_size"), config.count("intermediate_size")
        family, name = config.get("model_type"), f"layers.{index}"
        attention, mlp = f"{name}.self_attn", f"{name}.mlp"
        bias, mlp_bias = config.flag("attention_bias", False), config.flag("mlp_bias", False)
        sizes = {f"{attention}.{x}_proj": size * (heads if x == "q" else key_heads) for x in "qkv"}

        self.attention_norm = _norm(config, weights, f"{name}.input_layernorm", width)
        self.qkv = weights.stacked(sizes, width, [*sizes] if bias or family == "qwen2" else [])
        self.q_norm, self.k_norm = (
            _norm(config, weights, f"{attention}.{x}_norm", size) if family == "qwen3" else nn.Identity()
            for x in "qk"
        )
        self.out = weights.linear(f"{attention}.o_proj", heads * size, width, bias and family != "qwen2")
        self.mlp_norm = _norm(config, weights, f"{name}.post_attention_layernorm", width)
        self.gate = weights.linear(f"{mlp}.gate_proj", width, inner, mlp_bias)
        self.up = weights.linear(f"{mlp}.up_proj", width, inner, mlp_bias)
        self.down = weights.linear(f"{mlp}.down_proj", inner, width, mlp_bias)
        self.activation = activation(config, "hidden_act", "silu")

    def forward(self, x: Array, cos: Array, sin: Array, cache: nn.KeyValueCache) -> Array:
        qkv = self.qkv(self.attention_norm(x))
        q, k, v = split_heads(qkv, self.size, self.heads, self.key_heads, self.key_heads)
        q, k = F.rotary_embedding(self.q_norm(q), cos, sin), F.rotary_embedding(self.k_norm(k), cos, sin)
        x = x + self.out(join_heads(cache.attend(self.index, q, k, v, scale=self.scale, window=self.window)))
        y = self.mlp_norm(x)
        return x + self.down(self.activation(self.gate(y)) * self.up(y))


def _norm(config: Config, weights: Weights, name: str, width: int) -> nn.RMSNorm:
    return weights.plain(name, nn.RMSNorm(width, config.number("rms_norm_eps", 1e-6)))


def _windows(config: Config, layers: int) -> list[int | None]:
    """How many tokens each layer looks back over, where that is limited."""
    family = config.get("model_type")
    if family == "llama":
        return [None] * layers
    window = config.count("sliding_window", None)
    if family == "mistral":
        return [window] * layers
    window = window if config.flag("use_sliding_window", False) else None
    first, choices = config.count("max_window_layers", 28, least=0), ("full_attention", "sliding_attention")
    kinds = config.get("layer_types", [choices[index >= first] for index in range(layers)])
    if len(kinds) != layers or not set(kinds) <= set(choices):
        raise NotImplementedError(f"{config.name}: layer_types={kinds!r} is not supported")
    return [window if kind == "sliding_attention" else None for kind in kinds]

"""Multi-head attention."""

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import init
from ..functional._arguments import require_probability
from ..functional._multi_head import Options, attended
from .base import Layer
from .linear import Linear

__all__ = ["MultiheadAttention"]

_OP = "MultiheadAttention"


class MultiheadAttention(Layer):
    """Attention over (L, N, E), over (N, L, E) with `batch_first`, or over one sequence (L, E)."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
    ) -> None:
        if min(embed_dim, num_heads) < 1 or embed_dim % num_heads:
            raise ValueError(f"{_OP}: embed_dim {embed_dim} cannot be split into {num_heads} heads")
        require_probability(_OP, "dropout", dropout)
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        joined = self.kdim == self.vdim == embed_dim
        for name, present, shape in (
            ("in_proj_weight", joined, (3 * embed_dim, embed_dim)),
            ("q_proj_weight", not joined, (embed_dim, embed_dim)),
            ("k_proj_weight", not joined, (embed_dim, self.kdim)),
            ("v_proj_weight", not joined, (embed_dim, self.vdim)),
            ("in_proj_bias", bias, (3 * embed_dim,)),
            ("bias_k", add_bias_kv, (1, 1, embed_dim)),
            ("bias_v", add_bias_kv, (1, 1, embed_dim)),
        ):
            self.register_parameter(name, self._new_parameter(*shape) if present else None)
        self._reset_inputs()  # before `out_proj` draws, so that a seed keeps its weights
        self.out_proj = self._own(Linear)(embed_dim, embed_dim, bias)
        self._reset_output_bias()

    def _reset_parameters(self) -> None:
        self._reset_inputs()
        self._reset_output_bias()

    def _reset_output_bias(self) -> None:
        if self.out_proj.bias is not None:
            self._on_values(init.zeros_, self.out_proj.bias)

    def _reset_inputs(self) -> None:
        for name, parameter in self.named_parameters(recurse=False):
            fill = init.xavier_uniform_ if name.endswith("weight") else init.xavier_normal_
            self._on_values(init.zeros_ if name == "in_proj_bias" else fill, parameter)

    def forward(
        self,
        query: ArrayLike,
        key: ArrayLike,
        value: ArrayLike,
        key_padding_mask: ArrayLike = None,
        need_weights: bool = True,
        attn_mask: ArrayLike = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Array, Array | None]:
        """The output and the attention weights. A bool mask is true where a key is left out.

        `is_causal` masks later keys when there is no `attn_mask`. A query with no key left gets zeros.
        """
        rate = self.dropout if self.training else 0.0
        options = Options(
            self.num_heads,
            self.batch_first,
            self.add_zero_attn,
            rate,
            is_causal,
            need_weights,
            average_attn_weights,
        )
        joined = self.in_proj_weight
        matrices = (
            [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight] if joined is None else [joined]
        )
        members = matrices, self.in_proj_bias, (self.bias_k, self.bias_v)
        merged, weights = self._on_arrays(
            attended, options, (query, key, value), *members, attn_mask, key_padding_mask
        )
        return self._project_out(merged), weights

    def _project_out(self, merged: Array) -> Array:
        return self.out_proj(merged)

"""einops: a patch mixer made of its layers, and its functions on the way to the loss."""

import torch
from einops import einsum, pack, rearrange, reduce, repeat, unpack
from einops.layers.torch import EinMix, Rearrange, Reduce
from torch import nn

model = nn.Sequential(
    Rearrange("b c (h p) (w q) -> b (h w) (p q c)", p=2, q=2),
    EinMix("b t c -> b t d", weight_shape="c d", bias_shape="d", c=12, d=8),
    nn.GELU(),
    EinMix("b t d -> b s d", weight_shape="t s", t=4, s=6),
    Reduce("b (s two) d -> b s d", "max", two=2),
)
print(model)
pictures, marker, wanted = torch.randn(5, 3, 4, 4), torch.randn(8), torch.randn(5, 4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.02)

for _ in range(10):
    tokens, shapes = pack([repeat(marker, "d -> b d", b=5), model(pictures)], "b * d")
    heads = rearrange(tokens, "b t (h d) -> b h t d", h=2)
    scores = reduce(einsum(heads, heads, "b h i d, b h j d -> b h i j"), "b h i j -> b i", "mean")
    loss = (scores - wanted).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

first, rest = unpack(tokens, shapes, "b * d")

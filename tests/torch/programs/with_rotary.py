"""rotary-embedding-torch: attention with learned frequencies, and the cached and the scaled forms."""

import torch
from rotary_embedding_torch import RotaryEmbedding
from torch import nn

x, wanted = torch.randn(2, 2, 5, 8), torch.randn(2, 2, 5, 8)
project, rotary = nn.Linear(8, 24), RotaryEmbedding(4, learned_freq=True)
optimizer = torch.optim.SGD([*project.parameters(), *rotary.parameters()], lr=0.5)

for _ in range(10):
    q, k, v = project(x).chunk(3, dim=-1)
    q, k = map(rotary.rotate_queries_or_keys, (q, k))
    loss = nn.functional.mse_loss(nn.functional.scaled_dot_product_attention(q, k, v), wanted)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

last, keys = RotaryEmbedding(8).rotate_queries_with_cached_keys(x[:, :, -1:], x)
scaled_queries, scaled_keys = RotaryEmbedding(8, use_xpos=True).rotate_queries_and_keys(x, wanted)

"""pytorch-crf: a tagger's likelihood over padded sentences, and Viterbi decoding."""

import torch
from torch import nn
from torchcrf import CRF

words, tags = torch.randint(9, (3, 4)), torch.randint(5, (3, 4))
mask = torch.arange(4) < torch.tensor([[4], [2], [3]])
emit, crf = nn.Embedding(9, 5), CRF(5, batch_first=True)
optimizer = torch.optim.SGD([*emit.parameters(), *crf.parameters()], lr=0.1)

for _ in range(10):
    loss = -crf(emit(words), tags, mask, reduction="token_mean")
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print(crf, crf.decode(emit(words), mask))

"""lion-pytorch: an `Optimizer` subclass, under one of PyTorch's schedulers."""

import copy

import torch
from lion_pytorch import Lion
from torch import nn

model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
x, y = torch.randn(16, 4), torch.randn(16, 2)
optimizer = Lion(model.parameters(), lr=0.02, weight_decay=0.1)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)


def closure():
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(x), y)
    loss.backward()
    return loss


for _ in range(10):
    print(optimizer.step(closure), scheduler.get_last_lr())
    scheduler.step()
    optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))

print(optimizer, optimizer.state_dict()["state"][3])

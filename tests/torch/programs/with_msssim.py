"""pytorch-msssim: a picture is moved towards another by the gradient of their similarity."""

import torch
from pytorch_msssim import SSIM, ms_ssim

wanted = torch.rand(1, 3, 35, 36)
picture = (0.6 * wanted + 0.4 * torch.rand_like(wanted)).requires_grad_()
similarity = SSIM(data_range=1, win_size=7)
optimizer = torch.optim.SGD([picture], lr=20)

for _ in range(10):
    loss = 1 - similarity(picture, wanted)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print(ms_ssim(picture, wanted, data_range=1, win_size=3, weights=[0.4, 0.6]))

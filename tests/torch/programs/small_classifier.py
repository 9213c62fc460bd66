"""A training script with no library, written the way that tutorials are."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split

points = torch.randn(25, 4)
training, held_out = random_split(TensorDataset(points, (points[:, 0] > 0).long()), [0.8, 0.2])
model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(inplace=True), nn.Linear(8, 2)).to("cpu")
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
print(model)

for _ in range(2):
    for x, y in DataLoader(training, batch_size=4, shuffle=True):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        print(loss)

torch.save(model.state_dict(), "model.pt")
print(model.load_state_dict(torch.load("model.pt")))
with torch.no_grad():
    for x, y in held_out:
        print(f"{model(x)[y]:.4f}")

import torch
from torch import nn

# Plain PyTorch: here, `import torch` gives pywebgl.torch.
# The network learns to tell a ring from what is around and inside it.
torch.manual_seed(0)
points = 6 * torch.rand(512, 2) - 3
labels = ((points.norm(dim=1) - 2).abs() < 0.6).long()

model = nn.Sequential(
    nn.Linear(2, 32),
    nn.ReLU(),
    nn.Linear(32, 32),
    nn.ReLU(),
    nn.Linear(32, 2),
)
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
criterion = nn.CrossEntropyLoss()

for step in range(1, 101):
    optimizer.zero_grad()
    loss = criterion(model(points), labels)
    loss.backward()
    optimizer.step()
    if step % 20 == 0:
        print(f"step {step}: loss {loss.item():.3f}")

with torch.no_grad():
    side = torch.linspace(-3, 3, 256)
    plane = torch.stack(torch.meshgrid(side, side, indexing="xy"), dim=2)
    show(model(plane).softmax(dim=2)[..., 1], cmap="viridis")

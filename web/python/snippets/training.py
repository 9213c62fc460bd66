import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

# Two spirals, wound around each other.
t = np.linspace(0.1, 1, 128)
arm = np.c_[t * np.cos(8 * t), t * np.sin(8 * t)]
points, labels = np.r_[arm, -arm], np.repeat([0, 1], 128)

pw.random.seed(0)
model = nn.Sequential(
    nn.Linear(2, 32),
    nn.Tanh(),
    nn.Linear(32, 32),
    nn.Tanh(),
    nn.Linear(32, 2),
)
opt = optim.Adam(model.parameters(), lr=0.03)


@pw.compile
def step(x, labels):
    def cost(model):
        return F.cross_entropy(model(x), labels)

    loss, grads = pw.value_and_grad(cost)(model)
    opt.step(grads)
    return loss


for number in range(1, 151):
    loss = step(points, labels)
    if number % 30 == 0:
        print(f"step {number}: loss {float(loss):.3f}")

side = pw.linspace(-1, 1, 256)
plane = pw.stack(pw.meshgrid(side, side), axis=2)
show(F.softmax(model(plane), dim=2)[..., 0], cmap="viridis")

"""torchinfo: it hooks every module, and reads shapes, parameters and sizes in memory."""

from torch import nn
from torchinfo import summary

model = nn.Sequential(
    nn.Sequential(nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.ReLU()), nn.Linear(6, 3), nn.GRU(3, 2)
)
summary(model, (2, 2, 8), col_names=["input_size", "output_size", "num_params", "kernel_size", "mult_adds"])

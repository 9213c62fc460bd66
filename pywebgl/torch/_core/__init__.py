"""The tensor, its history, and the mechanism that turns a function of arrays into one of tensors."""

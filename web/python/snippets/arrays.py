import numpy as np

import pywebgl as pw

x = pw.arange(12.0).reshape(3, 4)
y = pw.tanh(x @ x.T / 100).sum(axis=0)
print("on the GPU:", y)

n = np.asarray(x)
print("with NumPy:", np.tanh(n @ n.T / 100).sum(axis=0))

# The value of the last line is shown too.
x[::-1, 1:] * 10

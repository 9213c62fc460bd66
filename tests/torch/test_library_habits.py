"""What tutorials and libraries use beside the operators and layers, against PyTorch."""

import sys

import pytest
from torch_transcripts import check_program, programs_of, refused


def lists_of_tensors(torch):
    xs, ys = [torch.tensor([1.0, -2]), torch.tensor([[3.0]])], [torch.tensor([4.0, 5]), torch.tensor([[6.0]])]
    yield torch._foreach_add(xs, ys, alpha=2), torch._foreach_mul(xs, [2, 3]), torch._foreach_sign(xs)
    yield torch._foreach_norm(xs), torch._foreach_norm(xs, ord=1), torch._foreach_maximum(xs, 0.5)
    yield torch._foreach_addcmul(xs, ys, ys, 0.5), torch._foreach_addcdiv(xs, xs, ys, scalars=[1, 2])
    yield torch._foreach_lerp_(xs, ys, 0.25), xs
    yield torch._foreach_minimum_(ys, xs), torch._foreach_copy_(xs, ys), torch._foreach_zero_(ys), xs, ys
    yield refused(lambda: torch._foreach_add_(xs, [1])), refused(lambda: torch._foreach_neg([])), xs
    yield hasattr(torch, "_foreach_frobnicate"), hasattr(torch, "_foreach_norm_")


def storages(torch):
    x = torch.zeros(100, 3)
    whole, of_row = x.untyped_storage(), x[1].untyped_storage()
    yield of_row.nbytes(), len(whole), whole.size(), str(whole.device), 1200 < sys.getsizeof(whole) < 1400
    yield whole.data_ptr() == of_row.data_ptr() == x.data_ptr(), x[1].data_ptr() - of_row.data_ptr()


def script_modules(torch):
    class Doubling(torch.jit.ScriptModule):
        @torch.jit.script_method
        def forward(self, x):
            return x * 2

    yield Doubling()(torch.ones(2)), isinstance(torch.nn.ReLU(), torch.jit.ScriptModule)


def chosen_attention(torch):
    x = torch.arange(6.0).view(1, 3, 2) / 6
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        yield torch.nn.functional.scaled_dot_product_attention(x, x, x)


def printed_histories(torch):
    nn, x = torch.nn, torch.ones(2, 3, 3)
    for layer in nn.Conv1d(3, 1, 1), nn.ConvTranspose2d(2, 1, 1), nn.BatchNorm1d(3), nn.LayerNorm(3):
        yield layer(x[None] if isinstance(layer, nn.ConvTranspose2d) else x).grad_fn.name()
    layer = nn.Linear(3, 2)
    scores = layer(x[0])
    yield scores.grad_fn.next_functions[0][0].variable is layer.bias
    yield nn.functional.cross_entropy(scores, torch.tensor([0, 1, 1])).grad_fn.name()
    yield str(torch.optim.SGD(layer.parameters(), lr=0.1).state_dict())


@pytest.mark.parametrize("program", programs_of(sys.modules[__name__]))
def test_habits(host, program):
    check_program(host, program)

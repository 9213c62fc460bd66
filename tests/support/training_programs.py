"""Training loops, for `torch_transcripts`. They are the same with and without `compile`."""

import functools
import math

import numpy as np


def _seeded(torch, model):
    rng = np.random.default_rng(0)
    for name, parameter in model.named_parameters():
        is_gain = parameter.ndim == 1 and name.endswith("weight")
        parameter.data.copy_(torch.tensor(is_gain + 0.1 * rng.standard_normal(parameter.shape, np.float32)))
    return model


def _compile(torch, function, **options):
    """PyTorch's own needs a C++ compiler, and promises the plain function's results."""
    return torch.compile(function, **options) if "pywebgl" in torch.__version__ else function


def _gpt(torch, layers=3, width=32, heads=2, context=16, words=65):
    nn, F = torch.nn, torch.nn.functional

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm, self.qkv, self.mix = (
                nn.LayerNorm(width),
                nn.Linear(width, 3 * width),
                nn.Linear(width, width),
            )
            self.mlp = nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
            )

        def forward(self, x):
            parts = self.qkv(self.norm(x)).split(width, dim=2)
            q, k, v = (part.view(len(x), context, heads, -1).transpose(1, 2) for part in parts)
            y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + self.mix(y.transpose(1, 2).contiguous().view(x.shape))
            return x + self.mlp(x)

    class GPT(nn.Module):
        def __init__(self):
            super().__init__()
            self.words, self.places = nn.Embedding(words, width), nn.Embedding(context, width)
            self.blocks = nn.Sequential(*[Block() for _ in range(layers)], nn.LayerNorm(width))
            self.head = nn.Linear(width, words, bias=False)
            self.head.weight = self.words.weight

        def forward(self, tokens):
            return self.head(self.blocks(self.words(tokens) + self.places(torch.arange(context))))

    model, rng = _seeded(torch, GPT()), np.random.default_rng(1)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, eps=1e-6)

    def step(number):
        text = torch.from_numpy(rng.integers(words, size=(4, context + 1), dtype=np.int64))
        optimizer.param_groups[0]["lr"] = 1e-3 * math.cos(number / 10)
        loss = F.cross_entropy(model(text[:, :-1]).view(-1, words), text[:, 1:].reshape(-1))
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return loss

    return step


def gpt(torch):
    yield from map(_gpt(torch), range(4))


def _regression(torch, make_optimizer):
    nn = torch.nn
    model = _seeded(
        torch, nn.Sequential(nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))
    )
    optimizer = make_optimizer(model.parameters())

    def step(x):
        optimizer.zero_grad()
        loss = (model(x) - x[:, :1]).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return model, optimizer, step


def _batches(torch, count):
    return [torch.tensor(x) for x in np.random.default_rng(2).standard_normal((count, 8, 3), np.float32)]


def compiled_steps(torch):
    for kind in (torch.optim.Adam, functools.partial(torch.optim.SGD, lr=0.1, momentum=0.9)):
        model, optimizer, step = _regression(torch, kind)
        step = _compile(torch, step, fullgraph=True)
        for number, x in enumerate(_batches(torch, 14)):
            optimizer.param_groups[0]["lr"] = 0.05 / (1 + number)
            if number == 8:
                model[0].weight.data = model[0].weight.data * 2
            model.train(number < 10)
            model[3].bias.requires_grad_(number < 12)
            yield step(x).item(), [p.grad for p in model.parameters()]
        yield model.state_dict()


def compiled_accumulation(torch):
    w = torch.tensor([1.0, 2, 3], requires_grad=True)
    accumulate = _compile(torch, lambda x: (x @ w).square().mean().backward(), fullgraph=True)
    mirror = w.detach().numpy()
    for number, x in enumerate(_batches(torch, 8)):
        accumulate(x)
        yield w.grad
        mirror += 1
        if number % 3 == 2:
            w.grad = None


def compiled_modules(torch):
    model = _regression(torch, torch.optim.Adam)[0]
    fast = _compile(torch, model)
    for number, x in enumerate(_batches(torch, 9)):
        with torch.set_grad_enabled(number % 3 == 0):
            y = fast.train(number < 6)(x)
        yield y
        if y.requires_grad:
            y.square().sum().backward()
    yield [p.grad for p in fast.parameters()], list(fast.buffers())
    yield torch.func.functional_call(model, {"3.bias": torch.ones(1)}, x), model(x)


def what_cannot_be_replayed(torch):
    _, optimizer, step = _regression(torch, torch.optim.Adam)
    scheduler, kept, rng = (
        torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5),
        [],
        np.random.default_rng(0),
    )
    calls = []
    functions = [
        lambda x: (step(x).detach(), scheduler.step()),
        lambda x: x * 2 if x.sum() > 0 else x * 3,
        lambda x: kept.append(x + 1),
        lambda x: x + rng.random(),
        lambda x: (calls.append(1), x + 1)[1],
    ]
    for function in functions:
        yield list(map(_compile(torch, function), _batches(torch, 6)))
    yield calls, kept, scheduler.get_last_lr()

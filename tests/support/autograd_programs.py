"""Programs that take gradients, for `torch_transcripts`."""

import numpy as np
from torch_transcripts import raised, refused


def _leaf(torch, *shape, seed=0):
    values = np.random.default_rng([seed, *shape]).standard_normal(shape)
    return torch.tensor(values, dtype=torch.float32, requires_grad=True)


def accumulation(torch):
    x, unused = _leaf(torch, 3), _leaf(torch, 2)
    (x * x.detach() + x.data * x).sum().backward()
    first = x.grad
    yield first
    y = x.exp()
    y.retain_grad()
    y.backward(torch.tensor([1.0, 2, 3]), retain_graph=True)
    (y.sum() + unused.sum()).backward(inputs=[x])
    yield first, y.grad, unused.grad, x.is_leaf, y.is_leaf
    x.grad = None
    (x.floor() + x.double()[0]).sum().backward()
    yield x.grad
    a, b = _leaf(torch, 2), _leaf(torch, 2)
    (a + b).sum().backward()
    a.grad.zero_()
    yield a.grad, b.grad, (a * b).grad_fn.next_functions[0][0].variable is a
    z = torch.tensor([1 + 2j], requires_grad=True)
    (z * z * x[:1]).abs().sum().backward()
    yield z.grad, x.grad


def errors(torch):
    x = _leaf(torch, 3)
    loss = x.sin().sum()
    loss.backward()
    yield raised(loss.backward), raised((x * 2).backward), raised(x.detach().sum().backward)
    yield raised(lambda: x.add_(1)), raised(lambda: x[0].mul_(2)), refused(lambda: x.__setitem__(0, 1))
    yield (
        raised(lambda: (x * 2).backward(torch.ones(2))),
        raised(lambda: torch.tensor([1]).requires_grad_())[0],
    )
    yield raised(lambda: setattr(x * 2, "requires_grad", False)), refused(lambda: setattr(x, "grad", x[:1]))
    yield raised(lambda: torch.autograd.grad(x.sum(), _leaf(torch, 1)))[0], x
    linear = (x[1:] + 1).mean()
    linear.backward()
    linear.backward()
    yield x.grad


def modes(torch):
    x = _leaf(torch, 2)

    @torch.no_grad()
    def generate():
        yield x * 2

    with torch.no_grad():
        x -= 1
        x[0] = 3
        with torch.enable_grad():
            inner = x * 2
    with torch.inference_mode():
        inferred = x * 2
    with torch.set_grad_enabled(False):
        off = x * 2
    yield x, inner, inferred, off, [(y, x * 2) for y in generate()], torch.no_grad(lambda: x * 2)()
    decorated = torch.set_grad_enabled(False)(lambda: x * 2)
    yield torch.is_grad_enabled(), decorated(), torch.is_grad_enabled(), x > 0, x.long(), torch.zeros_like(x)


def writes(torch):
    x, w = _leaf(torch, 2, 3), _leaf(torch, 3)
    y = x * 2
    row, column = y[0], y.t()[1]
    row += w
    y[1, 1:] = w[:2] * 3
    y[y > 1] = 0
    y.add_(w)
    yield y, row, column
    (y.sin().sum() + column.sum() * 5).backward()
    yield x.grad, w.grad
    table = torch.zeros(3, 3)
    early = table[1]
    for at in range(3):
        table[at] += w * at
    table[torch.tensor([0]), torch.tensor([2])] = w[0]
    table[2].copy_(x[0])
    yield table, early, torch.autograd.grad((table**2).sum() + early.sum(), (x, w))
    replaced = torch.zeros(2, 3)
    first = replaced[0]
    replaced.data = torch.ones(2, 3)
    first += w
    yield first.detach(), replaced.detach()
    for part in (x * 1).split(1):
        yield torch.autograd.grad(part.sum(), x, retain_graph=True)


def higher_orders(torch):
    x, w = _leaf(torch, 2, 3), _leaf(torch, 3, 3)
    (slope,) = torch.autograd.grad((x @ w).tanh()[:, 1:].sum(), x, create_graph=True)
    yield slope
    (second,) = torch.autograd.grad((slope**2).sum(), w, create_graph=True)
    second.sin().sum().backward()
    yield second, x.grad, w.grad
    y = x.sin()
    yield torch.autograd.grad((y * x).sum(), (y, x, w), allow_unused=True, retain_graph=True)
    yield torch.autograd.grad(y, x, torch.stack([y, y * 2]).detach(), is_grads_batched=True)
    x.grad = None
    (x**3).sum().backward(create_graph=True)
    yield x.grad, torch.autograd.grad(x.grad.sum(), x)


def hooks(torch):
    x, seen = _leaf(torch, 2), []
    handle = x.register_hook(lambda grad: grad * 10)
    x.register_post_accumulate_grad_hook(lambda leaf: seen.append(leaf.grad.clone()))
    y = x * 2
    y.register_hook(lambda grad: -grad)
    y.register_hook(seen.append)
    (y * y + x).sum().backward()
    handle.remove()
    x.sum().backward()
    yield seen, x.grad


def functions(torch):
    class Scaled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, factor, w):
            result = (x * w).exp()
            ctx.save_for_backward(x, w, result)
            ctx.factor, rank = factor, x.detach() * 2
            ctx.mark_non_differentiable(rank)
            return result * factor, rank, result

        @staticmethod
        def backward(ctx, scaled, rank, plain):
            x, w, result = ctx.saved_tensors
            grad = (scaled * ctx.factor + plain) * result
            return grad * w, None, grad * x if ctx.needs_input_grad[2] else None

    class Reversed(torch.autograd.Function):
        generate_vmap_rule = True

        @staticmethod
        def forward(x, by=2.0):
            return x.view_as(x)

        @staticmethod
        def setup_context(ctx, inputs, output):
            ctx.by = inputs[1]

        @staticmethod
        def backward(ctx, grad):
            return -grad * ctx.by, None

    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.mark_dirty(x.mul_(2))
            return x

        @staticmethod
        @torch.autograd.function.once_differentiable
        def backward(ctx, grad):
            return grad * 7

    x, w = _leaf(torch, 2, 3), _leaf(torch, 3)
    outputs = Scaled.apply(x, 3.0, w)
    slopes = torch.autograd.grad(outputs[0].sum(), (x, w), create_graph=True)
    yield outputs, slopes, torch.autograd.grad(slopes[1].sum(), (x, w)), raised(outputs[0].sum().backward)
    y = x * 1
    yield Doubled.apply(y) is y, torch.autograd.grad(Reversed.apply(y).sum(), x), repr(Reversed.apply(w))
    yield torch.vmap(torch.func.grad(lambda row: Reversed.apply(row).sin().sum()))(x.detach())
    double = w.detach().double().requires_grad_()
    yield [torch.autograd.gradcheck(f, (double,), raise_exception=False) for f in (torch.sin, Reversed.apply)]


def transforms(torch):
    func, x, w = torch.func, _leaf(torch, 4, 3).detach(), _leaf(torch, 3, 2)

    def loss(weights, row):
        return (row @ weights["w"]).tanh().sum() * row.detach()[0]

    fixed = {"w": w.detach()}
    yield func.grad(loss)(fixed, x[0]), func.grad_and_value(loss, (0, 1))({"w": w}, x[0])
    yield func.vmap(func.grad(loss), (None, 0), chunk_size=3)(fixed, x)
    yield func.grad(lambda rows: func.vmap(loss, (None, 0))(fixed, rows).sum())(x)
    yield (
        func.grad(func.grad(torch.sin))(torch.tensor(1.0)),
        func.grad(lambda a: (a.sum(), a * 2), has_aux=True)(x),
    )
    yield func.vmap(func.vmap(lambda a, b: (a * b, {"b": b}), (0, None)), (1, 0), out_dims=1)(x, x[0])
    shifted = w * 2
    mapped = func.vmap(lambda row: (row @ (w + shifted)).sin())(x * w[0, 0])
    (slope,) = torch.autograd.grad(mapped.sum(), w, create_graph=True)
    yield mapped, slope, torch.autograd.grad((slope**2).sum(), w)

    def layer(row, weights):
        return (row @ weights).tanh()

    pair = x[0], w.detach()
    yield func.jacrev(layer, (0, 1))(*pair), func.jacfwd(layer, (0, 1))(*pair), func.jvp(layer, pair, pair)
    yield func.hessian(loss, 1)(fixed, x[0]), func.vjp(layer, *pair)[1](x[0, :2])
    yield func.jacrev(lambda rows: func.vmap(layer, (0, None))(rows, pair[1]))(x)
    functional = torch.autograd.functional
    yield functional.jacobian(layer, pair), functional.hessian(lambda a, b: layer(a, b).sum(), pair)
    yield functional.vjp(layer, pair, x[0, :2]), functional.jvp(layer, pair, pair)
    yield functional.hvp(lambda a: (a**3).sum(), x, x), functional.jacobian(torch.sin, w, create_graph=True)

"""Programs on tensors, for `torch_transcripts`."""

import copy
import itertools
import operator
import pickle

import numpy as np
from torch_transcripts import raised, refused


def _counted(torch, *shape):
    return torch.tensor(np.arange(np.prod(shape), dtype=np.float32).reshape(shape))


def construction(torch):
    for data in (1, 1.5, True, 1j, [], [[1, 2.5]], [True, 2], (1, 2), range(3), [2**40], [1e-60, 1e10]):
        yield torch.tensor(data)
    for data in (np.ones(2), np.ones(2, np.int32), np.float64(2), [np.float64(2), 1], [np.ones(2, "f4")] * 2):
        yield torch.tensor(data), torch.as_tensor(data, dtype=torch.float16)
    yield torch.tensor([torch.tensor(1), torch.tensor([2.5])]), torch.tensor([1.7], dtype=int)
    yield torch.Tensor([1, 2]), torch.Tensor(2, 3).shape, torch.Tensor().shape, torch.LongTensor([1.0])
    x = torch.tensor([1.5], device="cpu")
    yield x.to("cpu") is x, x.float() is x, x.to(torch.int32), x.to(torch.tensor(1)), x.type(), x.new([3])
    yield x.type(torch.LongTensor), isinstance(x, torch.FloatTensor), isinstance(x, torch.LongTensor)
    yield (
        repr(x.shape),
        repr(x.device),
        repr(torch.device("cuda:1")),
        f"{x[0]:.2f} {x}",
        repr(x.shape[1:] + (2,)),
    )
    yield (
        refused(lambda: torch.tensor("a")),
        refused(lambda: torch.tensor([[1], []])),
        refused(lambda: x.to("gpu")),
    )
    yield raised(lambda: bool(torch.tensor([1, 2]))), torch.finfo(torch.half).eps, torch.iinfo(torch.int8).min
    yield torch.__version__ >= "2.2", torch.__version__ < (3, 0)


def promotion(torch):
    names = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64", "complex64"]
    tensors = [torch.tensor(x).to(getattr(torch, name)) for name in names for x in (3, [2])]
    for a, b in itertools.product(tensors, [*tensors, True, 2, 2.5, 1j]):
        has_half = torch.half in (a.dtype, getattr(b, "dtype", None))
        if not (has_half and torch.result_type(a, b).is_complex):  # which may be complex32
            yield str((a * b).dtype), str((b / a).dtype), str(torch.result_type(a, b))
    large = torch.tensor([1_700_000_000_123])
    yield large / 2, large * 1.5, large + torch.tensor([1.0]), torch.tensor([1]) + 1.7e9
    yield torch.tensor([1.0]) * 1e-60, torch.tensor([1.0]) + 1e60, torch.tensor([1000.0]).half() / 100_000
    yield (
        torch.tensor([5], dtype=torch.uint8) + -1,
        torch.tensor([1.0]) * np.float64(2),
        np.float32(2) * large,
    )


def operators(torch):
    a, b = torch.tensor([-7, 3, 5]), torch.tensor([2, -2, 5])
    for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "ge", "eq", "ne"]:
        apply = getattr(operator, name)
        yield apply(a, b), apply(a.float(), 2), apply(2.5, b)
    yield a**2, 2 ** abs(b), a.float() ** -1, a & b, a | 1, a ^ b, ~a, a << 1, a >> 1, -a, a @ b, 3 in a
    yield a == None, refused(lambda: a @ b.float()), refused(lambda: a**-1)  # noqa: E711
    yield (
        refused(lambda: operator.iadd(a, 1.5)),
        refused(lambda: operator.iadd(a, _counted(torch, 2, 3).long())),
    )


def indexing(torch):
    x, at = _counted(torch, 2, 3, 4), torch.tensor([1, 0])
    keys = [0, (1, -1, 2), (..., None), (0, slice(None), [1, 2]), (at, slice(None), at), x > 20, [0, 1], True]
    keys += [
        (slice(None), x[0] > 5),
        [[0, 1], [1, 2]],
        at[0],
        (at[0], ..., at),
        (None, at),
        np.array([1]),
        [],
    ]
    keys += [(slice(None, at[0]),), (..., slice(1, None, 2)), at.bool(), (at[:, None], at), range(2), ()]
    for key in keys:
        yield x[key]
        for value in (-1.5, x[key] * 2):
            y = x.clone()
            y[key] = value
            yield y
    y = x.long()
    y[0][at[0]][1] = 7.9
    y[1] += 100
    y[at, 0] *= 2
    yield y, list(at), [10, 20][at[0]]
    yield (
        raised(lambda: x[::-1]),
        raised(lambda: x[2])[0],
        refused(lambda: x[0.5]),
        refused(lambda: list(at[0])),
    )


def views(torch):
    x = _counted(torch, 3, 4)
    row, element, alias, copied = x[1], x[0, 0], x.detach(), x.clone()
    row *= 2
    element += 5
    x.data[2] = 0
    yield x, row, element, alias, copied, x.t().is_contiguous(), x.t().stride(), x[1:, 1].storage_offset()
    old = x.data
    x.data = torch.tensor([1.0])
    yield x, old, row.data_ptr() == old[1].data_ptr(), row.data_ptr() == old.data_ptr()


def shared_with_numpy(torch):
    x = torch.tensor([[1.0, 2], [3, 4]])
    whole, row = x.numpy(), x[1].numpy()
    x += 1
    yield whole, row
    row[0] = 9
    yield x[1] * 1, x, whole
    x.numpy()[0, 0] = -1
    yield x.tolist()
    host = np.ones(3)
    y = torch.from_numpy(host)
    tail, before = y[1:], y * 1
    np.add(host, 1, out=host)
    yield tail, before, y
    host[0] = 7
    tail[0] = 5
    yield host
    host[0] = 8
    tail.mul_(2)
    yield host, np.asarray(y).sum().item(), np.sin(y)
    table = np.zeros((2048, 1024), np.float32)
    large = torch.from_numpy(table)
    table[3] = 1
    yield large[[1, 2]][:, 0], large[torch.tensor([3, -1])][:, 0]
    square = np.eye(2)
    turned = torch.from_numpy(square).t()
    square[0, 1] = 5
    yield turned.reshape(4)
    z = torch.from_numpy(host[::2])
    host[2] = 0
    del host
    yield z, raised(lambda: torch.tensor(1.0, requires_grad=True).numpy())


def printing(torch):
    rng = np.random.default_rng(0)
    for shape, scale in itertools.product(
        [(), (30,), (2, 2, 3), (2000,), (40, 40), (7, 2, 90)], [1, 1e-5, 1e9]
    ):
        yield repr(torch.tensor(rng.standard_normal(shape) * scale, dtype=torch.float32))
    for data in (
        0.0,
        [1.0, -20],
        [1.0, 2000],
        [0.5, np.nan, -np.inf],
        [0.0, np.inf],
        [True, False],
        [],
        [[]],
    ):
        yield repr(torch.tensor(data)), repr(torch.tensor(data).double())
    yield repr(torch.tensor(range(-5, 2000))), repr(torch.tensor([1 - 2j, 0.5j])), repr(torch.LongTensor([]))
    for count in range(6, 12):
        x = torch.tensor([0.25] * count, dtype=torch.float64, requires_grad=True)
        yield repr(x), repr(x + 1), repr(x.float() * 2), repr(x[0]), repr(x.int())
    torch.set_printoptions(precision=2, sci_mode=False, linewidth=40)
    yield repr(torch.tensor([1e-6, 123.456] * 5))
    torch.set_printoptions(profile="default")


def copies(torch):
    x = torch.tensor([1.0, 2], requires_grad=True)
    x.note = ["kept"]
    (x * x).sum().backward()
    deep, loaded = copy.deepcopy([x, x]), pickle.loads(pickle.dumps((x, x.dtype, x.shape, x.device)))
    shallow = copy.copy(x)
    x.data += 1
    yield deep, deep[0] is deep[1], deep[0].grad, deep[0].note, shallow, loaded[0], loaded[0].note
    yield repr(loaded[1:]), loaded[1] is torch.float32, raised(lambda: copy.deepcopy(x * 2))


def subclasses(torch):
    seen = []

    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            seen.append(func is torch.sin)
            return super().__torch_function__(func, types, args, kwargs)

    class Plain(torch.Tensor):
        pass

    x = Plain([1, 2])
    yield [type(y).__name__ for y in (x + 1, torch.sin(x), x[0], torch.cat([x, x]), x.detach())], repr(x)
    leaf = torch.tensor([1.0], requires_grad=True)
    y = torch.sin(leaf.as_subclass(Logged))
    yield seen[0], type(y).__name__
    y.backward()
    yield leaf.grad

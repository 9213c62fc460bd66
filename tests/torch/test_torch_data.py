"""`torch.utils` and `swa_utils`, with each program run on both PyTorch and pywebgl.torch."""

import collections
import importlib

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.torch as ours

X = np.arange(120, dtype=np.float32).reshape(10, 3, 4)
Pair = collections.namedtuple("Pair", "x y")
data = ours.utils.data


def on_torch(program, *arguments):
    import torch

    return program(torch, *arguments)


def described(x):
    if hasattr(x, "requires_grad"):
        return str(x.dtype), tuple(x.shape), x.tolist()
    if isinstance(x, dict):
        return {key: described(item) for key, item in x.items()}
    return [type(x).__name__, *map(described, x)] if isinstance(x, (list, tuple)) else x


class Items:
    def __init__(self, make):
        self._make = make

    def __getitem__(self, index):
        return self._make(index)

    def __len__(self):
        return 10


ITEMS = {
    "rows": lambda torch, x, i: (x[i], x[i, 1, 2]),
    "windows": lambda torch, x, i: x.view(-1)[i : i + 9 : 2].long(),
    "host": lambda torch, x, i: (torch.from_numpy(X[i]).t()[1:] / 4 - x[0, 0, :3], torch.tensor(i)),
    "large": lambda torch, x, i: torch.tensor([i, 2 ** (5 * i)]),
    "scaled": lambda torch, x, i: x[i] * (i + 1) + torch.tensor(X[0]),
    "unlike": lambda torch, x, i: x[i] if i % 2 else torch.tensor(X[i]).double().cumsum(0),
    "same": lambda torch, x, i: (x, torch.ones(2), torch.full((2,), i)),
    "plain": lambda torch, x, i: {"a": Pair(X[i], i), "b": [i / 3, str(i), i > 2, np.int16(i)]},
}


def batches(torch, name):
    x = torch.tensor(X)
    return described(list(torch.utils.data.DataLoader(Items(lambda i: ITEMS[name](torch, x, i)), 4)))


@pytest.mark.parametrize("name", ITEMS)
def test_batches_are_pytorchs(name):
    assert batches(ours, name) == on_torch(batches, name)


def loaders(torch):
    data = torch.utils.data
    rows = data.TensorDataset(torch.tensor(X), torch.arange(10))

    class Stream(data.IterableDataset):
        def __iter__(self):
            return iter(X[:5])

        def __len__(self):
            return 5

    made = [
        data.DataLoader(rows, 4, drop_last=True),
        data.DataLoader(data.Subset(data.Subset(rows, torch.tensor([7, 2, -1, 4])), [3, 2, 0]), 2),
        data.DataLoader(rows + data.Subset(rows, [1]), 6),
        data.DataLoader(data.StackDataset(a=rows, b=range(10)), batch_sampler=[[1, 0], [9]]),
        data.DataLoader(rows, None, sampler=[3, 1]),
        data.DataLoader(rows, 3, collate_fn=len),
        data.DataLoader(Stream() + Stream(), 3),
        data.DataLoader(Stream(), None),
    ]
    sizes = [len(part) for part in data.random_split(rows, [0.35, 0.35, 0.3])]
    return sizes, [(len(loader), loader.batch_size, described(list(loader))) for loader in made]


def test_loaders_are_pytorchs():
    assert loaders(ours) == on_torch(loaders)


def test_random_orders_follow_the_seed():
    loader = data.DataLoader(range(50), 50, shuffle=True, num_workers=4, pin_memory=True)
    orders = []
    for _ in range(2):
        ours.manual_seed(3)
        orders += [next(iter(loader)).tolist() for _ in range(2)]
    assert orders[0] == orders[2] != orders[1] == orders[3]
    assert sorted(orders[0]) == list(range(50))
    one, other = (data.random_split(range(9), [4, 5], ours.Generator().manual_seed(1)) for _ in range(2))
    assert list(one[0]) == list(other[0]) and sorted([*one[0], *one[1]]) == list(range(9))
    counts = np.bincount(list(data.WeightedRandomSampler(ours.tensor([1.0, 0, 3]), 4000)))
    np.testing.assert_allclose(counts, [1000, 0, 3000], rtol=0.12)
    assert sorted(data.SubsetRandomSampler(ours.tensor([5, 7, 9]))) == [5, 7, 9]
    assert sorted(np.bincount(list(data.RandomSampler(range(3), num_samples=7)))) == [2, 2, 3]


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("name", ["rows", "host"])
def test_a_batch_takes_no_upload_or_draw_for_each_item(host, monkeypatch, name):
    assert batches(ours, name) == host(on_torch, batches, name)
    x, uploads = ours.tensor(X), []
    backend = type(x._array._node.backend)
    upload = backend.upload
    monkeypatch.setattr(backend, "upload", lambda self, host: (uploads.append(1), upload(self, host))[1])
    before = pw.stats()["draws"]
    described(list(data.DataLoader(Items(lambda i: ITEMS[name](ours, x, i)), 10)))
    assert len(uploads) == 2
    assert pw.stats()["draws"] - before <= 4


def gradients(torch, wrap):
    torch.manual_seed(0)
    x, weight = torch.tensor(X[0] / 9, requires_grad=True), torch.tensor(X[1] / 50, requires_grad=True)
    calls, early = [], x * weight

    def part(a, scale, extra=0):
        calls.append(1)
        return {"y": (a * weight * scale * torch.rand(3, 4)).tanh() + extra, "n": 3}

    total = wrap(part, early, scale=2)["y"] * wrap(lambda a: part(a, 1, early), early)["y"]
    (total + wrap(part, x.detach(), 3)["y"]).sum().backward()
    return [x.grad.tolist(), weight.grad.tolist(), torch.rand(3, 4).tolist()], len(calls)


def test_checkpoint_runs_again_and_changes_no_number():
    found, calls = gradients(ours, ours.utils.checkpoint.checkpoint)
    np.testing.assert_allclose(found, gradients(ours, lambda f, *a, **k: f(*a, **k))[0], rtol=1e-5)
    assert calls == 5


def averages(torch):
    swa = importlib.import_module(f"{torch.__name__}.optim.swa_utils")
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(3))
    opt = torch.optim.SGD(model.parameters(), 0.1)
    means = [swa.AveragedModel(model), swa.AveragedModel(model, multi_avg_fn=swa.get_ema_multi_avg_fn(0.7))]
    scheduler = swa.SWALR(opt, 0.02, 3)
    for number in range(5):
        opt.zero_grad()
        (model(torch.tensor(X[number : number + 2])) - 1).pow(2).mean().backward()
        opt.step(), scheduler.step()
        for mean in means:
            mean.update_parameters(model)
    swa.update_bn([torch.tensor(X[:4]), torch.tensor(X[4:])], means[0])
    return np.concatenate([np.ravel(x.tolist()) for mean in means for x in mean.state_dict().values()])


def test_averaged_models_are_pytorchs():
    np.testing.assert_allclose(averages(ours), on_torch(averages), rtol=1e-5)

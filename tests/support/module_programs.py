"""Programs that use `torch.nn`, for `torch_transcripts` to run under both packages."""

import collections
import copy
import importlib
import pickle

import numpy as np
from torch_transcripts import raised, refused


def _data(torch, *shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape).astype(np.float32))


def _filled(torch, module):
    for seed, x in enumerate(module.state_dict().values(), 1):
        if x.is_floating_point():
            x.copy_(_data(torch, *x.shape, seed=seed).abs() / 3)
    return module


def _net(torch):
    nn = torch.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = nn.Parameter(torch.ones(3))
            self.body = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.ReLU(inplace=True))
            self.heads = nn.ModuleList([nn.Linear(3, 3, bias=False) for _ in range(2)])
            self.heads[1].weight = self.heads[0].weight
            self.register_buffer("shift", torch.zeros(3))
            self.mask = nn.Buffer(torch.ones(3), persistent=False)

        def forward(self, x):
            x = self.body(x * self.scale + self.shift)
            return sum(head(x) for head in self.heads) * self.mask

    return _filled(torch, Net())


def _gradients(module):
    return [(name, x.grad) for name, x in module.named_parameters()]


def members_and_training(torch):
    net = _net(torch)
    yield repr(net), net.state_dict(), list(net.named_buffers()), [name for name, _ in net.named_modules()]
    for step in range(2):
        net.zero_grad(set_to_none=bool(step))
        net(_data(torch, 5, 3, seed=step)).square().mean().backward()
        yield torch.nn.utils.clip_grad_norm_(net.parameters(), 0.1), _gradients(net), net.state_dict()
    torch.nn.utils.clip_grad_value_(net.parameters(), 0.01)
    yield _gradients(net), torch.nn.utils.clip_grad_norm_(net.parameters(), 1, "inf")
    yield net.eval()(_data(torch, 2, 3)), net.body[1].training, net.get_parameter("body.0.bias")
    yield net.requires_grad_(False)(_data(torch, 2, 3))
    yield refused(lambda: setattr(net, "scale", torch.ones(3))), refused(lambda: net.absent)
    yield (
        repr(torch.nn.Module()),
        isinstance(net.body, torch.nn.Module),
        type(net.body[:2]) is torch.nn.Sequential,
    )


def conversions_and_copies(torch):
    net = _net(torch)
    scale = net.scale
    net.eval()(_data(torch, 4, 3)).sum().backward()
    yield net.to("cpu", torch.float64) is net, net.scale is scale, net.state_dict(), scale.grad
    yield net.half().float().state_dict(), refused(lambda: net.to(torch.int64))
    twin = copy.deepcopy(net)
    twin.scale.data.zero_()
    yield net.scale, twin.scale, twin.heads[0].weight is twin.heads[1].weight
    yield pickle.loads(pickle.dumps(net.body))(_data(torch, 4, 3))
    yield torch.nn.Conv1d(1, 1, 1, device="cpu", dtype=torch.float64).weight * 0
    vector = torch.nn.utils.parameters_to_vector(net.parameters())
    torch.nn.utils.vector_to_parameters(vector.detach() * 2, net.parameters())
    yield vector, net.state_dict(), list(torch.nn.DataParallel(net).state_dict())


def loading(torch):
    net = _net(torch)
    state = {name: x.clone() + 1 for name, x in net.state_dict().items()}
    yield repr(net.load_state_dict(state)), net.state_dict()
    odd = {name: x for name, x in state.items() if name != "shift"} | {
        "body.9.x": state["shift"],
        "mask": state["shift"],
    }
    yield (
        [sorted(keys) for keys in net.load_state_dict(odd, strict=False)],
        raised(lambda: net.load_state_dict(odd)),
    )
    yield raised(lambda: net.load_state_dict(state | {"scale": torch.ones(4)}, strict=False))
    net.load_state_dict({name: x.double() for name, x in state.items()}, assign=True)
    yield list(net.parameters())
    lazy = torch.nn.LazyConv1d(2, 3)
    weight = lazy.weight
    yield repr(weight), repr(lazy)
    lazy.load_state_dict(_filled(torch, torch.nn.Conv1d(4, 2, 3)).state_dict())
    yield lazy(_data(torch, 1, 4, 5)), type(lazy) is torch.nn.Conv1d, lazy.weight is weight


def hooks(torch):
    net, seen = _net(torch), []
    layer = net.body[0]
    handles = [
        layer.register_forward_pre_hook(lambda module, args: args[0] * 2),
        layer.register_forward_hook(lambda module, args, y: y + 1),
        layer.register_forward_hook(lambda module, args, kwargs, y: y * y, with_kwargs=True, prepend=True),
        layer.register_full_backward_pre_hook(lambda module, after: (after[0] * 3,)),
        layer.register_full_backward_hook(lambda module, before, after: seen.append((before, after))),
        net.heads[0].register_full_backward_hook(lambda module, before, after: (before[0].clamp(min=0),)),
        net.register_full_backward_hook(lambda module, before, after: seen.append((before, after))),
    ]
    net(_data(torch, 4, 3)).square().sum().backward()
    yield seen, _gradients(net)
    for handle in handles:
        handle.remove()
    yield net(_data(torch, 4, 3)), len(layer._forward_hooks)


def subclasses_of_layers(torch):
    nn, F = torch.nn, torch.nn.functional
    batchnorm = importlib.import_module(f"{torch.__name__}.nn.modules.batchnorm")

    class Masked(nn.Conv2d):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.register_buffer("mask", torch.ones_like(self.weight))

        def forward(self, x):
            same = F.conv2d(x, self.weight, self.bias, self.stride, self.padding, self.dilation, self.groups)
            return self._conv_forward(x, self.weight * self.mask, None) + super().forward(x) * same

    class Plain(nn.TransformerEncoderLayer):
        def _ff_block(self, x):
            return x.tanh()

    class Doubled(nn.modules.loss._Loss):
        def forward(self, x, y):
            return F.l1_loss(x, y, reduction=self.reduction) * 2

    conv = _filled(torch, Masked(2, 2, 3, padding=1))
    conv(_data(torch, 1, 2, 4, 4)).sum().backward()
    yield repr(conv), _gradients(conv), isinstance(conv, nn.modules.conv._ConvNd)
    yield _filled(torch, Plain(4, 2, 8, 0.0))(_data(torch, 3, 2, 4))
    yield isinstance(nn.BatchNorm2d(1), batchnorm._BatchNorm), isinstance(nn.GRU(1, 1), nn.RNNBase)
    x, y = _data(torch, 3, 1), _data(torch, 3, seed=1)
    yield (
        Doubled(size_average=False)(x, y),
        nn.MSELoss(None, False)(x, y),
        nn.NLLLoss(None, None, 1).ignore_index,
    )
    named = nn.Sequential(collections.OrderedDict(a=nn.Tanh(), b=nn.ModuleDict({"c": nn.GELU()})))
    yield repr(named), repr(nn.ParameterList([torch.ones(2, 3)])), list(nn.ParameterDict({"b": x, "a": y}))


def packed_sequences(torch):
    rnn = torch.nn.utils.rnn
    sequences = [_data(torch, length, 2, seed=length).requires_grad_() for length in (2, 4, 1)]
    padded = rnn.pad_sequence(sequences, batch_first=True, padding_value=9)
    packed = rnn.pack_padded_sequence(padded, torch.tensor([2, 4, 1]), True, False)
    yield padded, tuple(packed), rnn.pad_sequence(sequences, padding_side="left")
    layer = _filled(torch, torch.nn.LSTM(2, 3, 2, bidirectional=True))
    output, (h, c) = layer(packed, (_data(torch, 4, 3, 3), _data(torch, 4, 3, 3, seed=1)))
    (output.data.sum() + c.square().sum()).backward()
    yield rnn.pad_packed_sequence(output, total_length=5), h, _gradients(layer), [x.grad for x in sequences]
    yield rnn.unpack_sequence(rnn.pack_sequence(sequences[1:])), refused(lambda: rnn.pack_sequence(sequences))


def normalised_weights(torch):
    utils, x = torch.nn.utils, _data(torch, 2, 3, 5)
    newer = utils.parametrizations
    for normalise in (utils.weight_norm, utils.spectral_norm, newer.weight_norm, newer.spectral_norm):
        layer = _filled(torch, normalise(torch.nn.ConvTranspose1d(3, 2, 2)))
        (layer(x) * layer(x * 2)).sum().backward()
        yield layer.state_dict(), _gradients(layer), layer.eval()(x)
        if normalise is utils.weight_norm:
            yield utils.remove_weight_norm(layer).state_dict()
        elif normalise is utils.spectral_norm:
            yield utils.remove_spectral_norm(layer).state_dict()
        else:
            yield utils.parametrize.remove_parametrizations(layer, "weight").state_dict(), repr(layer)


def own_parametrization(torch):
    parametrize = torch.nn.utils.parametrize

    class Positive(torch.nn.Module):
        def forward(self, x):
            return x.exp()

        def right_inverse(self, x):
            return x.log()

    layer = _filled(torch, torch.nn.Linear(2, 2))
    weight = layer.weight
    parametrize.register_parametrization(layer, "weight", Positive())
    yield repr(layer), layer.weight, layer.state_dict(), layer.parametrizations.weight.original is weight
    layer.weight = torch.full((2, 2), 2.0)
    with parametrize.cached():
        yield layer.weight is layer.weight, layer(_data(torch, 1, 2)), isinstance(layer, torch.nn.Linear)


def initialisers(torch):
    init, weight = torch.nn.init, torch.nn.Parameter(torch.zeros(4, 3, 3))
    yield init.dirac_(weight, 2) is weight, weight, init._calculate_fan_in_and_fan_out(weight)
    yield init.constant_(weight[0], 2), weight, (init.sparse_(torch.empty(10, 3), 0.25) == 0).sum(0)
    first, second = (init.normal_(torch.empty(5), generator=torch.Generator().manual_seed(1)) for _ in "ab")
    yield torch.equal(first, second), init.calculate_gain("relu")
    table = torch.nn.Embedding.from_pretrained(
        _data(torch, 4, 3), freeze=False, max_norm=0.5, scale_grad_by_freq=True
    )
    table(torch.tensor([1, 1, 3])).sum().backward()
    yield table.weight, table.weight.grad, torch.nn.Transformer.generate_square_subsequent_mask(3)


def warps_on_the_pixels_themselves(torch):
    """A spatial transformer starts from the identity, where every sample lies on a kink."""
    F = torch.nn.functional
    for mode, border in (("bilinear", "zeros"), ("bilinear", "border"), ("bicubic", "reflection")):
        theta = torch.eye(2, 3)[None].clone().requires_grad_()
        grid = F.affine_grid(theta, (1, 2, 3, 5), align_corners=True)
        F.grid_sample(_data(torch, 1, 2, 3, 5), grid, mode, border, True).square().sum().backward()
        yield theta.grad
    yield F.affine_grid(_data(torch, 1, 2, 3), (1, 1, 1, 3), align_corners=True)

    ties = torch.linspace(-3, 3, 25).view(1, 1, 25, 1).expand(1, 1, 25, 2)
    yield F.grid_sample(_data(torch, 1, 1, 4, 4), ties, "nearest", "reflection", False)


def options_that_the_databases_leave_out(torch):
    F, x, y = torch.nn.functional, _data(torch, 3, 4), _data(torch, 3, 4, seed=1)
    weight = _data(torch, 3, 4, seed=2).abs()
    yield [loss(x, y, weight=weight) for loss in (F.mse_loss, F.l1_loss, F.huber_loss)]
    yield F.lp_pool1d(x, float("inf"), 2), F.max_pool1d_with_indices(x, 2), F.threshold_(x.clone(), 0, 9)
    yield F.linear(x, y[0]), F.softmax(x, 0, dtype=torch.float64), F.dropout(x, training=False) is x
    yield F.ctc_loss(_data(torch, 2, 2, 3).log_softmax(2), torch.tensor([1, 2, 2]), (2, 2), (1, 2), 0, "none")

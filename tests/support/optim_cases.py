"""A small problem, and settings for every optimiser and schedule. They serve pywebgl and PyTorch alike."""

import numpy as np

START = [np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in [(4, 3), (3, 5), (5,)]]


def loss_of(weights):
    """It does not depend on the first weight's last row."""
    first, second, *bias = weights
    error = first[:3] @ second + sum(bias) - 0.5
    return (error * error).mean() + (second**4).mean()


RULES = {
    "sgd": ("SGD", {"lr": 0.05, "momentum": 0.5, "dampening": 0.2}),
    "adam": ("Adam", {"lr": 0.05, "amsgrad": True}),
    "adamw": ("AdamW", {"lr": 0.05, "weight_decay": 0.2}),
    "rmsprop": ("RMSprop", {"momentum": 0.5, "centered": True}),
    "adadelta": ("Adadelta", {"weight_decay": 0.1, "rho": 0.8}),
    "adafactor": ("Adafactor", {"lr": 0.4, "weight_decay": 0.1, "d": 1.1}),
    "adagrad": ("Adagrad", {"lr": 0.1, "lr_decay": 0.1, "initial_accumulator_value": 0.2, "maximize": True}),
    "adamax": ("Adamax", {"lr": 0.05, "weight_decay": 0.1}),
    "asgd": ("ASGD", {"lr": 0.1, "lambd": 0.1, "t0": 3, "weight_decay": 0.1}),
    "nadam": ("NAdam", {"lr": 0.05, "weight_decay": 0.1, "momentum_decay": 0.5}),
    "nadamw": ("NAdam", {"lr": 0.05, "weight_decay": 0.1, "decoupled_weight_decay": True}),
    "radam": ("RAdam", {"lr": 0.3, "weight_decay": 0.1}),
    "radamw": (
        "RAdam",
        {"lr": 0.1, "betas": (0.5, 0.9), "weight_decay": 0.1, "decoupled_weight_decay": True},
    ),
    "rprop": ("Rprop", {"lr": 0.1, "step_sizes": (0.03, 0.2)}),
    "sparse": ("SparseAdam", {"lr": 0.05, "eps": 0.01}),
    "muon": ("Muon", {"lr": 0.05}),
    "muon-rms": ("Muon", {"lr": 0.05, "nesterov": False, "adjust_lr_fn": "match_rms_adamw"}),
    "lbfgs": ("LBFGS", {"lr": 0.5, "max_iter": 4, "history_size": 3}),
    "wolfe": ("LBFGS", {"lr": 4, "max_iter": 3, "max_eval": 20, "line_search_fn": "strong_wolfe"}),
    "wolfe-short": ("LBFGS", {"lr": 0.2, "max_iter": 3, "line_search_fn": "strong_wolfe"}),
}

SCHEDULES = {
    "lambda": lambda s, opt: s.LambdaLR(opt, lambda epoch: 1 / (2 + epoch)),
    "multiplicative": lambda s, opt: s.MultiplicativeLR(opt, lambda epoch: 0.9),
    "step": lambda s, opt: s.StepLR(opt, 3, 0.5),
    "multi-step": lambda s, opt: s.MultiStepLR(opt, [3, 5, 5], 0.5),
    "constant": lambda s, opt: s.ConstantLR(opt),
    "linear": lambda s, opt: s.LinearLR(opt, 0.2, 0.9),
    "exponential": lambda s, opt: s.ExponentialLR(opt, 0.8),
    "polynomial": lambda s, opt: s.PolynomialLR(opt, 7, 2),
    "cosine": lambda s, opt: s.CosineAnnealingLR(opt, 4, 0.01),
    "restarts": lambda s, opt: s.CosineAnnealingWarmRestarts(opt, 2, 2, 0.01),
    "plateau": lambda s, opt: s.ReduceLROnPlateau(opt, factor=0.5, patience=1, cooldown=1, min_lr=0.02),
    "plateau-max": lambda s, opt: s.ReduceLROnPlateau(opt, "max", 0.5, 0, 0.5, "abs"),
    "cyclic": lambda s, opt: s.CyclicLR(opt, 0.01, 0.1, 2, 3, "triangular2"),
    "cyclic-exp": lambda s, opt: s.CyclicLR(opt, 0.01, 0.1, 3, mode="exp_range", gamma=0.9),
    "one-cycle": lambda s, opt: s.OneCycleLR(opt, 0.1, 10),
    "one-cycle-3": lambda s, opt: s.OneCycleLR(opt, 0.1, 11, anneal_strategy="linear", three_phase=True),
    "chained": lambda s, opt: s.ChainedScheduler([s.ConstantLR(opt), s.MultiStepLR(opt, [4])]),
    "sequential": lambda s, opt: s.SequentialLR(
        opt, [s.LinearLR(opt, 0.1, 1, 3), s.CosineAnnealingLR(opt, 5), s.StepLR(opt, 2)], [3, 6]
    ),
}


def schedule_of(module, opt, name):
    return SCHEDULES[name](module, opt)


def step_schedule(scheduler, number):
    metrics = [3, 2, 2, 2.2, 4, 4, 4, 1, 1, 1]
    scheduler.step(*[metrics[number]] * (type(scheduler).__name__ == "ReduceLROnPlateau"))

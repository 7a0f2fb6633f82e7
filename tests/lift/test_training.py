"""Real models learn what symloss says, and the exported map brings back the posterior."""

import numpy as np
import pytest

import symloss

GRID = np.linspace(-1.8, 1.8, 61)[:, None]


def posterior(x):
    return 1 / (1 + np.exp(1 - 1.2 * x[:, 0] - np.sin(2 * x[:, 0])))


def sample(count):
    generator = np.random.default_rng(0)
    x = generator.uniform(-2, 2, (count, 1))
    return x, (generator.random(count) < posterior(x)).astype(float)


def exported(*arguments, **options):
    namespace = {}
    exec(symloss.export(*arguments, **options), namespace)
    return namespace["to_probability"]


def error(probabilities):
    return np.abs(np.asarray(probabilities).ravel() - posterior(GRID)).mean()


def test_a_torch_network_trained_with_focal_loss():
    torch = pytest.importorskip("torch")

    def focal(logits, target):
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, target, reduction="none"
        )
        return ((0.75 - 0.5 * target) * (1 - torch.exp(-losses)) ** 2 * losses).mean()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    x, y = (torch.tensor(part, dtype=torch.float32) for part in sample(20_000))
    model = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.05)
    for _ in range(300):
        optimiser.zero_grad()
        focal(model(x)[:, 0], y).backward()
        optimiser.step()
    logits = model(torch.tensor(GRID, dtype=torch.float32)).detach()
    assert error(logits.sigmoid()) > 0.1
    assert error(exported(focal, output="logit", to="torch")(logits)) < 0.015


def test_lightgbm_trained_with_a_positive_class_weight():
    lightgbm = pytest.importorskip("lightgbm")
    settings = {"objective": "binary", "scale_pos_weight": 6, "num_leaves": 4, "max_bin": 63}
    settings |= {"num_threads": 1, "seed": 0, "verbose": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(*sample(60_000)), num_boost_round=100)
    outputs = model.predict(GRID)
    assert error(outputs) > 0.2
    assert error(exported("weighted-cross-entropy", "w=6")(outputs)) < 0.015

"""Code that compares two items' scores."""

import math

import pytest

import symloss
from symloss import from_code
from symloss.kernel.errors import InputError
from symloss.lift.errors import LiftError
from symloss.losses.problem import Ambiguous

torch = pytest.importorskip("torch")
F = torch.nn.functional
ONE, TWO = [("win", "lose")], [("win", "lose"), ("ref_win", "ref_lose")]
LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"


def reward(win, lose):
    return -F.logsigmoid(win - lose).mean()


def ipo(win, lose, ref_win, ref_lose, beta=0.1):
    return (((win - ref_win) - (lose - ref_lose) - 0.5 / beta) ** 2).mean()


def dpo(win, lose, ref_win, ref_lose, beta=0.1):
    rewards = beta * (win - ref_win), beta * (lose - ref_lose)
    return -F.logsigmoid(rewards[0] - rewards[1]), rewards[0].detach(), rewards[1].detach()


@pytest.mark.parametrize(("code", "best"), [(ipo, 1.5 + 3), (dpo, 1.5 + 10 * math.log(4))])
def test_the_optimal_margin_is_where_autograd_stops(code, best):
    result = symloss.analyze(code, "ref_win < 0", pairs=TWO)
    point = {"p": 0.8, "ref_win": -2, "ref_lose": -3.5}
    formula = result.optimum
    assert float(formula.subs({x: point[x.name] for x in formula.free_symbols})) == pytest.approx(
        best
    )

    # Four times in five the first item wins.
    scores = torch.tensor([best - 7, -7], dtype=torch.float64, requires_grad=True)
    reference, winners = torch.tensor([-2, -3.5]), torch.tensor([0, 0, 0, 0, 1])
    losses = code(scores[winners], scores[1 - winners], reference[winners], reference[1 - winners])
    (losses[0] if code is dpo else losses).sum().backward()
    assert scores.grad.abs().max() < 1e-7


def test_a_reward_model_learns_the_log_odds():
    result = symloss.analyze(reward, pairs=ONE)
    assert result.problem.task == "preference"
    assert result.sigmoid_is_posterior


def test_a_label_argument_gets_the_values_that_exchange_with_the_items():
    lifted = from_code(torch.nn.MarginRankingLoss(margin=1.0), pairs=[("input1", "input2")])
    assert lifted.value == "where(y == 1, max(1 - z, 0), max(z + 1, 0))"
    assert lifted.problem.labels == ("1", "-1")

    def ranknet(win, lose, label):
        return F.binary_cross_entropy_with_logits(win - lose, label)

    assert from_code(ranknet, pairs=ONE).problem.labels == ("1", "0")


def test_a_label_that_indexes_the_winner_is_asked_about():
    def choose(win, lose, choice):
        return F.cross_entropy(torch.stack([win, lose], dim=1), choice)

    with pytest.raises(Ambiguous, match="--labels 0 1"):
        from_code(choose, pairs=ONE)
    assert from_code(choose, pairs=ONE, labels=(0, 1)).value == LOGISTIC


def test_a_difference_need_not_be_spelt_as_one():
    def bradley_terry(win, lose):
        return -torch.log(win.exp() / (win.exp() + lose.exp())).mean()

    assert symloss.analyze(bradley_terry, pairs=ONE).sigmoid_is_posterior


@pytest.mark.parametrize(
    "code",
    [
        lambda win, lose: reward(win, lose) + 0.01 * ((win + lose) ** 2).mean(),
        lambda win, lose: reward(win, lose) - 0.1 * win.mean(),
        lambda win, lose: reward(win, lose.detach()),
        lambda win, lose: reward(win.clamp(-50, 50), lose.clamp(-50, 50)),
        lambda win, lose: reward(win - torch.log1p(-win.exp()), lose - torch.log1p(-lose.exp())),
    ],
)
def test_a_loss_of_more_than_the_difference_is_refused(code):
    with pytest.raises(LiftError, match="not a function of the difference win - lose"):
        from_code(code, pairs=ONE)


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (ipo, {"output": "logit"}, "--pair win lose --pair ref_win ref_lose"),
        (ipo, {"pairs": ONE}, "--pair ref_win ref_lose"),
        (lambda win, lose, beta: reward(beta * win, beta * lose), {"pairs": ONE}, "--arg beta="),
        (reward, {"pairs": [("win", "loose")]}, "arguments: win, lose"),
        (reward, {"pairs": [("lose", "win")]}, "--pair win lose"),
        (dpo, {"pairs": TWO[::-1]}, "own pair first"),
        (reward, {"pairs": [("win", "win")]}, "twice"),
        (reward, {"pairs": ONE, "where": "win>0"}, "no value and no range"),
        (reward, {"pairs": ONE, "output": "probability"}, "scores or log-probabilities"),
    ],
)
def test_a_refusal_says_what_to_add(code, options, message):
    with pytest.raises(InputError, match=message):
        from_code(code, **options)


def test_a_reference_that_is_subtracted_is_part_of_the_margin():
    lifted = from_code(dpo, pairs=[("win", "lose"), ("ref_lose", "ref_win")])
    assert "`win - ref_win` and the other's `lose - ref_lose`" in lifted.problem.sentence
    assert symloss.compare(lifted, "dpo", "beta=0.1").relation == "identical"
    assert "win - ref_win" in " ".join(symloss.export(lifted).split())


@pytest.mark.parametrize(
    "reference", [lambda a, b: (a - b) / 2, lambda a, b: b - a, lambda a, b: (a - b).clamp(max=500)]
)
def test_any_other_use_of_a_reference_stays_a_parameter(reference):
    def loss(win, lose, ref_win, ref_lose):
        return F.softplus(reference(ref_win, ref_lose) - (win - lose)).mean()

    lifted = from_code(loss, pairs=TWO)
    assert not lifted.problem.relative and "ref_win" in lifted.value

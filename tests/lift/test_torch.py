"""Lifting PyTorch code: awkward functions, gradients that are not derivatives, and refusals."""

import math

import pytest

from symloss import compare
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.lifting import from_code

torch = pytest.importorskip("torch")
F = torch.nn.functional
LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"


def shifted(z, y):
    shift = (-z).clamp(min=0)
    return z - z * y + shift + ((-shift).exp() + (-z - shift).exp()).log()


def in_place_through_a_view(z, y):
    margins = z.clone()
    margins.view(-1).mul_(1 - 2 * y.view(-1))
    return margins.exp_().add(1).log().mean()


def masked(z, y):
    return (F.softplus(-z[y == 1]).sum() + F.softplus(z[y == 0]).sum()) / len(z)


def two_columns(z, y):
    return F.cross_entropy(torch.stack([torch.zeros_like(z), z], dim=1), y.long())


def gathered(z, y):
    logs = torch.cat([F.logsigmoid(-z), F.logsigmoid(z)], dim=1)
    return -logs.gather(1, y).sum()


def fails_on_one_example(z, y):
    return F.binary_cross_entropy_with_logits(z.squeeze(), y.view(-1), reduction="sum")


def broadcasts_a_column(z, y):
    return (F.softplus(z) - z * y.view(-1, 1)).mean()


def guards_against_nan(z, y):
    loss = F.binary_cross_entropy_with_logits(z, y)
    if torch.isnan(loss) or not torch.isfinite(z).all():
        raise ValueError
    return loss


def logs_its_value(z, y):
    loss = F.binary_cross_entropy_with_logits(z, y)
    print(f"loss {loss.item():.3f} {loss:.2f}", loss)
    return {"loss": loss, "logged": round(loss.item(), 3)}


def measures_itself(z, y):
    loss = F.binary_cross_entropy_with_logits(z, y)
    if math.isnan(loss.item()):
        raise ValueError
    return loss, (z.sigmoid().round() == y).sum() + z.long().sum(), 100 * z.i0().sum().item()


@pytest.mark.parametrize(
    "code",
    [
        measures_itself,
        lambda z, y: F.softplus(-z[y]).sum() + F.softplus(z[~y]).sum(),
        lambda *, labels, logits: F.binary_cross_entropy_with_logits(logits, labels),
        logs_its_value,
        lambda z, y: F.softplus(-z) if y == 1 else F.softplus(z),
        shifted,
        in_place_through_a_view,
        masked,
        two_columns,
        gathered,
        fails_on_one_example,
        broadcasts_a_column,
        guards_against_nan,
        lambda z, y: -(y * z.sigmoid().log() + (1 - y) * (-z).sigmoid().log()),
    ],
)
def test_spellings_of_the_logistic_loss(code):
    lifted = from_code(code, output="logit")
    assert (lifted.framework, lifted.value, lifted.mismatch) == ("PyTorch", LOGISTIC, None)
    assert lifted.check.error < 1e-12


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, z):
        return z.clone()

    @staticmethod
    def backward(ctx, grad):
        return torch.where(grad < 0, 2 * grad, grad)


def weighted_under_no_grad(z, y):
    with torch.no_grad():
        weight = z.sigmoid()
    return weight * (z - y) ** 2


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y: F.binary_cross_entropy_with_logits(Doubled.apply(z), y),
        lambda z, y: z.data.sigmoid() * (z - y) ** 2,
        weighted_under_no_grad,
        lambda z, y: torch.where(z > 0, 1.0, 2.0) * (z - y) ** 2,
    ],
)
def test_the_gradient_is_analysed_when_it_is_not_the_derivative(code):
    lifted = from_code(code, output="logit")
    assert lifted.loss.form == "gradient"
    assert "The gradient is NOT the derivative" in repr(lifted)


def test_a_mask_on_the_output_is_a_branch():
    def huber(z, y):
        errors = (z - y).abs()
        losses = errors**2
        losses[errors > 2] = 4 * errors[errors > 2] - 4
        return losses

    lifted = from_code(huber, output="logit")
    assert lifted.mismatch is None
    assert "where(abs(z) <= 2, z**2, 4*abs(z) - 4)" in lifted.value


class Focal(torch.nn.Module):
    def __init__(self, gamma=2.0):
        super().__init__()
        self.gamma = gamma

    def forward(self, z, y):
        losses = F.binary_cross_entropy_with_logits(z, y, reduction="none")
        return losses * (1 - torch.exp(-losses)) ** self.gamma


def test_settings_of_a_class_or_an_instance_can_be_symbolic():
    module = Focal()
    for code in (Focal, module):
        assert from_code(code, "gamma > 0", output="logit").loss.parameters == ("gamma",)
    assert module.gamma == 2.0


class Meter(torch.nn.Module):
    def __init__(self, decay=0.0):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))
        self.total, self.decay = 0.0, decay

    def forward(self, z, y):
        loss = F.binary_cross_entropy_with_logits(z, y)
        self.calls += 1
        self.total += loss.item() * len(z)
        return loss + self.decay * (self.calls > 1e5) * z.square().mean()


def test_a_buffer_may_count_calls_unless_the_loss_depends_on_it():
    module = Meter()
    assert from_code(module, output="logit").value == LOGISTIC
    assert (module.calls.item(), module.total) == (0, 0)
    with pytest.raises(LiftError, match="calls changes at each call"):
        from_code(Meter(0.1), output="logit")


def test_code_that_names_no_framework_gets_that_of_its_file():
    with pytest.raises(LiftError, match="leaves the framework"):
        from_code(lambda q, y: (q - y) ** 2 * q.item(), output="probability")


class Annealed(torch.nn.Module):
    def forward(self, z, y, epoch):
        return F.mse_loss(z, y) * epoch


def test_a_class_passes_on_the_arguments_of_its_forward():
    lifted = from_code(Annealed, "epoch > 0", output="logit")
    assert compare(lifted, "(z - y)**2").factor.name == "epoch"


def test_a_loop_may_add_nothing_to_its_total():
    def hinge(z, y):
        return sum(1 - margin for margin in (2 * y - 1) * z if margin < 1)

    assert compare(hinge, "hinge", output="logit").relation == "identical"


def test_a_cut_graph_is_named():
    lifted = from_code(lambda z, y: F.mse_loss(z, y).detach().requires_grad_(), output="logit")
    with pytest.raises(LiftError, match="gradient of zero everywhere"):
        _ = lifted.loss


class ThroughNumpy(torch.autograd.Function):
    @staticmethod
    def forward(ctx, z):
        ctx.save_for_backward(z)
        return z.clone()

    @staticmethod
    def backward(ctx, grad):
        return grad * torch.from_numpy(ctx.saved_tensors[0].detach().numpy() < 50)


def each_with(function):
    return lambda z, y: sum(function(a) * torch.square(a - b) for a, b in zip(z, y, strict=True))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (each_with(lambda a: a.item()), r"leaves the framework in \.item\(\).*test_torch.py, line"),
        (each_with(lambda a: float(a.detach())), "leaves the framework"),
        (each_with(lambda a: torch.tensor([a.item()])), r"leaves the framework in \.item"),
        (each_with(lambda a: 2 if a.item() > 100 else 1), r"leaves the framework in \.item"),
        (each_with(lambda a: 2 * a.item() + 1), r"leaves the framework in \.item"),
        (each_with(lambda a: 2 if a.floor() > 100 else 1), "no rule for the operation aten.floor"),
        (lambda z, y: ((z - y) ** 2).topk(min(512, len(z))).values, "sorts the examples"),
        (each_with(lambda a: a.tolist()), r"in \.tolist\(\)"),
        (lambda z, y: torch.tensor(z.detach().numpy()) * (z - y), r"in \.numpy\(\)"),
        (lambda z, y: (ThroughNumpy.apply(z) - y) ** 2, r"in \.numpy\(\)"),
        (lambda z, y: (z + torch.randn_like(z) - y) ** 2, "aten.randn_like is random"),
        (lambda z, y: (F.dropout(z) - y) ** 2, "is random"),
        (lambda z, y: torch.i0(z + y), "no rule for the operation aten.i0"),
        (lambda z, y: (z - y) ** 2 * z.long(), "casting a real number to an integer"),
        (lambda z, y: torch.where(z > y, (z - y).sqrt(), y - z), "gradient of the lambda is NaN"),
    ],
)
def test_refusals_name_the_cause(code, words):
    with pytest.raises(LiftError, match=words):
        from_code(code, output="logit")


def test_an_argument_that_must_be_a_number_cannot_be_symbolic():
    with pytest.raises(LiftError, match="must be a number"):
        from_code(torch.nn.CrossEntropyLoss, "0 < label_smoothing < 1", output="logit", classes=3)


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y: ((z - y) ** 2).topk(max(len(z) // 2, 1)).values.mean(),
        lambda z, y: z[y > 0].sum() - z[y == 0].topk(min(int((y == 0).sum()), 500))[0].sum(),
    ],
)
def test_coupled_batches_are_refused(code):
    with pytest.raises(BatchCoupled):
        from_code(code, output="logit")


def test_a_faint_coupling_is_not_overlooked():
    lifted = from_code(lambda z, y: F.mse_loss(z, y) + 1e-7 * z.mean() ** 2, output="logit")
    assert lifted.problem.large_batch.constants


def test_a_loss_for_class_rows_asks_for_the_number():
    with pytest.raises(LiftError, match="--classes N"):
        from_code(torch.nn.CrossEntropyLoss(), output="logit")


def test_an_epsilon_that_float32_loses_is_found_by_the_probe():
    def clamped(q, y):
        q = q.clamp(1e-8, 1 - 1e-8)
        return -y * q.log() - (1 - y) * (1 - q).log()

    found = {(h.kind, h.label, h.output) for h in from_code(clamped, output="probability").hazards}
    assert {("infinite", 0, 1.0), ("nan", 1, 1.0)} <= found
    assert not from_code(clamped, output="probability", dtype="float64").hazards


def detached_focal(z, y, gamma=2):
    hit = z.log_softmax(1).gather(1, y[:, None])
    return -((1 - hit.detach().exp()) ** gamma) * hit


def test_with_classes_a_detached_weight_gives_the_loss_that_has_its_gradient():
    lifted = from_code(detached_focal, output="logit", classes=3)
    assert lifted.value == "-(1 - softmax(z)[y])**2*(z[y] - logsumexp(z))"
    integral = "2*q[y] - q[y]**2/2 - log(q[y])"  # of -(1 - t)**2/t
    assert compare(lifted, integral, classes=3).relation == "identical"


def test_with_classes_a_gradient_that_no_loss_has_is_refused():
    def skewed(z, y):
        return F.cross_entropy(z, y, reduction="sum") + (z[:, 0].detach() * z[:, 1]).sum()

    lifted = from_code(skewed, output="logit", classes=3)
    with pytest.raises(LiftError, match="No function has this gradient"):
        _ = lifted.loss


def test_with_classes_a_clamp_can_be_left_out():
    def clamped(z, y):
        return -z.softmax(1).clamp(min=1e-7).log().gather(1, y[:, None])

    assert "max(" in from_code(clamped, output="logit", classes=3).value
    plain = from_code(clamped, output="logit", classes=3, ignore_clamps=True)
    assert plain.value == "logsumexp(z) - z[y]"


def test_sorting_the_classes_is_followed_down_every_order():
    def top_two(z, y):
        return z.topk(2, dim=1).values.mean(1) - z.gather(1, y[:, None])[:, 0]

    lifted = from_code(top_two, output="logit", classes=3)
    assert lifted.mismatch is None

"""Each front end's reading of an operation, against the framework itself.

A case is code in ``z``, an array of shape (2, 3). It is traced, and the formula is compared with
the original at several points, of which each takes its own branches. The result is weighted by
position, so that an element in the wrong place shows. No other test of a lift runs.
"""

import textwrap

import numpy as np
import pytest

from symloss.kernel.terms import var
from symloss.lift.calling.code import Code
from symloss.lift.errors import LiftError
from symloss.lift.frameworks.frontend import Batch
from symloss.lift.tracing.interpreter import Tracer
from symloss.numeric import bigfloat

NAMES = [f"z[{k}]" for k in range(6)]
POINTS = np.random.default_rng(0).uniform(-1, 1, (4, 6)) * [[1], [3], [3], [9]]
TARGETS = np.array([[1.0, 0.0, 1.0], [0.0, 0.0, 1.0]])


def compiled(case, namespace):
    *steps, last = case.split("; ")
    body = [*steps, f"r = ({last}) * 1.0", "r = r.reshape(-1)"]
    body.append("return sum((k + 1) * r[k] for k in range(len(r)))")
    exec("def code(z, y):\n" + textwrap.indent("\n".join(body), "    "), namespace)
    return Code(namespace["code"])


def traced(frontend, row):
    symbols = np.array([var(name) for name in NAMES], dtype=object).reshape(2, 3)
    tracer = Tracer(dict(zip(NAMES, row, strict=True)))
    total, gradient = frontend.trace(Batch(row.reshape(2, 3), TARGETS.copy(), {}), symbols, tracer)
    terms = [total.item(), *(() if gradient is None else gradient.flat)]
    tracer.require_known(*terms)
    return terms, tracer.path


def check(frontend):
    compared = 0
    for start in POINTS[:2]:
        terms, path = traced(frontend, start)
        for row in POINTS:
            point = dict(zip(NAMES, row, strict=True))
            if not all(bigfloat.is_true(condition, point) for condition in path):
                continue
            value, gradient = frontend.run(Batch(row.reshape(2, 3), TARGETS.copy(), {}))
            lifted = np.array(bigfloat.values(terms, point))
            assert lifted[0] == pytest.approx(value, rel=1e-6, abs=1e-9)
            if gradient is not None:
                defined = np.isfinite(gradient.ravel()) & np.isfinite(lifted[1:])
                assert lifted[1:][defined] == pytest.approx(
                    gradient.ravel()[defined], rel=1e-6, abs=1e-7
                )
            compared += 1
    assert compared >= 2


def cases(text):
    return [line.strip() for line in text.strip().splitlines()]


# These are spelled alike in the three frameworks, with xp for the framework's module.
SHARED = [
    *(f"xp.{f}(z)" for f in ["exp", "exp2", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh"]),
    *(f"xp.{f}(z)" for f in ["arctan", "arcsinh", "abs", "sign", "square", "negative"]),
    *(f"xp.{f}(z * z + 1)" for f in ["log", "log2", "log10", "log1p", "sqrt", "reciprocal"]),
    *(f"xp.{f}(z / 10)" for f in ["arcsin", "arccos", "arctanh"]),
    *(f"xp.{f}(z, y - z)" for f in ["maximum", "minimum", "fmax", "fmin", "logaddexp", "subtract"]),
    *(f"xp.logical_{f}(z > 0, y)" for f in ["and", "or", "xor"]),
    *(f"(z > 0) {op} (z < y)" for op in "&|^+*"),
    *(f"(2 * (z > 0) + 1) {op} (3 * (z < y) + 1)" for op in "&|^"),
    *(f"z {op} y" for op in ["<", "<=", ">", ">=", "==", "!="]),
    *(f"z.{f}({axis})" for f in ["sum", "mean", "prod"] for axis in ["", "0", "-1"]),
    *(f"xp.{f}(z, 1)" for f in ["amax", "amin", "argmax", "argmin", "cumsum"]),
    *cases("""
    ~(z > 0)
    ~(1 * (z > 0))
    ~((z > 0) * (z < 1))
    (z > 0).any(1)
    (z > 0).all(1)
    (z > 0).sum(1)
    xp.where(z > 0, z, 2 * y)
    xp.clip(z, -0.5, 0.25)
    xp.clip(z, 0.5, 0.25)
    (z * z + 1) ** z
    z ** -3
    z @ z.T
    z[0] @ z[1]
    z[:, 1:] - z[:, :-1]
    xp.stack([z, y * z], 1)
    xp.concatenate([z, y], 1)
    xp.roll(z, 1, 1)
    xp.tril(z)
    xp.einsum("ij,kj->ik", z, y)
    z - z.sum(1, keepdims=True)
    xp.round(1 / (1 + xp.exp(z)))
    xp.logaddexp(z, xp.log(y))
    xp.isnan(xp.log(z))
    xp.isfinite(xp.sqrt(z))
    xp.nan_to_num(xp.log(z))
    xp.nan_to_num(xp.sqrt(z), nan=3.0)
    xp.nan_to_num(z + xp.log(y), neginf=-7.0)
    xp.nan_to_num(z / y * y, nan=2.0)
    xp.fmax(xp.log(z), y)
    xp.fmin(y, xp.sqrt(z))
    xp.nansum(xp.log(z), 1)
    xp.nansum(xp.arcsin(z))
    xp.nanmean(xp.stack([xp.log(z), z]), 0)
    """),
]
NUMPY = cases("""
    np.clip(z, -0.5, 0.5, out=z); z
    np.clip(z, -0.5, 0.5, z); z
    np.clip(z, a_min=None, a_max=0.5)
    z.clip(-0.5, 0.5, out=z); z
    z.sum().clip(-0.5, None)
    w = np.empty_like(z); np.exp(z, out=w); w
    w = np.zeros(z.shape); np.log(z, out=w, where=z > 0); w
    np.divide(z, y, out=np.ones_like(z), where=y > 0)
    np.divide(z, y, out=y + 2, where=y > 0)
    w = y + 1; w *= z; w
    w = y + 1; v = w; w += z > 0; v
    w = np.asarray(z); w *= 2; z
    w = np.asarray(z, dtype=float); w *= 2; z
    w = np.array(z); w *= 2; z
    w = z.astype(float); w *= 2; z
    w = z[0]; w -= 1; z
    np.array(z, ndmin=3)[0]
    w = np.log(z); np.nan_to_num(w, copy=False, nan=-1); w
    w = 1 / (1 + np.exp(z)); np.round(w, out=w); w
    (1 / (1 + np.exp(z))).round()
    np.copyto(z, 2 * z, where=z > 0); z
    np.putmask(z, y > 0, 5.0); z
    z[z > 0] = 0; z
    z[y > 0] *= 3; z
    w = np.zeros(z.shape); w[:] = z > 0; w + w
    w = np.zeros_like(z > 0); w[0] = 3; ~w
    w = np.full_like(z, 2.5); w * z
    w = np.where(z > 0, z > 1, 1); w + w
    z.sum(1, where=y > 0)
    z.sum(1, initial=2.5)
    np.sum(z, 1, out=z[:, 0]); z
    z.max(1, initial=0.3)
    z.min(1, where=y > 0, initial=0.3)
    z.prod(0, where=z > 0, keepdims=True)
    z.mean(1, where=y > 0)
    np.mean(z, (0, 1), keepdims=True)
    np.average(z, 1, weights=y + 1)
    z.var(1, ddof=1)
    np.std(z, 1)
    np.linalg.norm(z, axis=1)
    (0.75 * (z > 0)).sum(1, dtype=int)
    np.add(z > 0, z > 1, dtype=float)
    ~(z > 0).max(1)
    (z > 0) @ (z < 1).T
    (-1 * (z > 0)).astype(np.uint8)
    (2.5 * (z > 0)).astype(int)
    (2.5 * (z > 0)).sum().astype(int)
    (1 * (z > 0)) << 2
    np.nanmax(np.stack([np.log(z), -y]), 0)
    np.nanprod(np.sqrt(z), 1)
    np.select([z > 1, z > 0], [z, y], default=-2)
    np.heaviside(z * y, 0.25)
    np.subtract.outer(z[0], z[1])
    np.logaddexp.reduce(z, 1)
    np.maximum.accumulate(z, 1)
    np.sort(z, 1)
    np.diff(z)
    np.dot(z, y.T)
    np.take_along_axis(z, y.astype(int), 1)
""")
NUMPY_REFUSED = cases("""
    np.exp(z, where=y > 0)
    np.round(z, 1)
    np.matmul(z, z, axes=[(0, 1), (1, 0), (0, 1)])
    np.add.at(z, 0, 1.0); z
    w = y + 1; np.multiply(w, z, out=w); w
    w = y + 1; np.clip(z, 0, 1, out=w); w
    z.astype(int)
    z.astype(complex)
    z // 2
""")
TORCH = cases("""
    torch.add(z, y * z, alpha=0.3)
    torch.sub(z, y, alpha=3)
    torch.rsub(z, y, alpha=3)
    torch.addcmul(z, z, y, value=0.3)
    torch.addcdiv(z, z, y + 1, value=0.3)
    torch.addmm(z[:, :2], z, y.T, beta=0.5, alpha=0.3)
    torch.lerp(z, y, 0.3)
    z.index_add(0, torch.tensor([1, 1]), z * z, alpha=0.123456)
    z.index_add(0, torch.tensor([1, 0]), z * z, alpha=1e-5) - z
    z.index_add_(0, torch.tensor([1, 1]), y, alpha=-2); z
    z.index_put((torch.tensor([0, 0]),), z * z, accumulate=True)
    z.index_fill(1, torch.tensor([1]), 2.5)
    z.scatter(1, y.long()[:, :1], 2.5)
    z.scatter_add(1, y.long(), z * z)
    z.gather(1, y.long())
    z.masked_fill(z > 0, 2.5)
    z[z > 0].sum()
    F.pad(z, (1, 2), value=0.3)
    z.clamp_(-0.5, 0.5); z
    z.clamp(min=y - 1, max=y)
    z[0].mul_(2).add_(1); z
    z[z > 0] = 0; z
    z.copy_(y * z); z
    z[0].zero_(); z
    z[0].fill_(2.5); z
    w = torch.empty(0).to(z); torch.exp(z.detach(), out=w); w * z
    w = y.clone(); torch.clamp(z.detach(), -0.5, 0.5, out=w); w * z
    w = y.clone(); torch.add(y, z.detach(), alpha=3, out=w); w * z
    w = y.clone(); torch.cumsum(z.detach(), 1, out=w); w * z
    w = y.clone(); torch.gather(z.detach(), 1, y.long(), out=w); w * z
    w = y[:, 0].clone(); torch.sum(z.detach(), 1, out=w); w * z[:, 0]
    w = y.clone(); torch.where(z > 0, z.detach(), y, out=w); w * z
    w = y * 2; torch._foreach_mul_([w], 3.0); w * z
    w = z.log(); w.nan_to_num_(4.0); w
    w = z > 0; w &= z < 1; w
    w = 3 * (z > 0); w &= 2; w
    z * (2 * y.byte() - 1)
    z * (2 * (z > 0).byte() - 1)
    z * (0.75 * (z > 0)).sum(dtype=torch.int64)
    z * (2.5 * (z > 0)).long()
    z * torch.div(3 * y, 2, rounding_mode="floor")
    z * torch.full_like(z, 2.5, dtype=torch.int64)
    z.sum([])
    z.max(1, keepdim=True).values
    z.min(0).indices
    z.sort(dim=1, descending=True, stable=True).values
    z.topk(2, largest=False).values
    z.logsumexp(1, keepdim=True)
    z.softmax(0)
    z.log_softmax(1, dtype=torch.float64)
    z.norm(dim=1)
    z.sigmoid().logit(eps=0.2)
    torch.xlogy(y, z.exp() + 1)
    torch.special.log_ndtr(z / 3)
    torch.lgamma(z * z + y + 1) + torch.special.gammaln(z.exp())
    torch.digamma(z * z + 1) + torch.special.polygamma(2, z * z + 1)
    torch.erfc(z)
    F.softplus(z, beta=2, threshold=1)
    F.logsigmoid(z)
    F.relu(z, inplace=True); z
    F.leaky_relu(z, 0.3)
    F.elu(z, 0.3)
    F.hardtanh(z, -0.3, 0.6)
    F.threshold(z, 0.3, 2.0)
    F.normalize(z, p=1)
    F.huber_loss(z, y, delta=0.3, reduction="none")
    F.smooth_l1_loss(z, y, beta=0.3, reduction="sum")
    F.binary_cross_entropy(z.sigmoid(), y, weight=y + 1)
    F.binary_cross_entropy_with_logits(z, y, weight=y + 2, pos_weight=y[0] + 3)
    F.cross_entropy(z, y[0, :2].long(), weight=y[0] + 1, label_smoothing=0.2)
    F.cross_entropy(z, y[0, :2].long(), ignore_index=0)
    F.kl_div(z, y, log_target=True, reduction="sum")
    F.multi_margin_loss(z, y[0, :2].long(), p=2, margin=0.7, weight=y[0] + 1)
""")
TORCH_REFUSED = cases("""
    torch.div(z, 2, rounding_mode="floor") * z
    z.round(decimals=1) * z
    z.detach().sum(dtype=torch.int64) * z
    z.detach().cumsum(1, dtype=torch.int64) * z
    z.scatter_reduce(1, y.long(), z, "amax")
    z.detach().view(torch.int64) * z
    w = z.detach().clone(); torch._foreach_mul_([w], 3.0); w * z
""")
JAX = cases("""
    z.at[0, 1].set(2.5)
    z.at[xp.array([0, 0])].add(z * z)
    z.at[xp.array([0, 5])].get(mode="fill", fill_value=2.5)
    xp.take_along_axis(z, y.astype(int), 1)
    xp.pad(z, 1, constant_values=0.3)
    z.sum(1, where=y > 0, initial=2.5)
    z.max(1, where=y > 0, initial=0.3)
    z.mean(1, where=y > 0)
    z.var(1, ddof=1)
    xp.sort(z, 1)
    z * (2 * (z > 0).astype("uint8") - 1)
    z * (2.5 * (z > 0)).astype(int)
    z * xp.bitwise_or.reduce(1 + (z > 0), 1)[:, None]
    z * jax.lax.round(y / 2)
    jax.lax.cumsum(z, 1, reverse=True)
    jax.lax.clamp(-0.5, z, 0.25)
    jax.lax.rsqrt(z * z + 1)
    jax.lax.select_n(y.astype("int32") * 2, z, z * z, -z)
    jax.lax.cond(z[0, 0] > 0, lambda: z, lambda: z * z)
    jax.lax.scan(lambda c, x: (c * x, c + x), z[0], z, reverse=True)[1]
    jax.lax.fori_loop(0, 3, lambda k, x: x * z + k, z)
    jax.checkpoint(xp.tanh)(z)
    jax.nn.softplus(z)
    jax.nn.log_sigmoid(z)
    jax.nn.log_softmax(z, 0)
    jax.nn.logsumexp(z, 1, b=y + 1)
    jax.nn.relu(z)
    jax.nn.one_hot(z.argmax(1), 3) * z
    jax.scipy.special.xlogy(y, z * z + 1)
    jax.scipy.special.erfc(z)
    jax.scipy.special.gammaln(z * z + y + 1)
    jax.scipy.special.digamma(z * z + 1) + jax.scipy.special.polygamma(2, z * z + 1)
    jax.scipy.special.ndtr(z / 3)
""")
JAX_REFUSED = cases("""
    xp.floor(z) * z
    z.astype(int) * z
    abs(z + 1j * y)
    jax.lax.reduce_precision(z, 5, 3)
""")


def for_numpy(case):
    from symloss.lift.frameworks.numpy_front import NumpyFrontend

    return NumpyFrontend(compiled(case, {"np": np, "xp": np}))


def for_torch(case):
    torch = pytest.importorskip("torch")
    from symloss.lift.frameworks.torch_front import TorchFrontend

    return TorchFrontend(compiled(case, {"torch": torch, "xp": torch, "F": torch.nn.functional}))


def for_jax(case):
    jax = pytest.importorskip("jax")
    from symloss.lift.frameworks.jax_front import JaxFrontend

    return JaxFrontend(compiled(case, {"jax": jax, "xp": jax.numpy}))


def table(numpy, torch, jax):
    frameworks = {"numpy": (for_numpy, numpy), "torch": (for_torch, torch), "jax": (for_jax, jax)}
    return [
        pytest.param(build, case, id=f"{name}: {case}")
        for name, (build, listed) in frameworks.items()
        for case in listed
    ]


@pytest.mark.parametrize(("build", "case"), table(SHARED + NUMPY, SHARED + TORCH, SHARED + JAX))
def test_a_rule_agrees_with_the_framework(build, case):
    check(build(case))


def scipy_frontend(case):
    special = pytest.importorskip("scipy.special")
    from symloss.lift.frameworks.numpy_front import NumpyFrontend

    return NumpyFrontend(compiled(case, {"np": np, "special": special}))


@pytest.mark.parametrize(
    "case",
    cases("""
    special.gammaln(z * z + 1) + special.loggamma(np.exp(z))
    special.digamma(z * z + 1) + special.polygamma(3, z * z + 1)
    special.lambertw(z * z - 0.25).real + np.real(special.lambertw(np.exp(z).sum()))
    """),
)
def test_a_rule_agrees_with_scipy(case):
    check(scipy_frontend(case))


def test_another_branch_of_lambertw_is_refused():
    with pytest.raises(LiftError, match="no rule for"):
        traced(scipy_frontend("special.lambertw(-np.exp(-z * z - 2), -1).real"), POINTS[0])


@pytest.mark.parametrize(("build", "case"), table(NUMPY_REFUSED, TORCH_REFUSED, JAX_REFUSED))
def test_what_no_rule_models_is_refused(build, case):
    with pytest.raises(LiftError, match=r"no rule for|written in place"):
        traced(build(case), POINTS[0])

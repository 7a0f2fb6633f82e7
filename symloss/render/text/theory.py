"""The theory of a binary loss, as papers write it: H(p), psi(t), w(p) and the like."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from symloss.formulas.derivatives import has_kinks
from symloss.formulas.extremes import with_extremes
from symloss.formulas.printing import plain
from symloss.formulas.readability import length, size
from symloss.formulas.simplify import neat, setting
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import HALF, NIL, Term, add, all_of, num, substitute, var
from symloss.losses.loss import Loss
from symloss.render.text.cases import as_cases
from symloss.render.text.latex import applied, starred
from symloss.render.text.naming import names_in_use

_SHORT = 24  # characters of a regret bound that is not written in terms of H


def regret_name(loss: Loss) -> Term:
    """The argument of psi: t, unless the loss has a use for that letter."""
    taken = names_in_use(loss)
    return var(next((name for name in ("t", "theta", "r") if name not in taken), "regret"))


def theory_equations(loss: Loss, terms: Mapping[str, Term]) -> dict[str, tuple[Term, Term]]:
    """The two sides of each quantity among an analysis's terms, by its key in the JSON."""
    t, domain = regret_name(loss), loss.meaning.domain
    names = {
        "minimal_risk": applied("H", P),
        "minimal_risk_by_output": applied("H", P),
        "regret_bound": applied("psi", t),
        "regret_at_least": applied("psi", t),
        "weight": applied("omega" if "w" in names_in_use(loss) else "w", P),
        "strongly_proper": var("lambda" if "lambda" not in names_in_use(loss) else "inf_w"),
    }
    found = {}
    for key in (key for key in names if key in terms):
        value = as_cases(with_extremes(plain(terms[key]), setting(domain)), domain)
        value = substitute(value, {"regret": t, loss.output: starred(loss.output)})
        found[key] = names[key], value
    return found


def psi_through_h(loss: Loss, terms: Mapping[str, Term]) -> Term | None:
    """H(1/2) - H((1 + t)/2), if the regret bound is long and exact algebra finds it to be that."""
    psi, least = terms.get("regret_bound"), terms.get("minimal_risk")
    if psi is None or least is None or length(substitute(psi, {"regret": var("t")})) <= _SHORT:
        return None
    if has_kinks(psi, least, outputs="p") or psi.op == "where":
        return None
    regret = var("regret")
    region = setting(all_of(loss.meaning.domain, is_posterior(regret)))
    top = neat(substitute(least, {"p": HALF}), region, cancel=True)
    with suppress(Rejected):
        gap = region.normal(psi - top + substitute(least, {"p": (1 + regret) / 2}))
        if gap is region.normal(NIL):
            shifted = applied("H", Term("div", (1 + regret_name(loss), num(2))))
            return add(top if size(top) < 6 else applied("H", HALF), -shifted)
    return None

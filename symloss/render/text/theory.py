"""The theory of a binary loss, as papers write it: H(p), psi(t), w(p) and the like."""

from __future__ import annotations

from collections.abc import Mapping

from symloss.formulas.derivatives import KINKS
from symloss.formulas.polish import is_equal, polished
from symloss.formulas.readability import length, size
from symloss.formulas.simplify import neat, setting
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import HALF, Term, add, all_of, num, substitute, subterms, var
from symloss.losses.loss import Loss
from symloss.render.text.cases import as_cases
from symloss.render.text.latex import applied
from symloss.render.text.naming import names_in_use

_LONG, _LARGEST = 20, 120  # the sizes between which a formula is simplified once more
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
    found, region = {}, setting(domain)
    for key in (key for key in names if key in terms):
        ways = [polished(terms[key], region)]
        if _LONG < size(ways[0]) < _LARGEST and all(x.op not in KINKS for x in subterms(ways[0])):
            ways.append(polished(neat(terms[key], region, cancel=True), region))
        value = as_cases(min(ways, key=length), domain)
        value = substitute(value, {"regret": t})
        found[key] = names[key], value
    return found


def psi_through_h(loss: Loss, terms: Mapping[str, Term]) -> Term | None:
    """H(1/2) - H((1 + t)/2), if the regret bound is long and exact algebra finds it to be that."""
    psi, least = terms.get("regret_bound"), terms.get("minimal_risk")
    if psi is None or least is None or any(x.op in KINKS for x in subterms(psi, least)):
        return None
    regret, t = var("regret"), regret_name(loss)
    region = setting(all_of(loss.meaning.domain, *conjuncts(is_posterior(regret))))
    if length(substitute(polished(psi, region), {"regret": t})) <= _SHORT:
        return None
    top = neat(substitute(least, {"p": HALF}), region, cancel=True)
    if not is_equal(psi, top - substitute(least, {"p": (1 + regret) / 2}), region):
        return None
    shifted = applied("H", Term("div", (1 + t, num(2))))
    return add(top if size(top) < 6 else applied("H", HALF), -shifted)

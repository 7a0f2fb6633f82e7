"""Uses one theorem in the proof of another."""

from __future__ import annotations

from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import TRUE, Term, all_of, substitute, subterms
from symloss.kernel.theory.language import bound_name, forall, is_plain
from symloss.kernel.theory.logic import Sequent

_DEPTH = 99  # for the names of the variables that become bound


@rule("condition*", "condition", "name*")
def cite(goal: Goal, given: tuple[Term, ...], claim: Term, names: tuple[str, ...]) -> list[Goal]:
    """A lemma that was proved under hypotheses of its own.

    Conclusion: any claim.
    Premises: the lemma's claim, from the lemma's hypotheses alone; each of those that mentions none
        of the names; and the claim, given that for all values of the names the lemma's other
        hypotheses imply its claim.
    Side conditions: those other hypotheses have no quantifier. The lemma has no random draws. The
        variables that stand for the names are fresh for the lemma.
    Why: The first premise holds for all functions and values. So it holds for the functions and
        values at hand, with any values in place of the names. Changing those leaves true the
        hypotheses that do not mention them, which the next premises give.
    """
    sequent, whole = Sequent.of(goal), all_of(*given, claim)
    require(all(part.op != "iid" for part in subterms(whole)), "a lemma has random draws")
    bound = {name: bound_name(name, _DEPTH) for name in names}
    require(all(x.data not in whole.names for x in bound.values()), "a variable is not fresh")
    guard = all_of(*(part for part in given if not part.names.isdisjoint(names)))
    require(is_plain(guard), "a hypothesis with a quantifier mentions one of the names")
    guard, fact = substitute(guard, bound), substitute(claim, bound)
    for variable in reversed(bound.values()):
        fact, guard = forall(variable.data, guard, fact), TRUE
    kept = [sequent.need(part) for part in given if part.names.isdisjoint(names)]
    return [Sequent((), claim).need(claim, *given), *kept, sequent.using(fact)]

"""The risk of N classes, with the derivatives of one class's term."""

from __future__ import annotations

from symloss.formulas.printing import show
from symloss.formulas.simplify import neat, setting
from symloss.kernel.binary.shapes import at
from symloss.kernel.classes.binary import term_of
from symloss.kernel.classes.sums import P, Q, Summed
from symloss.kernel.terms import NIL, ONE, Term, call, substitute, var
from symloss.search.binary.shaping import shaped
from symloss.search.classes.structure import Notation
from symloss.search.classes.study import ClassStudy


def derivatives(study: ClassStudy) -> dict[str, str]:
    """``risk``, ``slope`` and ``hessian``, and ``r`` if they are in that rather than the output."""
    if study.classes.independent:
        return _of_each_output(study)
    loss, names, found = study.summed(), study.names(), {}
    if loss is None:
        return {}
    if loss.loss.softmax or not loss.power is loss.tilt is ONE:
        found["r"] = show(substitute(_share(loss), names))
        names["q"] = var("r" if "r" not in (*study.parameters, *study.reading.fixed) else "r_")
    writer, weight = Notation(names, neat), loss.parts[2]
    scale = ONE if weight is ONE else loss.summed(weight * P)
    risk, slope, hessian = (
        show(writer.term(loss, loss.form(scale * loss.term(n)))) for n in range(3)
    )
    return found | {"risk": f"sum({risk})", "slope": slope, "hessian": hessian}


def _share(loss: Summed) -> Term:
    if loss.loss.softmax:
        shift = NIL if loss.tilt is ONE else neat(call("log", loss.tilt))
        return Term("softmax", (neat(loss.power * var("z")) + shift,))
    unit = neat(loss.tilt * (Q if loss.power is ONE else call("pow", Q, loss.power)))
    return unit / Term("sum", (unit,))


def _of_each_output(study: ClassStudy) -> dict[str, str]:
    region, loss = study.plain
    term, x = term_of(loss), var(loss.output)
    whole, forms = shaped(region, term), {}
    if not term.slopes:
        forms["risk"] = term.risk(P, x)
    if not whole.cuts:
        for key, count in (("slope", 1), ("hessian", 2)):
            forms[key] = at(whole.formula(0, P, count), x)
    signs, names = setting(study.domain), study.names()
    texts = {key: show(substitute(neat(form, signs), names)) for key, form in forms.items()}
    return {key: f"sum({text})" if key == "risk" else text for key, text in texts.items()}

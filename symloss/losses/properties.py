"""The properties of a binary loss, each with the plain question that reports put it as."""

from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.classes.statement import CLASS_PROPERTIES, properties_for
from symloss.losses.loss import Loss

QUESTIONS = {
    "proper": "Is the output a probability?",
    "strictly_proper": "Is that the only optimum?",
    "sigmoid_is_posterior": "Is sigmoid(z) a probability?",
    "rank_preserving": "Does it rank like one?",
    "calibrated": "Is the decision Bayes's?",
    "convex": "Is the loss convex?",
    "symmetric": "Are both classes treated alike?",
    "hessian_positive": "Is the Hessian positive?",
}
PROBABILITY_ONLY = frozenset({"proper", "strictly_proper"})


def decided_for(loss: Loss) -> list[str]:
    """The properties that apply to a loss."""
    if loss.through_softmax:
        return list(CLASS_PROPERTIES)
    if isinstance(loss.meaning, ClassLosses):
        return list(properties_for(loss.meaning.loss))
    return [
        n for n in properties_of(loss.output) if loss.output == "q" or n not in PROBABILITY_ONLY
    ]


def properties_of(output: str) -> list[str]:
    """The properties that are reported for a loss in ``q`` or in ``z``."""
    return [name for name in QUESTIONS if output == "z" or name != "sigmoid_is_posterior"]

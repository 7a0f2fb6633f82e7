"""The properties of a binary loss, each with the plain question that reports put it as."""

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


def properties_of(output: str) -> list[str]:
    """The properties that are reported for a loss in ``q`` or in ``z``."""
    return [name for name in QUESTIONS if output == "z" or name != "sigmoid_is_posterior"]

"""Under a deadline, a question whose steps are slow does not use up the time of the others."""

from symloss.kernel.binary.statement import LossStatement
from symloss.search import budget
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import TIMED_OUT, Budget, Unknown


def test_an_easy_question_is_answered_behind_a_slow_one(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(budget, "monotonic", lambda: clock[0])
    study = BinaryStudy(LossStatement({"loss": "(q - y)**2"}), Budget(100))

    def question(steps):
        def ask():
            for _ in range(steps):
                clock[0] += 1
                study.budget.spend()
            return Unknown("answered")

        return ask

    answers = study.in_rounds({"slow": question(500), "easy": question(2)})
    assert answers == {"slow": TIMED_OUT, "easy": Unknown("answered")}

"""A regression question that meets the deadline is unknown, and raises nothing."""

from symloss.kernel.regression.statement import RegressionStatement
from symloss.search.budget import Budget, Unknown
from symloss.search.regression.study import RegressionStudy


def test_a_region_that_is_asked_for_too_late_is_unknown():
    statement = RegressionStatement({"regression": "(z - k*y)**2"})
    study = RegressionStudy(statement, Budget())
    assert not isinstance(study.region("learns_mean"), Unknown)
    study.budget._deadline = 0
    assert isinstance(study.region("learns_median"), Unknown)

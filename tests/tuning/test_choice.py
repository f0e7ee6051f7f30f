import pytest

from kdviewer.errors import InputError
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Score, Trial, best_of, ties_of


def trial(base, gamma, right, cost):
    shares = (0.01,) * right + (0.0,) * (100 - right)
    score = Score((right / 100,), (), (), 1, 0, 0, group_scores=shares, cost=cost)
    return Trial(base.with_values({"gradient.gamma": gamma}), score)


def test_among_ties_the_default_wins_then_the_cheaper_then_the_higher(base):
    default, cheap, top = trial(base, 5.0, 87, 9), trial(base, 1, 88, 1), trial(base, 2, 90, 2)
    near, poor = trial(base, 3, 89, 2), trial(base, 4, 70, 0)

    assert ties_of([poor, default, cheap, top]) == [default, cheap, top]
    assert best_of([poor, top, cheap, default]) is default
    assert best_of([poor, top, cheap]) is cheap
    assert best_of([poor, near, top]) is top
    assert best_of([trial(base, 5.0, 70, 0), top]) is top


def test_a_parameter_that_no_trial_would_read_is_refused(base):
    gamma = Range.usual("svm.gamma")

    with pytest.raises(InputError, match=r"unless svm\.kernel is laplacian"):
        Sweep(base, (gamma,))
    assert Sweep(base, (gamma, Range.usual("svm.kernel"))).size == 15

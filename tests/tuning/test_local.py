from contextlib import closing
from functools import partial

import psutil
import pytest
from threadpoolctl import threadpool_limits

from kdviewer.errors import InputError
from kdviewer.tuning import jobs
from kdviewer.tuning.executors.base import Ended
from kdviewer.tuning.executors.local import LocalExecutor


@pytest.fixture
def local():
    with threadpool_limits(2), closing(LocalExecutor()) as executor:
        yield executor


def outcomes(events):
    return {event.job: event.outcome for event in events if isinstance(event, Ended)}


def test_trials_side_by_side_end_as_they_do_in_turn(load, base, local, executor):
    data, sizes = load(), [5, 6, 7, 9000, 8, 9, 10, 11]
    candidates = [base.with_values({"kpca.n_components": size}) for size in sizes]
    work = [partial(jobs.score, candidate, data.validation) for candidate in candidates]

    events = list(local.run(data.folder, work))
    together, in_turn = outcomes(events), outcomes(executor.run(data.folder, work))

    assert "Running 2 trials at a time" in {getattr(event, "stage", "") for event in events}
    assert isinstance(together.pop(3), InputError)
    assert sorted(together) == [0, 1, 2, 4, 5, 6, 7]
    for place, score in together.items():
        assert score.confidences == in_turn[place].confidences


def test_stopping_leaves_no_helper_and_the_executor_goes_on(load, base, local):
    data, before = load(), len(psutil.Process().children())
    work = [partial(jobs.score, base, data.validation)] * 500

    with closing(local.run(data.folder, work)) as events:
        next(event for event in events if isinstance(event, Ended) and event.job)
        assert len(psutil.Process().children()) == before + 1

    assert len(psutil.Process().children()) <= before
    assert outcomes(local.run(data.folder, work[:1]))[0].balanced_accuracy > 0.5

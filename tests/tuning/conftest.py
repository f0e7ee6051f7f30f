import pytest
from tiny_sets import QUICK, write_stripes

from kdviewer.features.params import MethodParams
from kdviewer.params.tuning import Holdout
from kdviewer.progress import finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.executors.base import Ended
from kdviewer.tuning.trials import Candidate, Score


class InlineExecutor:
    """Runs real jobs in the test's own process, and notes them and their stages."""

    def __init__(self):
        self.jobs, self.stages = [], []

    def run(self, folder, jobs):
        for place, job in enumerate(jobs):
            self.jobs.append(job)
            outcome = None
            try:
                for step in job(folder):
                    if isinstance(step, Score):
                        outcome = step
                    else:
                        self.stages.append(step.stage)
                        yield step
            except Exception as error:
                outcome = error
            yield Ended(place, outcome)


@pytest.fixture
def executor():
    return InlineExecutor()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KDVIEWER_STATE", str(tmp_path / "state"))
    return write_stripes(tmp_path / "images")


@pytest.fixture
def load(folder):
    return lambda **holdout: finish(Data.steps(folder, Holdout(**{"splits": 2, **holdout})))


@pytest.fixture
def base():
    return Candidate.of("kdes-g", MethodParams().updated(QUICK))

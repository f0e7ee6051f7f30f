"""The tuner, which tries candidates on one set of images for the window, command and library."""

import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kdviewer.errors import InputError
from kdviewer.io.dataset.dataset import OtherImagesError
from kdviewer.io.dataset.folder import files_of
from kdviewer.io.image.files import UnreadableImageError
from kdviewer.io.writing import check_writable, refuse_overwriting
from kdviewer.progress import Progress
from kdviewer.tuning import jobs
from kdviewer.tuning.data import Data
from kdviewer.tuning.estimate import seconds_for
from kdviewer.tuning.executors.base import Ended, Executor, Job
from kdviewer.tuning.study import Study
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Candidate, Score, Trial, Update, best_of

Updates = Generator[Update, None, None]

_FATAL = OSError, UnreadableImageError, OtherImagesError  # Every other trial would fail too.


@dataclass(frozen=True)
class Tuner:
    """Each method is a generator. Closing it stops the work, and loses only the trials in hand."""

    study: Study
    executor: Executor

    @property
    def data(self) -> Data:
        return self.study.data

    @classmethod
    def open(cls, data: Data, executor: Executor) -> "Tuner":
        """With the default study of these images."""
        return cls(Study.default(data), executor)

    def close(self) -> None:
        self.study.close()

    def score(self, candidates: Sequence[Candidate], earlier: Sequence[Candidate] = ()) -> Updates:
        """Validate those of `candidates` that the study lacks. Updates also list the `earlier`."""
        known, splits = self.study.trials, self.data.validation
        candidates = list(dict.fromkeys(candidates))
        waiting = [each for each in candidates if each not in known or known[each].retry]
        if waiting and self.study.is_first_version and self.data.leaks:
            raise InputError(
                f"The splits of the study {self.study.path} put images of one group on both "
                "sides, so its scores are too high. Name another file, or add --groups none."
            )
        planned, left = [*earlier, *candidates], set(waiting)

        def tally() -> Update:
            return Update(
                "Starting", tuple(known[s] for s in planned if s not in left), len(planned)
            )

        yield (update := tally())
        work = [partial(jobs.score, candidate, splits) for candidate in waiting]
        with closing(self.executor.run(self.data.folder, work)) as events:
            for event in events:
                if isinstance(event, Ended):
                    self.data.check_unchanged()
                    self.study.add(_trial(waiting[event.job], event.outcome, self.data))
                    left.remove(waiting[event.job])
                    yield (update := tally())
                else:
                    yield replace(update, stage=_describe(event, len(splits)))

    def sweep(self, sweep: Sweep, earlier: Iterable[Candidate] = ()) -> Updates:
        """Try the sweep's settings, then test the best of them and of the `earlier` ones."""
        for update in self._try(sweep):
            yield update
        known = self.study.trials
        tried = dict.fromkeys([*earlier, *(trial.setting for trial in update.trials)])
        trials = tuple(known[candidate] for candidate in tried)
        if best := best_of(trials):
            for step in self.test(best.setting):
                yield Update(step.stage, trials, len(trials))
        yield Update("Done", tuple(known[candidate] for candidate in tried), len(trials))

    def test(self, candidate: Candidate) -> Updates:
        """Train on the whole training part, and score the reserved images."""
        if self.study.trials[candidate].test is None:
            job = partial(jobs.score, candidate, [self.data.reserved])
            score = yield from self._run(job, "Scoring the test images")
            assert score is not None
            self.data.check_unchanged()
            self.study.add_test(candidate, score)
        yield Update("Done", (self.study.trials[candidate],))

    def save_model(self, candidate: Candidate, out: Path) -> Updates:
        refuse_overwriting(out, [*files_of(self.data.folder), self.study.path])
        check_writable(out)
        yield from self._run(partial(jobs.train, candidate, out), "Training the model")

    def _try(self, sweep: Sweep) -> Updates:
        """A search's time counts across interruptions, so the study keeps it."""
        clock = f"seconds {sweep.base} {sweep.ranges}"
        start = time.monotonic() - self.study.noted(clock, 0.0)
        tried: list[Candidate] = []
        for candidates in sweep.rounds(self.study.trials, self.data.holdout.seed):
            done = None
            with closing(self.score(candidates, tried)) as updates:
                for update in updates:
                    yield replace(update, total=sweep.size)
                    if sweep.budget is None:
                        continue
                    spent = time.monotonic() - start
                    late = spent > 60 * sweep.budget.minutes and bool(update.trials)
                    if late or done not in (None, len(update.trials)):
                        self.study.note(clock, spent)
                    if late and len(update.trials) < update.total:
                        return
                    done = len(update.trials)
            tried += candidates

    def _run(self, job: Job, stage: str) -> Generator[Update, None, Score | None]:
        outcome = None
        with closing(self.executor.run(self.data.folder, [job])) as events:
            for event in events:
                if isinstance(event, Ended):
                    outcome = event.outcome
                yield Update(stage)
        if isinstance(outcome, InputError | OSError):
            raise outcome
        if isinstance(outcome, Exception):
            raise InputError(f"{stage} failed. {_reason(outcome)}") from outcome
        return outcome


def _trial(candidate: Candidate, outcome: Score | Exception | None, data: Data) -> Trial:
    assert outcome is not None
    if isinstance(outcome, Score):
        return Trial(candidate, replace(outcome, cost=seconds_for(data, candidate)))
    if isinstance(outcome, _FATAL):
        raise outcome
    return Trial(candidate, error=_reason(outcome), retry=not isinstance(outcome, InputError))


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _describe(progress: Progress, n_splits: int) -> str:
    stage = progress.stage.replace("test", "validation")  # An evaluation cannot tell them apart.
    if n_splits == 1 or not progress.total:
        return stage
    return f"{stage} (split {progress.split + 1} of {n_splits})"

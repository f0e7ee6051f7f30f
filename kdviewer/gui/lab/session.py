"""The lab's images and trials, and the background job that works on them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from kdviewer.errors import InputError
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.io.samples import SETS, set_path
from kdviewer.params.image import ImageParams
from kdviewer.params.tuning import Holdout
from kdviewer.progress import Progress
from kdviewer.tuning.data import Data
from kdviewer.tuning.estimate import duration, seconds_for
from kdviewer.tuning.executors.local import LocalExecutor
from kdviewer.tuning.history import earlier_trials
from kdviewer.tuning.trials import Candidate, Trial, Update, count_looks
from kdviewer.tuning.tuner import Tuner, Updates

BUNDLED = {set_path(name): name for name in SETS}


@dataclass(frozen=True)
class Job:
    work: Callable[[Tuner], Updates]
    owner: object = None  # The tab whose button now says Stop
    on_update: Callable[[Update], object] = id
    on_done: Callable[[], object] = tuple


@dataclass(frozen=True)
class _StudyContents:
    data: Data
    trials: dict[Candidate, Trial]
    earlier: list[Trial]
    notes: list[str]


class Session(QObject):
    data_changed = pyqtSignal()
    changed = pyqtSignal()  # The trials, or whether there is a job
    progressed = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.root, self.holdout = Path(), Holdout()
        self.labels: Path | None = None
        self.data: Data | None = None
        self.trials: dict[Candidate, Trial] = {}
        self.earlier: list[Trial] = []  # From before the images, their groups or the code changed
        self.notes: list[str] = []
        self.image = ImageParams()  # The notes depend on how images are read.
        self.job: Job | None = None
        self.progress: Progress | None = None
        self._executor = LocalExecutor()
        self._runner = Runner(self, in_order=True)  # Its jobs share one process.
        self._runner.idle.connect(self._end)
        self._first: tuple[float, int] | None = None  # Start time, and trials done by then
        self._left: float | None = None

    def use(
        self, root: Path, labels: Path | None, holdout: Holdout, job: Job | None = None
    ) -> None:
        """Switch to other images or splits. A running job stops, and can be resumed later."""
        self.root, self.labels, self.holdout = root, labels, holdout
        self.data, self.trials, self.earlier, self.notes = None, {}, [], []
        self.data_changed.emit()
        self.start(job)

    def start(self, job: Job | None) -> None:
        """Look at the files again, since they may have changed, and then do the job."""
        self._runner.cancel()
        self.job, self.progress, self._first, self._left = job, Progress("Starting"), None, None
        self.failed.emit("")
        work = partial(
            _steps, self.root, self.labels, self.holdout, self.image, self._executor, job
        )
        self._runner.submit(work, self._take, self._fail)
        self.changed.emit()
        self.progressed.emit()

    def read_with(self, image: ImageParams) -> None:
        """Bring the notes up to date, unless that would stop a job. Size plays no part in them."""
        earlier, self.image = self.image, image.updated({"max_size": self.image.max_size})
        if self.image != earlier and self.data and not self.job:
            self.start(None)

    def stop(self) -> None:
        self._runner.cancel()
        self.job = None
        self._end()

    def close(self) -> None:
        self._runner.close()
        self._executor.close()

    def untried(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return [candidate for candidate in candidates if candidate not in self.trials]

    def forecast(self, waiting: Sequence[Candidate], most: float = float("inf")) -> str:
        """How long these candidates would take, in words."""
        if self.data is None or not waiting:
            return "done already" if self.data else ""
        sample = waiting[:: -(-len(waiting) // 4)]
        each = sum(seconds_for(self.data, candidate) for candidate in sample) / len(sample)
        return duration(min(each * len(waiting), most))

    @property
    def looks(self) -> int:
        return count_looks([*self.earlier, *self.trials.values()])

    @property
    def status(self) -> str:
        if not (self.progress and self.progress.total):
            return "Working…"
        left = f", {duration(self._left)} left" if self._left else ""
        return f"{self.progress.done:,} of {self.progress.total:,} done{left}"

    def _take(self, step: Progress | _StudyContents | Update) -> None:
        if isinstance(step, _StudyContents):
            self.trials, self.earlier, self.notes = step.trials, step.earlier, step.notes
            if self.data is None or self.data.stamp != step.data.stamp:
                self.data = step.data
                self.data_changed.emit()
            self.changed.emit()
            return
        if isinstance(step, Update):
            assert self.job is not None
            self.job.on_update(step)
            self._time(len(step.trials), step.total)
            step = Progress(step.stage, len(step.trials), step.total * (step.total > 1))
        self.progress = step
        self.progressed.emit()

    def _time(self, done: int, total: int) -> None:
        began, before = self._first = self._first or (time.monotonic(), done)
        if done > before and self.progress and done != self.progress.done:
            self._left = (time.monotonic() - began) / (done - before) * (total - done)

    def _fail(self, error: Exception) -> None:
        self.job = None
        self.failed.emit(explain_failure(error))

    def _end(self) -> None:
        job, self.job, self.progress = self.job, None, None
        if job:
            job.on_done()
        self.changed.emit()
        self.progressed.emit()


def _steps(
    root: Path,
    labels: Path | None,
    holdout: Holdout,
    image: ImageParams,
    executor: LocalExecutor,
    job: Job | None,
) -> Iterator[Progress | _StudyContents | Update]:
    data = yield from Data.steps(root, holdout, labels)
    try:
        notes = data.notes(image)
    except InputError as error:  # The images are still worth showing, to choose channels by.
        notes = [*data.folder.notes, str(error)]
    with closing(Tuner.open(data, executor)) as tuner:
        study = tuner.study
        earlier = [*earlier_trials(data), *study.outdated]
        shown = _StudyContents(data, dict(study.trials), earlier, [*notes, *study.notes])
        yield shown
        if job is None:
            return
        with closing(job.work(tuner)) as updates:
            for update in updates:
                if study.trials != shown.trials:
                    yield (shown := replace(shown, trials=dict(study.trials)))
                yield update

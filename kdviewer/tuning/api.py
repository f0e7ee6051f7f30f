"""`kd.sweep`: the lab, from Python."""

from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from kdviewer.features.params import MethodParams
from kdviewer.io import StrPath
from kdviewer.params.tuning import Budget, Holdout
from kdviewer.progress import finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.executors.base import Executor
from kdviewer.tuning.executors.choice import open_executor
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.study import Study
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Candidate, Trial
from kdviewer.tuning.tuner import Tuner, Updates


def sweep(
    folder: StrPath,
    method: str = "kdes-g",
    vary: Mapping[str, str | Iterable[Any]] | None = None,
    *,
    labels: StrPath | None = None,
    params: Mapping[str, Any] | None = None,
    budget: Mapping[str, float] | None = None,
    study: StrPath | None = None,
    scheduler: str | None = None,
    **holdout: int | str,
) -> list[Trial]:
    """Score settings on validation images, and the best of them on reserved test images.

    Parameters
    ----------
    vary
        For each parameter's path, a list of values, or a range such as "0.1:100:10:log".
    labels
        A CSV table that gives each image its class, in place of class folders.
    params
        Values of other parameters, by path.
    budget
        `{"trials": 30}`, `{"minutes": 5}` or both: search the ranges instead of trying a grid.
    study
        A file of its own for the trials. With or without one, a repeated call resumes.
    scheduler
        The address of a Dask scheduler to run the trials on.
    **holdout
        `groups`, `splits`, `seed`, `subset`, `train_per_class` and `test_per_class`, as the
        command has them.
    """
    ranges = tuple(
        Range.parse(f"{path}={values}") if isinstance(values, str) else Range.of(path, values)
        for path, values in (vary or {}).items()
    )
    base = Candidate.of(method, MethodParams().updated(params or {}))
    plan = Sweep(base, ranges, Budget.parse(budget) if budget else None)
    data = finish(
        Data.steps(Path(folder), Holdout.parse(holdout), Path(labels) if labels else None)
    )
    with (
        open_executor(scheduler) as executor,
        closing(tuner_for(data, plan, executor, Path(study) if study else None)) as tuner,
    ):
        return list(deque(sweep_steps(tuner, plan), maxlen=1)[0].trials)


def tuner_for(data: Data, plan: Sweep, executor: Executor, study: Path | None) -> Tuner:
    return Tuner(Study(study, data, plan.fixed), executor) if study else Tuner.open(data, executor)


def sweep_steps(tuner: Tuner, plan: Sweep) -> Updates:
    """A named study belongs to one sweep, so all the trials that it holds are results."""
    return tuner.sweep(plan, list(tuner.study.trials) if tuner.study.fixed else ())

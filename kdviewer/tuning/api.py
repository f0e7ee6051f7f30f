"""`kd.sweep`: the lab, from Python."""

from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from kdviewer.io import StrPath
from kdviewer.params import Parameters
from kdviewer.params.tuning import Budget, Holdout
from kdviewer.progress import finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.executors.local import Pool, open_pool
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.study import Study
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Setting, Trial
from kdviewer.tuning.tuner import Bench, Updates


def sweep(
    folder: StrPath,
    method: str = "kdes-g",
    vary: Mapping[str, str | Iterable[Any]] | None = None,
    *,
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
    params
        Values of other parameters, by path.
    budget
        `{"trials": 30}`, `{"minutes": 5}` or both: search the ranges instead of trying a grid.
    study
        A file of its own for the trials. With or without one, a repeated call resumes.
    scheduler
        The address of a Dask scheduler to run the trials on.
    **holdout
        `splits`, `seed`, `subset`, `train_per_class` and `test_per_class`, as the command has them.
    """
    ranges = tuple(
        Range.parse(f"{path}={values}") if isinstance(values, str) else Range.of(path, values)
        for path, values in (vary or {}).items()
    )
    base = Setting.of(method, Parameters().updated(params or {}))
    plan = Sweep(base, ranges, Budget.parse(budget) if budget else None)
    data = finish(Data.steps(Path(folder), Holdout.parse(holdout)))
    with open_pool(scheduler) as pool:
        updates = sweep_steps(data, plan, pool, Path(study) if study else None)
        return list(deque(updates, maxlen=1)[0].trials)


def sweep_steps(data: Data, plan: Sweep, pool: Pool, study: Path | None) -> Updates:
    """A named study belongs to one sweep, so all the trials that it holds are results."""
    bench = Bench(data, Study(study, data, plan.fixed), pool) if study else Bench.open(data, pool)
    with closing(bench):
        yield from bench.sweep(plan, list(bench.study.trials) if study else ())

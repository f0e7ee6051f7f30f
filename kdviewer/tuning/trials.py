"""A candidate, and what came of trying it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from statistics import fmean, stdev
from typing import Any, Self

from kdviewer.errors import InputError
from kdviewer.features.methods import paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io import StrPath
from kdviewer.io.formats import write_csv
from kdviewer.params.declare import declaration


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method with the parameters that it reads.

    Only values that differ from the defaults tell two candidates apart, so a stored trial is
    still recognised after a parameter has been added.
    """

    method: str
    items: tuple[tuple[str, Any], ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Candidate) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> Hashable:
        return self.method, frozenset(self.changes.items())

    @classmethod
    def of(cls, method: str, params: MethodParams) -> Self:
        name = "".join(method.lower().split())
        return cls(name, tuple((path, params.get(path)) for path in paths_used(name)))

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.items)

    @property
    def params(self) -> MethodParams:
        return MethodParams().updated(self.values)

    @property
    def changes(self) -> dict[str, Any]:
        """The values that are not the defaults."""
        return {
            p: value for p, value in self.items if value != declaration(MethodParams, p).default
        }

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        values = self.values
        for path in changes.keys() - values.keys():
            raise InputError(f"The method {self.method} does not use {path}.")
        return type(self)(self.method, tuple({**values, **changes}.items()))


@dataclass(frozen=True)
class Score:
    accuracies: tuple[float, ...]  # Mean per class, for each split
    images: tuple[int, ...]  # Those that were labelled, split after split, as the folder's indices
    predicted: tuple[int, ...]  # Indices into `sorted(classes)`
    n_features: int
    seconds: float  # Stages found in the cache cost none.
    image_seconds: float  # To label one new image

    @property
    def balanced_accuracy(self) -> float:
        return fmean(self.accuracies)

    @property
    def std(self) -> float:
        return stdev(self.accuracies) if len(self.accuracies) > 1 else 0.0

    @property
    def text(self) -> str:
        spread = f" ± {100 * self.std:.1f}" * (len(self.accuracies) > 1)
        return f"{100 * self.balanced_accuracy:.1f}{spread}%"


@dataclass(frozen=True)
class Trial:
    setting: Candidate
    validation: Score | None = None  # None if it failed
    error: str = ""
    retry: bool = False  # The failure was not the setting's fault, so a later run tries again.
    test: Score | None = None  # Only once it has been chosen

    def summary(self, paths: Iterable[str]) -> dict[str, Any]:
        """Plain values for JSON and CSV, with the parameters at `paths`."""
        values, score = self.setting.values, self.validation
        names = "balanced_accuracy", "std", "seconds", "image_seconds", "n_features"
        return {
            "method": self.setting.method,
            "params": {path: values.get(path) for path in paths},
            **{name: getattr(score, name, None) for name in names},
            "test_balanced_accuracy": self.test and self.test.balanced_accuracy,
            "error": self.error or None,
        }


@dataclass(frozen=True)
class Update:
    """A step of the lab's work."""

    stage: str
    trials: tuple[Trial, ...] = ()  # Those of this work that have ended, now or in an earlier run
    total: int = 0


def best_of(trials: Iterable[Trial]) -> Trial | None:
    """The first of those that scored highest on validation."""
    scored = [(trial.validation.balanced_accuracy, trial) for trial in trials if trial.validation]
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def differing_paths(trials: Iterable[Trial]) -> list[str]:
    """The parameters that have more than one value among the trials that use them."""
    seen: dict[str, set[Any]] = {}
    for trial in trials:
        for path, value in trial.setting.items:
            seen.setdefault(path, set()).add(value)
    return [path for path, values in seen.items() if len(values) > 1]


def write_trials(
    path: StrPath, trials: Sequence[Trial], leading: Sequence[Mapping[str, Any]] = ()
) -> None:
    """A CSV table with a row for each trial: any `leading` cells, scores, and every parameter."""
    paths = dict.fromkeys(path for trial in trials for path, _ in trial.setting.items)
    rows = []
    for trial, cells in zip_longest(trials, leading):
        summary = trial.summary(paths)
        values = summary.pop("params")
        rows.append({**(cells or {}), **summary, **values})
    write_csv(path, list(rows[0]) if rows else [], (row.values() for row in rows))

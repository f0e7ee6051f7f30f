"""A candidate, and what came of trying it."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from statistics import fmean, stdev
from typing import Any, Self

from kdviewer.errors import InputError
from kdviewer.features.methods import paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io import StrPath
from kdviewer.io.formats import write_rows
from kdviewer.io.source_code import SCORING_CODE
from kdviewer.lab.confidence import is_tie, score_text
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
    image_seconds: float  # To label one new image on one core
    # A version 1 study has none of the rest.
    confidences: tuple[float, ...] = ()
    interval: tuple[float, float] | None = None  # 95%
    group_scores: tuple[float, ...] = ()  # What each group adds to the score
    notes: tuple[str, ...] = ()  # What the method chose for itself
    cost: float = 0  # Estimated seconds, which unlike measured ones are the same on every run

    @property
    def balanced_accuracy(self) -> float:
        return fmean(self.accuracies)

    @property
    def std(self) -> float:
        return stdev(self.accuracies) if len(self.accuracies) > 1 else 0.0

    @property
    def text(self) -> str:
        return score_text(self.balanced_accuracy, self.interval)


@dataclass(frozen=True)
class Trial:
    setting: Candidate
    validation: Score | None = None  # None if it failed
    error: str = ""
    retry: bool = False  # The failure was not the setting's fault, so a later run tries again.
    test: Score | None = None  # Only once it has been chosen
    code: str = ""  # A digest of the source that scored it

    @property
    def is_outdated(self) -> bool:
        """Whether other code scored it, so that it does not compare with a new trial."""
        return self.code != SCORING_CODE

    def summary(self, paths: Iterable[str]) -> dict[str, Any]:
        """Plain values for JSON and CSV, with the parameters at `paths`."""
        values, score = self.setting.values, self.validation
        names = "balanced_accuracy", "interval", "std", "seconds", "image_seconds", "n_features"
        return {
            "method": self.setting.method,
            "params": {path: values.get(path) for path in paths},
            **{name: getattr(score, name, None) for name in names},
            "test_balanced_accuracy": self.test and self.test.balanced_accuracy,
            "test_interval": self.test and self.test.interval,
            "error": self.error or None,
        }


@dataclass(frozen=True)
class Update:
    """A step of the lab's work."""

    stage: str
    trials: tuple[Trial, ...] = ()  # Those of this work that have ended, now or in an earlier run
    total: int = 0


def highest_of(trials: Iterable[Trial]) -> Trial | None:
    """The first of those that scored highest on validation."""
    scored = [(trial.validation.balanced_accuracy, trial) for trial in trials if trial.validation]
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def ties_of(trials: Collection[Trial]) -> list[Trial]:
    """The highest trial, and those that cannot be told from it."""
    highest = highest_of(trials)
    top = highest.validation.group_scores if highest and highest.validation else ()
    return [
        trial
        for trial in trials
        if trial is highest or (trial.validation and is_tie(trial.validation.group_scores, top))
    ]


def best_of(trials: Collection[Trial]) -> Trial | None:
    """Of the ties, the nearest to the defaults, then the cheapest, then the highest."""

    def preference(trial: Trial) -> tuple[float, ...]:
        score = trial.validation
        assert score is not None
        return len(trial.setting.changes), score.cost, score.n_features, -score.balanced_accuracy

    return min(ties_of(trials), key=preference, default=None)


def count_looks(trials: Iterable[Trial]) -> int:
    """How often the test images were scored. Each look that steers a choice wears them out."""
    return sum(trial.test is not None for trial in trials)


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
        for name in "interval", "test_interval":
            values[f"{name}_low"], values[f"{name}_high"] = summary.pop(name) or (None, None)
        rows.append({**(cells or {}), **summary, **values})
    write_rows(path, rows)

"""Trials in an Optuna study. A trial is written whole, once it has ended."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState
from pydantic import TypeAdapter

from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.names import counted
from kdviewer.io.source_code import SCORING_CODE
from kdviewer.io.user_folders import state_folder
from kdviewer.io.writing import check_writable
from kdviewer.params.declare import declaration
from kdviewer.tuning.data import Data
from kdviewer.tuning.first_splits import with_first_splits
from kdviewer.tuning.study_file import (
    VERSION,
    DamagedStudyError,
    create_if_empty,
    explained,
    opened,
    read_identity,
)
from kdviewer.tuning.trials import Candidate, Score, Trial

_REMARKS = "folder", "kdviewer"  # In the header. A folder may move, and each trial names its code.
_TRIAL = TypeAdapter(Trial)


class Study:
    """`fixed` names what all the trials share, besides the data. Another value is refused.

    `data` is then the study's own: a version 1 study keeps the splits that it began with.
    `trials` are those that this code scored, and `outdated` the rest.
    """

    def __init__(self, path: Path, data: Data, fixed: Mapping[str, Any]) -> None:
        self.path, self.fixed = path, fixed
        check_writable(path)
        create_if_empty(path, {"folder": str(data.folder.root), **_identity(data, fixed)})
        stored = read_identity(path)
        self.is_first_version = "groups" not in stored
        if self.is_first_version:
            data, stored["groups"] = with_first_splits(data), data.holdout.groups
            if "best" in stored.get("method", ""):
                raise InputError(
                    f"The study {path} was made before best adapted to its images, so new trials "
                    "would not compare. Name another file. kd.read_trials still reads this one."
                )
        _compare(path, stored, _identity(data, fixed))
        self.data = data
        with ExitStack() as stack:
            self._study = stack.enter_context(opened(path))
            trials = _trials_in(self._study, path)
            self.close = stack.pop_all().close
        self.trials = {trial.setting: trial for trial in trials if not trial.is_outdated}
        self.outdated = [trial for trial in trials if trial.is_outdated]
        self.notes: list[str] = []
        if self.outdated and not self.trials:
            self.notes.append(
                f"Another version of kdviewer scored {counted(len(self.outdated), 'trial')} of "
                "this study. Those scores are kept, but not reused."
            )

    @classmethod
    def default(cls, data: Data) -> Self:
        """The study that takes any trial on this data for which no file is named."""
        path = default_study_path(data)
        try:
            study = cls(path, data, {})
        except DamagedStudyError:
            aside = path.replace(path.with_suffix(f".{secrets.token_hex(4)}.damaged"))
            study = cls(path, data, {})
            study.notes.append(f"The file of earlier runs was damaged. It is now {aside}.")
        with explained(path):  # Once an image is added, only the folder leads to these runs.
            header, folder = study._study.user_attrs["header"], str(data.folder.root)
            if header["folder"] != folder:
                study._study.set_user_attr("header", {**header, "folder": folder})
        return study

    def add(self, trial: Trial) -> None:
        trial = replace(trial, code=SCORING_CODE)
        score = trial.validation
        values = {p: value for p, value in trial.setting.items if not _is_word(p, value)}
        record = optuna.trial.create_trial(
            state=TrialState.COMPLETE if score else TrialState.FAIL,
            value=score.balanced_accuracy if score else None,
            params=values,
            distributions={path: _whole_range(path) for path in values},
            user_attrs={"trial": _TRIAL.dump_python(trial, mode="json")},
        )
        with explained(self.path):
            self._study.add_trial(record)
        self.trials[trial.setting] = trial

    def add_test(self, candidate: Candidate, score: Score) -> None:
        """Kept beside the trials, where nothing that ranks them looks."""
        trial = replace(self.trials[candidate], test=score)
        self.note(f"test {candidate}", _TRIAL.dump_python(trial, mode="json"))
        self.trials[candidate] = trial

    def note(self, name: str, value: Any) -> None:
        """Like a trial, a note holds only for the code that made it."""
        with explained(self.path):
            self._study.set_user_attr(f"{name} {SCORING_CODE}", value)

    def noted(self, name: str, default: Any) -> Any:
        with explained(self.path):
            return self._study.user_attrs.get(f"{name} {SCORING_CODE}", default)


def default_study_path(data: Data) -> Path:
    folder = state_folder() / "studies"
    folder.mkdir(parents=True, exist_ok=True)
    key = ascii((data.identity, VERSION)).encode()
    return folder / f"{hashlib.sha256(key).hexdigest()[:32]}.db"


def read_trials(path: str | Path) -> list[Trial]:
    """The trials in a study file, oldest first. Those that other code scored are `is_outdated`."""
    read_identity(Path(path))
    with opened(Path(path)) as study:
        return _trials_in(study, Path(path))


def _identity(data: Data, fixed: Mapping[str, Any]) -> dict[str, Any]:
    return {"kdviewer": version("kdviewer"), **data.identity, **fixed}


def _compare(path: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    defaults = MethodParams().flat()  # Releases differ in which parameters they list.
    for name in {**wanted, **stored}:
        if name in _REMARKS:
            continue
        if stored.get(name, defaults.get(name)) != wanted.get(name, defaults.get(name)):
            other = {"images": "other images", "drawn": "other splits"}.get(
                name, f"{name} = {stored.get(name, 'any')}, not {wanted.get(name, 'any')}"
            )
            raise InputError(f"The study {path} was made with {other}. Name another file.")


def _trials_in(study: optuna.Study, path: Path) -> list[Trial]:
    with explained(path):
        records = [each.user_attrs.get("trial") for each in study.get_trials(deepcopy=False)]
        records += [value for name, value in study.user_attrs.items() if name.startswith("test ")]
        trials = map(_TRIAL.validate_python, records)
        if study.user_attrs["header"]["version"] == 1:
            trials = map(_with_first_best, trials)
        return list({(trial.setting, trial.code): trial for trial in trials}.values())


def _with_first_best(trial: Trial) -> Trial:
    """In version 1, `best` did not adapt: it was only a name for these three."""
    method = trial.setting.method.replace("best", "kdes-a+fisher+hmp")
    return replace(trial, setting=replace(trial.setting, method=method))


def _is_word(path: str, value: Any) -> bool:
    """Optuna's own tools have no place for a word among numbers."""
    return isinstance(value, str) and not declaration(MethodParams, path).choices


def _whole_range(path: str) -> BaseDistribution:
    declared = declaration(MethodParams, path)
    if declared.choices:
        return CategoricalDistribution(declared.choices)
    if declared.kind is int:
        return IntDistribution(int(declared.low), int(declared.high))
    return FloatDistribution(declared.low, declared.high)

"""Trials in an Optuna study, in a SQLite file. A trial is written whole, once it has ended."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState
from pydantic import TypeAdapter, ValidationError

from kdviewer.errors import InputError, root_cause
from kdviewer.features.params import MethodParams
from kdviewer.io.formats import atomic_write, check_format, check_writable
from kdviewer.io.user_folders import state_folder
from kdviewer.params.declare import declaration, first_problem
from kdviewer.tuning.data import Data
from kdviewer.tuning.first_splits import with_first_splits
from kdviewer.tuning.trials import Candidate, Score, Trial

_FORMAT = "kdviewer study"
_VERSION = 2
_NAME = "kdviewer"
_TRIAL = TypeAdapter(Trial)
_HEADER = "SELECT value_json FROM study_user_attributes WHERE key = 'header'"


class Study:
    """`fixed` names what all the trials share, besides the data. Another value is refused.

    `data` is then the study's own: a version 1 study keeps the splits that it began with.
    """

    def __init__(self, path: Path, data: Data, fixed: Mapping[str, Any]) -> None:
        self.path, self.fixed = path, fixed
        check_writable(path)
        if not (path.exists() and path.stat().st_size):
            _create(path, {"folder": str(data.folder.root), **_identity(data, fixed)})
        stored = read_identity(path)
        stored.pop("folder", None)  # It only helps to find a folder's runs, and a folder may move.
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
        self._storage = _storage(path)
        with _explained(path):
            self._study = optuna.load_study(study_name=_NAME, storage=self._storage)
            self.trials = _trials_in(self._study)

    def add(self, trial: Trial) -> None:
        score = trial.validation
        values = {p: value for p, value in trial.setting.items if not _is_word(p, value)}
        record = optuna.trial.create_trial(
            state=TrialState.COMPLETE if score else TrialState.FAIL,
            value=score.balanced_accuracy if score else None,
            params=values,
            distributions={path: _whole_range(path) for path in values},
            user_attrs={"trial": _TRIAL.dump_python(trial, mode="json")},
        )
        with _explained(self.path):
            self._study.add_trial(record)
        self.trials[trial.setting] = trial

    def add_test(self, candidate: Candidate, score: Score) -> None:
        """Kept beside the trials, where nothing that ranks them looks."""
        trial = replace(self.trials[candidate], test=score)
        self.note(f"test {candidate}", _TRIAL.dump_python(trial, mode="json"))
        self.trials[candidate] = trial

    def note(self, name: str, value: Any) -> None:
        with _explained(self.path):
            self._study.set_user_attr(name, value)

    def noted(self, name: str, default: Any) -> Any:
        with _explained(self.path):
            return self._study.user_attrs.get(name, default)

    def close(self) -> None:
        _release(self._storage)


def default_study_path(data: Data) -> Path:
    """The study that takes any trial on this data for which no file is named."""
    folder = state_folder() / "studies"
    folder.mkdir(parents=True, exist_ok=True)
    # Another version's scores are not comparable, so it starts a file of its own.
    key = ascii((data.identity, version("kdviewer"))).encode()
    return folder / f"{hashlib.sha256(key).hexdigest()[:32]}.db"


def read_trials(path: str | Path) -> list[Trial]:
    """The trials in a study file, oldest first."""
    read_identity(Path(path))
    storage = _storage(Path(path))
    try:
        with _explained(Path(path)):
            return list(_trials_in(optuna.load_study(study_name=_NAME, storage=storage)).values())
    finally:
        _release(storage)


@contextmanager
def quiet_optuna() -> Iterator[None]:
    earlier = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(earlier)


def _identity(data: Data, fixed: Mapping[str, Any]) -> dict[str, Any]:
    return {"kdviewer": version("kdviewer"), **data.identity, **fixed}


def _storage(path: Path) -> optuna.storages.RDBStorage:
    def connect() -> sqlite3.Connection:  # In a URL, a path's ? or % would mean something else.
        return sqlite3.connect(path, timeout=30, check_same_thread=False)

    with _explained(path):
        return optuna.storages.RDBStorage("sqlite:///study", engine_kwargs={"creator": connect})


def _release(storage: optuna.storages.RDBStorage) -> None:
    storage.remove_session()
    storage.engine.dispose()


def _create(path: Path, identity: Mapping[str, Any]) -> None:
    """Made elsewhere and moved into place, so that a kill leaves no half of a schema."""
    with TemporaryDirectory() as folder, quiet_optuna():
        draft = Path(folder) / "study.db"
        storage = _storage(draft)
        study = optuna.create_study(storage=storage, study_name=_NAME, direction="maximize")
        study.set_user_attr("header", {"format": _FORMAT, "version": _VERSION, **identity})
        _release(storage)
        with atomic_write(path) as file:
            file.write(draft.read_bytes())


def read_identity(path: Path) -> dict[str, Any]:
    """Read without Optuna, which would add its tables to any database that it is shown."""
    path.stat()  # Connecting would create a missing file.
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            header = json.loads(database.execute(_HEADER).fetchone()[0])
    except (sqlite3.Error, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or not a {_FORMAT} file.") from None
    return check_format(path, _FORMAT, _VERSION, header)


def _compare(path: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    defaults = MethodParams().flat()  # Releases differ in which parameters they list.
    for name in {**wanted, **stored}:
        if stored.get(name, defaults.get(name)) != wanted.get(name, defaults.get(name)):
            other = {"images": "other images", "drawn": "other splits"}.get(
                name, f"{name} = {stored.get(name, 'any')}, not {wanted.get(name, 'any')}"
            )
            raise InputError(f"The study {path} was made with {other}. Name another file.")


def _trials_in(study: optuna.Study) -> dict[Candidate, Trial]:
    records = [each.user_attrs.get("trial") for each in study.get_trials(deepcopy=False)]
    records += [value for name, value in study.user_attrs.items() if name.startswith("test ")]
    trials = map(_TRIAL.validate_python, records)
    if study.user_attrs["header"]["version"] == 1:
        trials = map(_with_first_best, trials)
    return {trial.setting: trial for trial in trials}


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


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{path} holds a damaged trial: {first_problem(error)}") from None
    except Exception as error:  # SQLite's own error lies under SQLAlchemy's and Optuna's.
        raise InputError(f"The study {path} cannot be used: {root_cause(error)}.") from error

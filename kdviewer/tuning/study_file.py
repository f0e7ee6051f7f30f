"""A study's SQLite file: making it, opening it, and telling damage from other failures."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import optuna
from pydantic import ValidationError

from kdviewer.errors import InputError, root_cause
from kdviewer.io.formats import check_format
from kdviewer.params.declare import first_problem

_FORMAT = "kdviewer study"
VERSION = 2
_NAME = "kdviewer"
_DAMAGE = sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
_HEADER = "SELECT value_json FROM study_user_attributes WHERE key = 'header'"


class DamagedStudyError(InputError):
    """The file itself is at fault, and not a lock, a permission or a full disk."""


@contextmanager
def quiet_optuna() -> Iterator[None]:
    earlier = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(earlier)


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=30, check_same_thread=False)


@contextmanager
def _storage(database: sqlite3.Connection) -> Iterator[optuna.storages.RDBStorage]:
    """On a connection, since in a URL a path's ? or % would mean something else."""
    options = {"creator": lambda: database}
    storage = optuna.storages.RDBStorage("sqlite:///study", engine_kwargs=options)
    try:
        yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()


@contextmanager
def opened(path: Path) -> Iterator[optuna.Study]:
    with ExitStack() as stack:
        with explained(path):
            database = stack.enter_context(closing(_connect(path)))
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise ValueError(verdict)
            storage = stack.enter_context(_storage(database))
            study = optuna.load_study(study_name=_NAME, storage=storage)
        yield study


def create_if_empty(path: Path, identity: Mapping[str, Any]) -> None:
    """In one transaction, so that a kill leaves no half, and of two processes only one does it."""
    with explained(path), closing(_connect(path)) as database, database:
        if database.execute("PRAGMA page_count").fetchone()[0]:
            return
        statements = _new_study(identity)
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            for statement in statements:
                database.execute(statement)


def _new_study(identity: Mapping[str, Any]) -> list[str]:
    """The SQL that makes a study with no trials."""
    with closing(sqlite3.connect(":memory:")) as draft, _storage(draft) as storage, quiet_optuna():
        study = optuna.create_study(storage=storage, study_name=_NAME, direction="maximize")
        study.set_user_attr("header", {"format": _FORMAT, "version": VERSION, **identity})
        return [line for line in draft.iterdump() if line.startswith(("CREATE", "INSERT"))]


def read_identity(path: Path) -> dict[str, Any]:
    """Read without Optuna, which would add its tables to any database that it is shown."""
    path.stat()  # Connecting would create a missing file.
    with explained(path), closing(_connect(path)) as database:
        header = json.loads(database.execute(_HEADER).fetchone()[0])
    return check_format(path, _FORMAT, VERSION, header)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise DamagedStudyError(f"{path} holds a damaged trial: {first_problem(error)}") from None
    except Exception as error:  # SQLite's own error lies under SQLAlchemy's and Optuna's.
        cause = root_cause(error)
        code = getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code in _DAMAGE and not isinstance(cause, OSError | MemoryError):
            raise DamagedStudyError(f"{path} is damaged, or not a {_FORMAT} file.") from error
        raise InputError(f"The study {path} cannot be used: {cause}.") from error

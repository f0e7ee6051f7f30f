"""A copy of unsaved work that outlives a crash."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from PyQt6.QtCore import QLockFile, QObject, pyqtSignal

from kdviewer.gui.runner import Runner, explain_failure, single_shot
from kdviewer.io.user_folders import state_folder

Work = TypeVar("Work")
_DELAY_MILLISECONDS = 1000


class Recovery(QObject, Generic[Work]):
    """Each window locks its own copy, so a copy whose lock is free was left by a crash."""

    failed = pyqtSignal(str)

    def __init__(self, parent: QObject, suffix: str, save: Callable[[Path, Work], None]) -> None:
        super().__init__(parent)
        self._save = save
        self.path = state_folder() / "unsaved" / f"{uuid.uuid4().hex}{suffix}"
        self._lock = _lock_of(self.path)
        self._claim: tuple[Path, QLockFile] | None = None
        self._passed: set[Path] = set()
        self._unsaved: Work | None = None
        self._last_failure = ""
        self._runner = Runner(self, in_order=True)
        self._timer = single_shot(self, _DELAY_MILLISECONDS, self._write)

    def claim_orphan(self) -> Path | None:
        """The newest copy that a crash left. It stays on disk until `adopt` is called."""
        times = {}
        for path in {*self.path.parent.glob(f"*{self.path.suffix}")} - self._passed:
            with suppress(OSError):  # Another window may just have closed.
                times[path] = path.stat().st_mtime
        for path in sorted(times, key=times.__getitem__, reverse=True):
            if (lock := _lock_of(path)).tryLock(0):
                self._claim = path, lock
                return path
        return None

    def adopt(self) -> None:
        """The claimed copy has been opened, and is this window's own from now on."""
        assert self._claim is not None
        if self._lock.isLocked():
            self.path.unlink(missing_ok=True)
        self.path, self._lock = self._claim

    def set_aside(self, error: Exception) -> str:
        """Keep the claimed copy where no later start trips over it, and say so."""
        assert self._claim is not None
        (path, lock), self._claim = self._claim, None
        self._passed.add(path)
        folder = path.parent.with_name("unopened")  # A sibling, so relative paths still hold.
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            path = path.rename(folder / path.name)
        lock.unlock()
        reason = explain_failure(error)
        return f"Unsaved work could not be brought back, and is kept as {path}. {reason}"

    def keep(self, unsaved: Work | None) -> None:
        if unsaved != self._unsaved:
            self._unsaved = unsaved
            if not self._timer.isActive():
                self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self._runner.close(wait=True)
        if self._lock.isLocked():
            self.path.unlink(missing_ok=True)
            self._lock.unlock()

    def _write(self) -> None:
        self._runner.call(partial(self._update_copy, self._unsaved), id, self._report)

    def _update_copy(self, unsaved: Work | None) -> None:
        if unsaved is not None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)
            self._save(self.path, unsaved)
        elif self._lock.isLocked():
            self.path.unlink(missing_ok=True)

    def _report(self, error: Exception) -> None:
        """Once, and not after every change."""
        if (reason := explain_failure(error)) != self._last_failure:
            self._last_failure = reason
            self.failed.emit(f"No copy of unsaved work can be kept. {reason}")


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however old it is
    return lock

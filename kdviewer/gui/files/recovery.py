"""A copy of unsaved work that outlives a crash."""

import uuid
from collections.abc import Callable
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
        folder = state_folder() / "unsaved"
        self.path = folder / f"{uuid.uuid4().hex}{suffix}"
        self._lock = _lock_of(self.path)
        self._claim: tuple[Path, QLockFile] | None = None
        self._unsaved: Work | None = None
        self._runner = Runner(self, in_order=True)
        self._timer = single_shot(self, _DELAY_MILLISECONDS, self._write)

    def claim_orphan(self) -> Path | None:
        """The newest copy that a crash left. It stays on disk until `adopt` is called."""
        for path in sorted(
            self.path.parent.glob(f"*{self.path.suffix}"), key=lambda p: -p.stat().st_mtime
        ):
            if (lock := _lock_of(path)).tryLock(0):
                self._claim = path, lock
                return path
        return None

    def adopt(self) -> None:
        """The claimed copy has been opened, and is this window's own from now on."""
        assert self._claim is not None
        self.path, self._lock = self._claim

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
        if unsaved is None:
            self.path.unlink(missing_ok=True)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)
            self._save(self.path, unsaved)

    def _report(self, error: Exception) -> None:
        self.failed.emit(f"No copy of unsaved work can be kept. {explain_failure(error)}")


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however old it is
    return lock

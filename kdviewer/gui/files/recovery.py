"""A copy of unsaved work that outlives a crash."""

import uuid
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QLockFile, QObject, pyqtSignal

from kdviewer.gui.runner import Runner, explain_failure, single_shot
from kdviewer.io.user_folders import state_folder
from kdviewer.workspace.file import SUFFIX, save_workspace
from kdviewer.workspace.state import State

_DELAY_MILLISECONDS = 1000


class Recovery(QObject):
    """Each window locks its own copy, so a copy whose lock is free was left by a crash."""

    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        folder = state_folder() / "unsaved"
        self.path = folder / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock_of(self.path)
        self._claim: tuple[Path, QLockFile] | None = None
        self._unsaved: State | None = None
        self._runner = Runner(self)
        self._timer = single_shot(self, _DELAY_MILLISECONDS, self._write)

    def claim_orphan(self) -> Path | None:
        """The newest copy that a crash left. It stays on disk until `adopt` is called."""
        for path in sorted(self.path.parent.glob(f"*{SUFFIX}"), key=lambda p: -p.stat().st_mtime):
            if (lock := _lock_of(path)).tryLock(0):
                self._claim = path, lock
                return path
        return None

    def adopt(self) -> None:
        """The claimed copy has been opened, and is this window's own from now on."""
        assert self._claim is not None
        self.path, self._lock = self._claim

    def keep(self, unsaved: State | None) -> None:
        if unsaved != self._unsaved:
            self._unsaved = unsaved
            if not self._timer.isActive():
                self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self._runner.close()
        if self._lock.isLocked():
            self.path.unlink(missing_ok=True)
            self._lock.unlock()

    def _write(self) -> None:
        self._runner.call(partial(self._update_copy, self._unsaved), id, self._report)

    def _update_copy(self, unsaved: State | None) -> None:
        if unsaved is None:
            self.path.unlink(missing_ok=True)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)
            save_workspace(self.path, unsaved)

    def _report(self, error: Exception) -> None:
        self.failed.emit(f"No copy of unsaved work can be kept. {explain_failure(error)}")


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however old it is
    return lock

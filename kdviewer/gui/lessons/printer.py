"""Making a lesson's PDFs in another process, while the window stays in use."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PyQt6.QtCore import QObject, QProcess, pyqtSignal
from PyQt6.QtWidgets import QProgressDialog, QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.gui.files import dialogs
from kdviewer.gui.processes import end, start_module
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.io.writing import atomic_write, check_writable, refuse_overwriting
from kdviewer.progress import Progress
from kdviewer.workspace.lessons.file import save_lesson
from kdviewer.workspace.lessons.handout import Handout
from kdviewer.workspace.lessons.steps import Lesson

_FILES = "lesson.toml", "handout.json", "handout.pdf"


class Printer(QObject):
    """The PDF is made in a temporary folder, and takes its place only once it is whole."""

    status_changed = pyqtSignal()
    failed = pyqtSignal(str)
    told = pyqtSignal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.progress: Progress | None = None
        self._runner = Runner(self)
        self._folder: TemporaryDirectory[str] | None = None
        self._process: QProcess | None = None

    def export(self, lesson: Lesson, handout: Handout, on_saved: Callable[[], object]) -> None:
        """Ask where to, and start."""
        try:
            if self.progress:
                raise InputError("Another PDF is being made. Wait for it, or stop it.")
            count, kind = len(handout.stops(lesson)), handout.kind
            if not (path := dialogs.file_to_save(self._window, f"Export {kind}", f"{kind}.pdf")):
                return
            refuse_overwriting(path, lesson.files())
            check_writable(path)
            self._folder = TemporaryDirectory(prefix="kdviewer-", ignore_cleanup_errors=True)
        except (InputError, OSError) as error:
            self.failed.emit(message_for(error))
            return
        files = [Path(self._folder.name, name) for name in _FILES]

        def prepare() -> None:
            save_lesson(files[0], lesson)
            files[1].write_text(json.dumps(asdict(handout)))

        start = partial(self._start, files, partial(self._finish, files[2], path, on_saved))
        self._runner.call(prepare, lambda _: start(), self._report)
        self._show(Progress(f"Making the {kind}", 0, count))

    def wait(self) -> None:
        """Hold the window behind a dialog until the PDF is done, or stopped."""
        if not self.progress:
            return
        dialog = QProgressDialog(f"{self.progress.stage}…", "Stop", 0, 0, self._window)
        dialog.setWindowTitle("kdviewer")

        def follow() -> None:
            if not self.progress:
                dialog.accept()

        self.status_changed.connect(follow)
        dialog.exec()
        self.status_changed.disconnect(follow)
        dialog.deleteLater()
        self.stop()

    def stop(self) -> None:
        self._runner.cancel()
        if process := self._process:
            end(process)
            process.deleteLater()
        if self._folder:
            self._folder.cleanup()
        self._process = self._folder = None
        self._show(None)

    def shut_down(self) -> None:
        self._runner.close()
        self.stop()

    def _start(self, files: list[Path], finish: Callable[[QProcess], None]) -> None:
        self._process = process = QProcess(self)
        process.readyReadStandardOutput.connect(partial(self._count, process))
        process.finished.connect(lambda: finish(process))
        process.errorOccurred.connect(lambda: self._fail(f"{process.errorString()}."))
        start_module(process, "kdviewer.gui.handouts", *map(str, files))

    def _count(self, process: QProcess) -> None:
        if now := self.progress:
            pages = process.readAllStandardOutput().data().count(b"\n")
            self._show(Progress(now.stage, now.done + pages, now.total))

    def _finish(
        self, made: Path, path: Path, on_saved: Callable[[], object], process: QProcess
    ) -> None:
        if not made.exists():
            lines = process.readAllStandardError().data().decode(errors="replace").splitlines()
            self._fail("".join(lines[-1:]))
            return
        try:
            with atomic_write(path) as file:
                file.write(made.read_bytes())
        except OSError as error:
            self._report(error)
        else:
            on_saved()
            self.stop()
            self.told.emit(f"Saved {path}")

    def _report(self, error: Exception) -> None:
        self.stop()
        self._fail(explain_failure(error))

    def _fail(self, reason: str) -> None:
        self.stop()
        self.failed.emit(f"The PDF was not made. {reason}")

    def _show(self, progress: Progress | None) -> None:
        self.progress = progress
        self.status_changed.emit()

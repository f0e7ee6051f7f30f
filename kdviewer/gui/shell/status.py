"""The status bar: the image in use, and the progress of any computation."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QProgressBar, QStatusBar

from kdviewer.gui.runner import single_shot
from kdviewer.gui.widgets.basics import Button, eliding_label, frame, label, row
from kdviewer.progress import Progress

_QUIET_MILLISECONDS = 300  # Shorter work would only flicker.


class Status(QStatusBar):
    stop_asked = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.summary, self._doing = eliding_label(role="hint"), label(role="hint")
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(140)
        self.stop = Button(
            "Stop", "stop", self.stop_asked.emit, "Stop the computation (Esc)", "flat"
        )
        self.activity = frame(row(self._doing, self._bar, self.stop, margins=(8, 0)))
        policy = self.activity.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.activity.setSizePolicy(policy)
        self.addWidget(frame(row(self.summary, margins=(10, 0))), 1)
        self.addPermanentWidget(self.activity)
        self.activity.hide()
        self._progress: Progress | None = None
        self._delay = single_shot(self, _QUIET_MILLISECONDS, self._reveal)

    def show_progress(self, progress: Progress | None) -> None:
        self._progress = progress
        if progress is None:
            self._delay.stop()
            self.activity.hide()
        elif not self.activity.isHidden():
            self._reveal()
        elif not self._delay.isActive():
            self._delay.start()

    def _reveal(self) -> None:
        if progress := self._progress:
            count = f" {progress.done:,} / {progress.total:,}" if progress.total else "…"
            self._doing.setText(progress.stage + count)
            self._bar.setRange(0, progress.total)
            self._bar.setValue(progress.done)
            self.activity.show()

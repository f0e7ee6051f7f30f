"""Play, pause, step and scrub through an algorithm's steps."""

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QHideEvent
from PyQt6.QtWidgets import QWidget

from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import Button, label, row
from kdviewer.gui.widgets.control import Slider
from kdviewer.pages.page import Playback
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import AUTO, declaration


class Player(QWidget):
    def __init__(self, store: Store, playback: Playback) -> None:
        super().__init__()
        self._store, self._playback = store, playback
        self.path = playback.path
        self._noun = declaration(AppSettings, playback.path).label
        self._timer = QTimer(self)
        self._timer.setInterval(playback.milliseconds)
        self._timer.timeout.connect(self._tick)
        self.back = Button("", "skip-previous", lambda: self._step(-1), "Step back")
        self.play = Button("", "play", self.toggle, "Play or pause", "primary")
        self.forward = Button("", "skip-next", lambda: self._step(1), "Step forward")
        self.slider, self._count = Slider(), label(role="small")
        self.slider.setAccessibleName(self._noun)
        self.slider.valueChanged.connect(self._scrub)
        self.setLayout(
            row(self.back, self.play, self.forward, (self.slider, 1), self._count, spacing=6)
        )

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def refresh(self) -> None:
        step, last = self._position()
        self.slider.blockSignals(True)
        self.slider.setMaximum(last)
        self.slider.show_tick(step)
        self.slider.blockSignals(False)
        self._count.setText(f"{self._noun} {step} of {last}")
        widest = self._count.fontMetrics().horizontalAdvance(f"{self._noun} {last}0 of {last}")
        self._count.setMinimumWidth(widest)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
            return
        step, last = self._position()
        self._go(0 if step == last else step, self)
        self._timer.start()
        self.play.show_icon("pause")

    def pause(self) -> None:
        self._timer.stop()
        self.play.show_icon("play")

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.pause()

    def _position(self) -> tuple[int, int]:
        inputs = self._store.state.inputs
        last = self._playback.last(inputs)
        return min(inputs.settings.or_usual(self._playback.path), last), last

    def _go(self, step: int, gesture: object = None) -> None:
        at_end = step >= self._position()[1]
        self._store.set({self._playback.path: AUTO if at_end else max(step, 0)}, gesture)

    def _step(self, by: int) -> None:
        self.pause()
        self._go(self._position()[0] + by)

    def _scrub(self, step: int) -> None:
        self.pause()
        self._go(step, self.slider.gesture)

    def _tick(self) -> None:
        step, last = self._position()
        self._go(step + 1, self)
        if step + 1 >= last:
            self.pause()

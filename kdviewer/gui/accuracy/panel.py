"""The accuracy card: which question it asks, and how it shows the answer."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PyQt6.QtCore import QSettings, Qt, pyqtSignal
from PyQt6.QtWidgets import QFrame, QSizePolicy

from kdviewer.figures.elements import Axis, Plot
from kdviewer.gui.accuracy.follower import Follower, Question
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_stack import PageStack
from kdviewer.gui.host.page_view import FigurePage, PageView
from kdviewer.gui.plots.card import Card
from kdviewer.gui.runner import single_shot
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import (
    STRETCH,
    Button,
    column,
    combo_box,
    eliding_label,
    frame,
    label,
    row,
    set_flag,
    tip,
)
from kdviewer.io.samples import SETS, set_path

if TYPE_CHECKING:
    from kdviewer.gui.lab.page import LabPage

OPEN_SETTING = "accuracy_open"
_BODY_HEIGHT = 236
_PAINT_MILLISECONDS = 30  # Time to paint a frame, and for the next step of a quick drag
_START_MILLISECONDS = 100
_BLANK = Plot("", Axis(), Axis(), diagram=True)
_HOW = (
    "Mean accuracy per class, with its 95% interval. Ridge regression labels each group of "
    "images from all the others, and the Lab's test images are left out. Quick words and atoms "
    "are learned once, from a fifth of the samples. Differences within the band may be noise."
)


class AccuracyPanel(QFrame):
    enlarged_changed = pyqtSignal()

    def __init__(self, store: Store, pages: PageStack) -> None:
        super().__init__()
        self.setObjectName("accuracy")
        self._store, self._pages, self._seen = store, pages, store.state.settings
        self.is_open: bool = QSettings().value(OPEN_SETTING, True, bool)
        self.enlarged = False
        self._lit = self._sweep_is_due = self._has_started = False
        self._in_sight = True
        self._moved: list[str] = []  # The latest first
        self._sets = [set_path(name) for name in SETS]
        self.follower = Follower(self)
        self._starter = single_shot(self, _START_MILLISECONDS, self.start)
        self._painted = single_shot(self, _PAINT_MILLISECONDS, self._let_work)
        self._build()
        self.follower.changed.connect(self._show)
        self.card.pointed.connect(store.set)
        self.card.enlarge_asked.connect(self.toggle_enlarged)
        pages.built.connect(self._adopt)
        pages.entered.connect(self._reach_sweep)

    @property
    def busy(self) -> bool:
        """Whether the curve is still to be completed."""
        return self.follower.busy or (self._is_wanted and not self._has_started)

    def set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        if self.enlarged and not is_open:
            self.toggle_enlarged()
        self.refresh()

    def toggle_enlarged(self) -> None:
        self.enlarged = not self.enlarged
        self.card.enlarge.show_icon("arrow-collapse" if self.enlarged else "arrow-expand")
        self.enlarged_changed.emit()

    def present(self, large: bool, lit: bool, in_sight: bool) -> None:
        """Beside the figures or in the side bar. A lesson that uses it also unfolds it."""
        self.is_open = self.is_open or (lit and not self._lit) or large
        self._lit, self._in_sight = lit, in_sight
        set_flag(self, "large", large)
        set_flag(self, "lit", lit)
        self.refresh()

    def veil(self, is_veiled: bool) -> None:
        self.card.veil.setVisible(is_veiled)
        self._show()

    def refresh(self) -> None:
        state, view = self._store.state, self._pages.view
        if view:  # While a page loads, all stays as it is.
            self.setVisible(self._method is not None)
        if self._body.isHidden() == self.is_open:
            self._body.setVisible(self.is_open)
            self.fold.show_icon("chevron-down" if self.is_open else "chevron-right")
        if view and self._is_wanted and self._has_started:
            self._ask(view)
        elif self.follower.question and (view or not self.is_open):
            self.follower.forget()
        self._seen = state.settings
        self._show()
        self._follow_page()

    @property
    def _method(self) -> str | None:
        view = self._pages.view
        method = view.page.method if isinstance(view, FigurePage) else None
        return method(self._store.state.inputs) if method else None

    @property
    def _is_wanted(self) -> bool:
        return self.is_open and self._in_sight and self._method is not None

    @property
    def _root(self) -> Path:
        return self._store.state.folder or self._sets[0]

    def _build(self) -> None:
        help = "How well the values on show classify a labelled set"
        self.fold = Button("Accuracy", "chevron-right", self._toggle, help, "flat")
        self.number, self.band = label(role="title"), label(role="hint")
        self.stop = Button("", "stop", self.follower.stop, "Stop scoring", "flat")
        self.resume = Button("", "play", self.follower.resume, "Go on scoring", "flat")
        names = [*map(str.capitalize, SETS), "Folder…"]
        self.sets = combo_box("Images to score on", names, self._choose_set)
        self.sets.setMinimumWidth(60)
        help = "Set up the Lab's full sweep of this parameter"
        self.sweep = Button("Sweep", "flask-outline", self._open_sweep, help)
        self.card = Card("accuracy")
        self.card.layout().setContentsMargins(4, 3, 0, 2)
        self.note, self.failure = eliding_label(role="hint"), eliding_label(role="hint")
        for text in self.note, self.failure:
            text.setWordWrap(True)
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        choices = row((self.sets, 1), self.sweep, spacing=6)
        self._body = frame(column((self.card, 1), (self.failure, 1), self.note, choices, spacing=4))
        header = row(self.fold, self.stop, self.resume, STRETCH, self.number, self.band, spacing=4)
        self._body.hide()
        self._body.setMinimumHeight(_BODY_HEIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(column(header, (self._body, 1), spacing=2, margins=(12, 5)))

    def _adopt(self, view: PageView) -> None:
        view.status_changed.connect(self._follow_page)
        if isinstance(view, FigurePage):
            view.controller.drawn.connect(self._follow_frame)

    def _follow_frame(self) -> None:
        if self.follower.question:
            self._painted.start()

    def _follow_page(self) -> None:
        view = self._pages.view
        if view and not view.progress and self._is_wanted:
            (self._painted if self._has_started else self._starter).start()
        elif self.follower.is_current:  # The page may also work on a new photo.
            self.follower.allow(False, False)

    def start(self) -> None:
        self._has_started = True
        self.refresh()

    def _let_work(self) -> None:
        view = self._pages.view
        self.follower.allow(True, not (view and view.progress))

    def _ask(self, view: PageView) -> None:
        state, controls, method = self._store.state, view.controls(), self._method
        assert method is not None
        shown = *controls.main, *controls.more, "image.max_size"
        if state.settings != self._seen:
            moved = [path for path in shown if state.settings.get(path) != self._seen.get(path)]
            known = dict.fromkeys([*self._moved, *moved])
            self._moved = sorted(known, key=lambda path: path not in moved)
        wishes = dict.fromkeys([*(path for path in self._moved if path in shown), *shown])
        source = self._root, state.lab.holdout, state.labels
        question = Question(source, method, state.settings, tuple(wishes))
        if question != self.follower.question:
            self._painted.stop()
            self.follower.allow(False, False)  # Until the page has drawn the change
            self.follower.ask(question)

    def _show(self) -> None:
        follower, answer, root = self.follower, self.follower.answer, self._root
        score = answer.curve.score if answer else None
        self.number.setText(f"{score.accuracy:.1%}" if score else "–")
        self.number.setEnabled(follower.is_current)
        ends = [f"{100 * end:.0f}" for end in score.interval] if score else []
        self.band.setText(" to ".join(ends))
        for each in self.number, self.band:
            each.setVisible(self.is_open and self.card.veil.isHidden())
        self.stop.setVisible(follower.busy)
        self.resume.setVisible(follower.stopped)
        if not self.is_open:
            return
        self.card.show_figure(self._plot())
        self.card.setVisible(not follower.failure)
        self.failure.setVisible(bool(follower.failure))
        self.failure.setText(follower.failure)
        self.note.setText(note := "" if follower.failure else self._note())
        self.note.setFixedHeight(2 * self.note.fontMetrics().lineSpacing() + 2)
        self.note.setToolTip(tip(note) + tip(_HOW))
        self.sets.setPlaceholderText(root.name)
        self.sets.setCurrentIndex(self._sets.index(root) if root in self._sets else -1)
        self.sweep.setEnabled(answer is not None and "+" not in answer.curve.method)

    def _plot(self) -> Plot:
        """Until a new value is scored, the guide moves along the curve that is there."""
        if (answer := self.follower.answer) is None:
            return _BLANK
        axis = answer.curve.axis
        value = self._store.state.settings.get(axis.path)
        if axis.listed or isinstance(value, str) or value == answer.plot.guide:
            return answer.plot
        return replace(answer.plot, guide=value)

    def _note(self) -> str:
        follower, progress = self.follower, self.follower.progress
        if follower.stopped and not follower.is_current:
            return "Stopped."
        if progress:
            return f"{progress.stage}…" + (
                f" {progress.done / progress.total:.0%}" if progress.total else ""
            )
        return follower.answer.caveat if follower.answer else "Starting…"

    def _toggle(self) -> None:
        self.set_open(not self.is_open)
        QSettings().setValue(OPEN_SETTING, self.is_open)

    def _choose_set(self, index: int) -> None:
        if index < len(self._sets):
            root: Path | None = self._sets[index]
        else:
            root = dialogs.folder_to_open(self, "Open a folder of labelled images")
        if root:
            self._store.push(self._store.state.with_folder(root), "Open folder")
        self._show()

    def _open_sweep(self) -> None:
        from kdviewer.gui.lab.range_row import typed_range  # Too slow to import at the start

        assert self.follower.answer is not None
        state, curve = self._store.state, self.follower.answer.curve
        varied = typed_range(curve.axis).replace(steps=str(max(curve.axis.steps, 2)))
        sweep = state.lab.sweep.replace(method=curve.method, search=False, ranges=(varied,))
        state = replace(state.with_folder(self._root), lab=state.lab.replace(sweep=sweep))
        self._store.push(replace(state, page="lab"), "Sweep settings")
        self._sweep_is_due = True
        self._reach_sweep()

    def _reach_sweep(self) -> None:
        """The Lab may still have to load."""
        if self._sweep_is_due and (view := self._pages.view):
            self._sweep_is_due = False
            if self._store.state.page == "lab":
                cast("LabPage", view).show_sweep()

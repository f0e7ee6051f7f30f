"""The Start page: the map, whose stages open their pages, and three ways in."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QKeyEvent, QMouseEvent
from PyQt6.QtWidgets import QMenu

from kdviewer.figures.elements import Changes, Pictures
from kdviewer.gui.host.page_view import Context, FigurePage
from kdviewer.gui.plots.card import Card
from kdviewer.gui.start.map_grid import MapGrid
from kdviewer.gui.theme import look, theme
from kdviewer.gui.widgets.basics import Button, column, frame, label, menu_text, row, tip
from kdviewer.pages.catalog import PAGES
from kdviewer.pages.page import Page
from kdviewer.pages.start.stops import STOPS
from kdviewer.workspace.lessons.file import bundled_lessons, lesson_title


class WayIn(Button):
    """A large button, with a line on where it leads."""

    def __init__(
        self, title: str, line: str, icon: str, action: Callable[[], object] | QMenu
    ) -> None:
        super().__init__(action=action, role="way")
        self.setAccessibleName(title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(76)
        self._symbol, self._picture = icon, label()
        words = column(label(title, "heading"), label(line, "small", wrap=True), spacing=2)
        self.setLayout(row(self._picture, (words, 1), spacing=12, margins=(12, 10)))
        self._show_symbol()
        look().changed.connect(self._show_symbol)

    def _show_symbol(self) -> None:
        self._picture.setPixmap(theme().icon(self._symbol, "accent").pixmap(30))


class StartPage(FigurePage):
    grid_kind = MapGrid

    def __init__(self, page: Page, name: str, context: Context) -> None:
        super().__init__(page, name, context)
        self.grid.show_figures(
            {key: Pictures(stop.title, (), absent="Computing…") for key, stop in STOPS.items()}
        )
        for key, card in self.grid.cards.items():
            entry = PAGES[STOPS[key].page]
            card.layout().addWidget(label(STOPS[key].line, "hint", wrap=True))
            card.setProperty("stage", True)
            card.setToolTip(tip(f"Open {entry.title}: {entry.question}"))
            card.setAccessibleName(f"Open {entry.title}")
            card.setCursor(Qt.CursorShape.PointingHandCursor)
            card.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            card.installEventFilter(self)
        self._documents = documents = context.documents
        lessons = QMenu(self)
        for path in bundled_lessons():
            lessons.addAction(menu_text(lesson_title(path)), partial(documents.open, path))
        self.ways = (
            WayIn("Take a lesson", "Guess first, then see the answer.", "school-outline", lessons),
            WayIn("Open a photo", "Every page then works on your picture.", "image-outline",
                  self._open_photo),
            WayIn("Classify a folder", "Train on your images, one subfolder per class.",
                  "folder-multiple-image", documents.browse_folder),
        )  # fmt: skip
        self.panel = frame(column(column(*self.ways, margins=(6, 6)), self.form, spacing=4))

    def point(self, changes: Changes, gesture: Any) -> None:
        self._open(changes["stage"])

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """A click anywhere on a card, or Enter on it, opens its page."""
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            opens = event.button() == Qt.MouseButton.LeftButton
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            opens = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        else:
            return False
        if opens and isinstance(watched, Card):
            self._open(watched.key)
        return opens

    def _open(self, stage: str) -> None:
        self._store.show_page(STOPS[stage].page)

    def _open_photo(self) -> None:
        if path := self._documents.choose_image("Open a photo"):
            self._documents.open(path)


VIEW = StartPage

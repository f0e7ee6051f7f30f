"""The manual's window: its pages, a way back, and a search through all of them."""

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QKeySequence, QShortcut, QTextCursor
from PyQt6.QtWidgets import QLineEdit, QListWidget, QWidget

from kdviewer.gui.manual.text import MANUAL, ManualText
from kdviewer.gui.theme import look
from kdviewer.gui.widgets.basics import Button, column, label, row

_FIRST = (
    "pages",
    "walk-through",
    "glossary",
    "teaching",
    "tuning",
    "scores",
    "new-images",
    "evidence",
)


def manual_pages() -> dict[str, str]:
    """Each file's title, with what a newcomer needs first."""
    paths = [*(MANUAL / f"{name}.md" for name in _FIRST), *sorted(MANUAL.glob("*.md"))]
    return {path.name: path.read_text("utf-8").splitlines()[0].lstrip("# ") for path in paths}


class ManualReader(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("kdviewer manual")
        self.page = ""
        self._titles = manual_pages()
        self._names = list(self._titles)
        self._history: list[tuple[str, int]] = []  # Pages, and how far down each was
        self.text, self.contents, self.search = ManualText(), QListWidget(), QLineEdit()
        self.contents.setObjectName("contents")
        self.contents.setAccessibleName("Pages of the manual")
        self.contents.setFixedWidth(210)
        self.contents.setWordWrap(True)
        self.contents.addItems(self._titles.values())
        self.search.setPlaceholderText("Find in the manual (Enter: next)")
        self.search.setAccessibleName("Find in the manual")
        self.search.setMinimumHeight(28)
        self.back = Button("Back", "arrow-left", self._go_back, "Return to where you were")
        self.back.setEnabled(False)
        self.outcome = label(role="hint")
        top = row(self.back, (self.search, 1), self.outcome)
        self.setLayout(row(self.contents, (column(top, self.text), 1), margins=(10, 10)))
        self.resize(parent.size().boundedTo(self.screen().availableSize()) * 0.88)
        self.text.setFocus()
        self.contents.currentRowChanged.connect(self._choose)
        self.text.anchorClicked.connect(self.go)
        self.search.returnPressed.connect(self._find)
        self.search.textChanged.connect(self.outcome.clear)
        look().changed.connect(self._restyle)
        keys = QKeySequence.StandardKey
        QShortcut(keys.Find, self).activated.connect(self._start_search)
        QShortcut(keys.FindNext, self).activated.connect(self._find)
        QShortcut(keys.Back, self).activated.connect(self.back.click)
        QShortcut(keys.Cancel, self).activated.connect(self.close)

    def go(self, link: str | QUrl) -> None:
        """Follow a link such as `pages.md#emk`. Nothing outside the manual is opened."""
        url = QUrl(link)
        name = url.path() or self.page
        if not url.isRelative() or name not in self._names:
            self.outcome.setText(f"{url.toString()} is not in this manual.")
            return
        if self.page:
            self._history.append((self.page, self.text.verticalScrollBar().value()))
        self._show(name)
        self.text.scroll_to(url.fragment())

    def _show(self, name: str) -> None:
        self.page = name
        self.text.show_page(name)
        self.contents.setCurrentRow(self._names.index(name))
        self.back.setEnabled(bool(self._history))
        self.outcome.clear()

    def _choose(self, index: int) -> None:
        if self.page and self._names[index] != self.page:
            self.go(self._names[index])

    def _go_back(self) -> None:
        name, top = self._history.pop()
        self._show(name)
        self.text.scroll_down(top)

    def _restyle(self) -> None:
        top = self.text.verticalScrollBar().value()
        self._show(self.page)
        self.text.scroll_down(top)

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _find(self) -> None:
        """The next place on this page, or else the first on the next page that has one."""
        words = self.search.text().strip()
        if not words or self.text.find(words):
            return
        after, unseen = self._names.index(self.page) + 1, ManualText()
        for name in self._names[after:] + self._names[:after]:
            unseen.setMarkdown((MANUAL / name).read_text("utf-8"))
            if not unseen.document().find(words).isNull():
                self.go(name)
                self.text.moveCursor(QTextCursor.MoveOperation.Start)
                self.text.find(words)
                return
        self.outcome.setText("Not found")

"""Pages through an album in one card. Thumbnails are read off the GUI thread."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Changes, Pictures
from kdviewer.gui.lab.tab import Tab
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.widgets.basics import Button, eliding_label, label, row
from kdviewer.pages.lab.mistakes import Album, album_page, thumbnail


class Pager(QWidget):
    def __init__(self, tab: Tab, size: int, hint: str, open: Callable[[Path], object]) -> None:
        super().__init__()
        self._tab, self._size, self._open_image = tab, size, open
        self._album: Album | None = None
        self._first = 0
        self._gesture: object = None
        self.runner = Runner(self)
        self.runner.idle.connect(tab.session.progressed)
        self._place = label(role="hint")
        self.back = Button("", "chevron-left", partial(self._turn, -1), "Earlier images", "flat")
        self.forward = Button("", "chevron-right", partial(self._turn, 1), "More images", "flat")
        words = eliding_label(hint, "hint")
        self.setLayout(
            row((words, 1), self._place, self.back, self.forward, spacing=4, margins=(2, 0))
        )
        tab.figures.pointed.connect(self._open)

    def show_album(self, album: Album) -> None:
        if album != self._album:
            self._album, self._first = album, 0
            self._turn(0)

    def forget(self) -> None:
        """The files may have changed under the same names."""
        self._album = None

    def _turn(self, pages: int) -> None:
        assert self._album is not None
        self._first += pages * self._size
        total = len(self._album.entries)
        last = min(self._first + self._size, total)
        self._place.setText(f"{self._first + 1:,}–{last:,} of {total:,}" if total else "")
        self.back.setEnabled(self._first > 0)
        self.forward.setEnabled(last < total)
        paths = [path for path, _ in self._album.entries[self._first : last]]
        self.runner.cancel()
        work = partial(_pages, self._album, self._first, paths)
        self.runner.submit(work, self._show, explain_failure)

    def _show(self, page: Pictures | None) -> None:
        if page:
            self._tab.draw({"images": page})

    def _open(self, changes: Changes, gesture: Any) -> None:
        if "open" in changes and gesture is not self._gesture:
            self._gesture = gesture
            self._open_image(changes["open"])


def _pages(album: Album, first: int, paths: list[Path]) -> Iterator[Pictures | None]:
    images = []
    for path in paths:
        images.append(thumbnail(path))
        yield None
    yield album_page(album, images, first)

"""Pages through an album in one card. Thumbnails are read off the GUI thread."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Changes, Pictures
from kdviewer.gui.lab.tab import Tab
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.widgets.basics import eliding_label, row
from kdviewer.gui.widgets.page_turner import PageTurner
from kdviewer.pages.lab.albums import Album, album_page, thumbnail


class Pager(QWidget):
    def __init__(self, tab: Tab, size: int, hint: str, open: Callable[[Path], object]) -> None:
        super().__init__()
        self._tab, self._size, self._open_image = tab, size, open
        self._album: Album | None = None
        self._first = 0
        self._gesture: object = None
        self.runner = Runner(self)
        self.runner.idle.connect(tab.session.progressed)
        self.turner = PageTurner(self._turn, "Earlier images", "More images")
        words = eliding_label(hint, "hint")
        self.setLayout(row((words, 1), self.turner, spacing=4, margins=(2, 0)))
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
        self.turner.show_place(self._first, self._size, len(self._album.entries))
        paths = [path for path, _ in self._album.entries[self._first :][: self._size]]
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

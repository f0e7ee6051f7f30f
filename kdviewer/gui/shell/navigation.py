"""The list of pages, down the window's left side."""

from functools import partial
from itertools import groupby

from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QFrame

from kdviewer.gui.store import Store
from kdviewer.gui.theme import ASSETS
from kdviewer.gui.widgets.basics import STRETCH, Button, column, label, row
from kdviewer.pages.catalog import PAGES


class Navigation(QFrame):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.setObjectName("navigation")
        self._words = [label("kdviewer", "brand")]
        logo = label()
        logo.setPixmap(QIcon(str(ASSETS / "icon.svg")).pixmap(26))
        brand = row(logo, self._words[0], STRETCH, margins=(6, 2))
        layout = column(brand, spacing=2, margins=(8, 10))
        self.buttons: dict[str, Button] = {}
        for section, names in groupby(PAGES, lambda name: PAGES[name].section):
            layout.addSpacing(10)
            if section:
                self._words.append(label(section.upper(), "section"))
                layout.addLayout(row(self._words[-1], margins=(9, 2)))
            for name in names:
                entry, show = PAGES[name], partial(store.show_page, name)
                self.buttons[name] = Button(entry.title, entry.icon, show, entry.question, "page")
                layout.addWidget(self.buttons[name])
        layout.addStretch()
        self.setLayout(layout)
        self.set_compact(False)

    def set_compact(self, compact: bool) -> None:
        """In a narrow window only the icons show."""
        self.setFixedWidth(54 if compact else 140)
        for words in self._words:
            words.setVisible(not compact)
        for name, button in self.buttons.items():
            button.setText("" if compact else f" {PAGES[name].title}")

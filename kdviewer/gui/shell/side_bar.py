"""The window's right side: the inputs, the page's own panel, live accuracy and the presets."""

from PyQt6.QtWidgets import QFrame, QWidget

from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import STRETCH, Button, column, frame, row, scrolling

_WIDTH = 264


class SideBar(QFrame):
    def __init__(self, store: Store, inputs: QWidget) -> None:
        super().__init__()
        self.setObjectName("side")
        self.setFixedWidth(_WIDTH)
        self._panel: QWidget | None = None
        self._panels = column(inputs, spacing=6)
        paper = Button(
            "Paper values", "", store.use_paper_values, "Set the methods as in the papers"
        )
        reset = Button("Reset all", "", store.use_defaults, "Return every parameter to its default")
        panels = scrolling(frame(column(self._panels, STRETCH, margins=(6, 10))))
        presets = row((paper, 1), (reset, 1), spacing=6, margins=(12, 8))
        self.slot = column()  # For the accuracy, while that is small
        self.setLayout(column((panels, 1), self.slot, presets, spacing=0))

    def add_panel(self, panel: QWidget) -> None:
        self._panels.addWidget(panel)
        panel.hide()

    def show_panel(self, panel: QWidget | None) -> None:
        if self._panel:
            self._panel.hide()
        self._panel = panel
        if panel:
            panel.show()

"""A page's controls: the main ones, and the rest folded under "More"."""

from collections.abc import Sequence
from itertools import pairwise

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import STRETCH, Button, column, row, set_flag
from kdviewer.gui.widgets.control import Control, NumberControl, make_control
from kdviewer.pages.page import Controls


class ControlList(QWidget):
    """Controls in a column, or side by side. Each is made once, when it is first shown."""

    def __init__(self, store: Store, across: bool = False) -> None:
        super().__init__()
        self._store = store
        self._paths: Sequence[str] = ()
        self.controls: dict[str, Control] = {}
        self._layout = row(spacing=16) if across else column(spacing=2)
        self.setLayout(self._layout)

    def show_controls(self, paths: Sequence[str], controls: Controls | None = None) -> None:
        if paths != self._paths:
            self._arrange(paths)
        for path in paths:
            control = self.controls[path]
            if controls and isinstance(control, NumberControl):
                control.adapt(controls.ends.get(path), controls.autos.get(path))
            control.refresh()

    def light(self, link: str) -> None:
        for path, control in self.controls.items():
            set_flag(control, "lit", path == link)

    def _arrange(self, paths: Sequence[str]) -> None:
        for path in self._paths:
            self._layout.removeWidget(self.controls[path])
            self.controls[path].setVisible(path in paths)
        for path in paths:
            if path not in self.controls:
                self.controls[path] = make_control(self._store, path)
            self._layout.addWidget(self.controls[path], 1)
            self.controls[path].show()
        self._paths = paths
        editors = [
            editor
            for path in paths
            for editor in self.controls[path].findChildren(QWidget)
            if editor.focusPolicy() & Qt.FocusPolicy.TabFocus and editor.window() is self.window()
        ]
        for earlier, later in pairwise(editors):
            self.setTabOrder(earlier, later)


class Form(QWidget):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.main, self.more = ControlList(store), ControlList(store)
        self.fold = Button("More", "chevron-right", self._toggle, role="flat")
        self.more.hide()
        self._controls = Controls(())
        self.setLayout(column(self.main, row(self.fold, STRETCH), self.more, spacing=4))

    def show_controls(self, controls: Controls) -> None:
        self._controls = controls
        self.main.show_controls(controls.main, controls)
        self.fold.setVisible(bool(controls.more))
        if not self.more.isHidden():
            self.more.show_controls(controls.more, controls)

    def light(self, link: str) -> None:
        if link in self._controls.more and self.more.isHidden():
            self._toggle()
        self.main.light(link)
        self.more.light(link)

    def _toggle(self) -> None:
        self.more.setVisible(self.more.isHidden())
        self.fold.show_icon("chevron-right" if self.more.isHidden() else "chevron-down")
        self.show_controls(self._controls)

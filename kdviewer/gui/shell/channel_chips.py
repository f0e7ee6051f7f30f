"""Buttons that choose up to three of an image's channels."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtWidgets import QWidget

from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import Button, column, flow, frame, label, menu_text

_MOST_LETTERS = 16


class ChannelChips(QWidget):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._names: Sequence[str] = ()
        self.chips: list[Button] = []
        self._flow, self.title = flow(spacing=(3, 3)), label(wrap=True)
        self.setLayout(column(self.title, frame(self._flow), spacing=3, margins=(6, 3)))

    def show_channels(self, names: Sequence[str]) -> None:
        if names != self._names:
            for chip in self.chips:
                chip.hide()
                chip.deleteLater()
            self._names, self.chips = names, []
            for number, name in enumerate(names, 1):
                text, toggle = menu_text(name[:_MOST_LETTERS]), partial(self._toggle, number)
                self.chips.append(Button(text, "", toggle, f"Channel {name}", "chip-button"))
                self._flow.addWidget(self.chips[-1])
        chosen = self._chosen()
        for number, chip in enumerate(self.chips, 1):
            chip.setChecked(number in chosen)
        title = f"Up to 3 of {len(names)} channels" if len(names) > 3 else "Channels"
        self.title.setText(f"{title}, shown as RGB" if len(chosen) > 1 else title)
        self.setVisible(bool(names))

    def _chosen(self) -> list[int]:
        text = self._store.state.settings.image.channels
        words = {"all": list(range(1, min(len(self._names), 3) + 1)), "first": [1]}
        return words[text] if text in words else [int(number) for number in text.split(",")]

    def _toggle(self, number: int) -> None:
        """A fourth channel takes the place of the third."""
        chosen = self._chosen()
        changed = [n for n in chosen if n != number] if number in chosen else [*chosen[:2], number]
        if changed:
            self._store.set({"image.channels": sorted(changed)})
        self.show_channels(self._names)

"""The top of the side bar: the image, and whatever else the page reads."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from kdviewer.figures.elements import Pictures, Tile
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.plots.pictures_view import PicturesView
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.shell.channel_chips import ChannelChips
from kdviewer.gui.widgets.basics import (
    STRETCH,
    Button,
    column,
    combo_box,
    eliding_label,
    frame,
    label,
    row,
)
from kdviewer.gui.widgets.form import ControlList
from kdviewer.io.image.sources import LoadedImage, file_photo, sample_photo
from kdviewer.io.samples import PHOTOS
from kdviewer.pages.catalog import Entry
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.page import Controls
from kdviewer.pages.sources import DictionarySource

_ORIGINS = {
    "image": "Learned from this image",
    "samples": "Learned from the samples",
    "folder": "Learned from a folder…",
    "file": "Loaded from a file…",
}


class InputsPanel(QWidget):
    described = pyqtSignal(str)
    save_dictionary_asked = pyqtSignal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._store, self._documents = context.store, context.documents
        self.runner = Runner(self)
        self._working: ImageRef | None = None
        self._thumbnail = PicturesView()
        self._thumbnail.setFixedSize(56, 56)
        self._name, self._size = eliding_label(role="heading"), eliding_label(role="hint")
        self.notes, self.channels = label(role="hint", wrap=True), ChannelChips(self._store)
        self.working_size = ControlList(self._store)
        self._loaded: LoadedImage | None = None
        seconds = "Automatic", *PHOTOS, "Open…"
        self.second = combo_box("Second image", seconds, self._choose_second)
        self.dictionary = combo_box("Dictionary", _ORIGINS.values(), self._choose_dictionary)
        for choice in self.second, self.dictionary:
            choice.setMinimumWidth(60)
        save = Button(
            "", "content-save-outline", self.save_dictionary_asked.emit, "Save the dictionary…"
        )
        self._rows = {
            "image": frame(
                column(row(self.notes, margins=(6, 0)), self.channels, self.working_size, spacing=2)
            ),
            "second": frame(row(label("Compare with"), (self.second, 1), margins=(6, 2))),
            "dictionary": frame(row((self.dictionary, 1), save, spacing=4, margins=(6, 2))),
        }
        self._model = eliding_label(role="small")
        self.unfollow = Button("", "close", self._unfollow, "Stop showing this model", "flat")
        chip = frame(row((self._model, 1), self.unfollow, margins=(8, 3)), "banner")
        self._following = frame(row(chip, margins=(6, 2)))
        words = column(STRETCH, self._name, self._size, STRETCH, spacing=1)
        top = row(self._thumbnail, (words, 1), margins=(6, 0))
        self.setLayout(column(top, self._following, *self._rows.values(), spacing=4))

    def refresh(self, page: Entry) -> None:
        inputs = self._store.state.inputs
        for name, part in self._rows.items():
            part.setVisible(name in page.reads)
        self._following.setVisible(page.follows_model and inputs.followed is not None)
        self._model.setText(f"Model: {inputs.followed.name}" if inputs.followed else "")
        self.second.setItemText(0, page.no_second)
        self._show_reading()
        self._show_choices()
        if inputs.working() != self._working:
            self._working = working = inputs.working()
            self.runner.call(working.load, partial(self._show_photo, working), self._lose_photo)

    def _show_reading(self) -> None:
        """What was decided about the file, with controls for its channels and planes."""
        loaded, plane = self._loaded, "image.plane"
        count = loaded.n_planes if loaded else 1
        paths = (plane,) * (count > 1) + ("image.max_size",)
        self.working_size.show_controls(
            paths, Controls(paths, (), {plane: count}, {plane: count // 2 + 1})
        )
        self.channels.show_channels(loaded.channels if loaded else ())
        self.notes.setText("\n".join(loaded.notes if loaded else ()))
        self.notes.setVisible(bool(self.notes.text()))

    def _show_choices(self) -> None:
        inputs = self._store.state.inputs
        second = inputs.second_photo
        if second is None or second.origin == "sample":
            self.second.setCurrentIndex(1 + PHOTOS.index(second.name) if second else 0)
        else:
            self.second.setPlaceholderText(second.name)
            self.second.setCurrentIndex(-1)
        source = inputs.dictionary
        self.dictionary.setPlaceholderText(source.path.name if source.path else "The model's atoms")
        is_listed = not (source.path or source.is_fixed)
        self.dictionary.setCurrentIndex(list(_ORIGINS).index(source.origin) if is_listed else -1)

    def _show_photo(self, working: ImageRef, loaded: LoadedImage) -> None:
        (height, width), (full_height, full_width) = loaded.pixels.shape[:2], loaded.full_size
        step = max(1, max(height, width) // 224)
        self._thumbnail.show_figure(Pictures("", (Tile(loaded.pixels[::step, ::step]),)))
        self._name.setText(working.photo.name)
        self._size.setText(f"{width}×{height} pixels")
        summary = f"{working.photo.name}  {full_width}×{full_height}"
        if (height, width) != loaded.full_size:
            summary += f", shown at {width}×{height}"
        self.described.emit(summary)
        self._loaded = loaded
        self._show_reading()

    def _lose_photo(self, error: Exception) -> None:
        self._working = None
        self.described.emit(explain_failure(error))

    def _unfollow(self) -> None:
        self._store.push(self._store.state.following(None), "Leave the model")

    def _choose_second(self, index: int) -> None:
        self._show_choices()
        if index == 0:
            self._store.push(self._store.state.with_inputs(second_photo=None), "Second image")
        elif index <= len(PHOTOS):
            self._documents.open_photo(partial(sample_photo, PHOTOS[index - 1]), second=True)
        elif path := self._documents.choose_image("Second image"):
            self._documents.open_photo(partial(file_photo, path), second=True)

    def _choose_dictionary(self, index: int) -> None:
        self._show_choices()
        source = None
        if index < 2:
            source = DictionarySource("samples" if index else "image")
        elif index == 2:
            folder = dialogs.folder_to_open(self, "Learn a dictionary from")
            source = DictionarySource.at("folder", folder) if folder else None
        elif path := dialogs.file_to_open(self, "Load a dictionary", "Dictionaries (*.npz)"):
            self._documents.open(path)
        if source:
            self._store.push(self._store.state.with_inputs(dictionary=source), "Dictionary source")

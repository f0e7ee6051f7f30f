"""Opening images, folders and dictionaries; opening, saving and recovering workspaces."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QMimeData, QObject, QSettings, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QApplication, QMenu, QWidget

from kdviewer.errors import InputError, message_for
from kdviewer.gui.files import dialogs
from kdviewer.gui.files.photos import image_patterns, pasted_photo, prepared_photo
from kdviewer.gui.files.recovery import Recovery
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.gui.store import Store
from kdviewer.gui.widgets.basics import menu_text
from kdviewer.io.changes import file_digest
from kdviewer.io.dictionaries import read_dictionary
from kdviewer.io.embedded import discard_embedded
from kdviewer.io.image.sources import (
    ImageSource,
    file_photo,
    sample_photo,
)
from kdviewer.io.outputs import MODEL
from kdviewer.io.samples import DEFAULT_PHOTO
from kdviewer.pages.catalog import PAGES, InputKind, page_for
from kdviewer.pages.sources import DictionarySource, ModelFile
from kdviewer.params.image import READING_PATHS
from kdviewer.workspace import file
from kdviewer.workspace.lessons import file as lessons
from kdviewer.workspace.lessons.steps import Lesson
from kdviewer.workspace.references import MissingImageError, Relinks
from kdviewer.workspace.state import State

if TYPE_CHECKING:
    from kdviewer.pages.shared.model import LoadedModel

_RECENT = "recent_files"
_MOST_RECENT = 8


class Documents(QObject):
    failed = pyqtSignal(str)
    told = pyqtSignal(str)
    lesson_opened = pyqtSignal(Lesson)
    changed = pyqtSignal()  # The file's name, whether there is unsaved work, or what is loading

    def __init__(self, store: Store, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._window = store, window
        self.path: Path | None = None
        self._saved: State | None = store.state
        self._digest = ""  # Of the file, as it was opened or saved
        self.runner = Runner(self)
        self.runner.idle.connect(self.changed)
        self.recovery: Recovery[State] | None = None
        store.changed.connect(self._note_change)

    @property
    def unsaved(self) -> bool:
        return self._saved is None or not self._store.state.same_work(self._saved)

    @property
    def rescued(self) -> bool:
        """Whether the state was recovered or relinked, so that no file holds it yet."""
        return self._saved is None

    def recent(self) -> list[Path]:
        return [Path(name) for name in QSettings().value(_RECENT, [], list)]

    def fill_recent_menu(self, menu: QMenu) -> None:
        for path in self.recent():
            menu.addAction(menu_text(path.name), partial(self.open, path, labelled=True))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    def open(self, path: Path, labelled: bool = False) -> None:
        """Open whatever `path` is. If that fails, the state stays as it is.

        Where a model is on show, a folder is for it to label, unless it is said to be `labelled`.
        """
        path, suffix = path.absolute(), path.suffix.lower()
        if path.is_dir() and not labelled and "model" in PAGES[self._store.state.page].reads:
            state = self._store.state.with_inputs(to_label=path)
            self._store.push(state.with_values({"classify.page": 1}), "Label a folder")
        elif path.is_dir():
            self._show("folder", self._store.state.with_folder(path))
            self._remember(path)
        elif suffix == file.SUFFIX:
            if self.may_discard():
                self._open_workspace(path)
        elif suffix == lessons.SUFFIX:
            self._load(partial(lessons.open_lesson, path), self.lesson_opened.emit, path)
        elif suffix == ".npz":
            self._load(partial(_dictionary_or_model, path), self._use_stored, path)
        else:
            self.open_photo(partial(file_photo, path))

    def open_photo(self, find: Callable[[], ImageSource], second: bool = False) -> None:
        check = partial(prepared_photo, find, self._store.state.inputs, second)
        self._load(check, lambda found: self._use_photo(second, *found))

    def browse(self) -> None:
        others = f"*{file.SUFFIX} *{lessons.SUFFIX} *.npz"
        kinds = f"Images and kdviewer's own files ({image_patterns()} {others})"
        if path := dialogs.file_to_open(self._window, "Open", kinds):
            self.open(path)

    def browse_folder(self) -> None:
        if path := dialogs.folder_to_open(self._window, "Open a folder of labelled images"):
            self.open(path, labelled=True)

    def browse_lesson(self) -> None:
        if path := dialogs.file_to_open(self._window, "Open a lesson", "Lessons (*.toml)"):
            self.open(path)

    def paste(self) -> None:
        self.receive(QApplication.clipboard().mimeData())

    def choose_image(self, title: str) -> Path | None:
        return dialogs.file_to_open(self._window, title, f"Images ({image_patterns()})")

    def receive(self, data: QMimeData | None) -> None:
        """Take what was dropped or pasted."""
        paths = [url.toLocalFile() for url in data.urls() if url.isLocalFile()] if data else []
        if paths:
            self.open(Path(paths[0]))
        elif data and isinstance(image := data.imageData(), QImage):
            self.open_photo(partial(pasted_photo, image))
        else:
            self.failed.emit("That is neither an image nor a file.")

    def save(self) -> bool:
        if self.path and self._has_changed_on_disk(self.path):
            question = f"{self.path.name} has changed on disk since you opened or saved it."
            answer = dialogs.ask(self._window, question, "Save as…", "Replace it")
            if answer != "Replace it":
                return bool(answer) and self.save_as()
        return self._save_to(self.path) if self.path else self.save_as()

    def save_as(self) -> bool:
        name = (self.path or Path(self._store.state.inputs.photo.name)).stem + file.SUFFIX
        path = dialogs.file_to_save(self._window, "Save workspace", name)
        return path is not None and self._save_to(path)

    def may_discard(self) -> bool:
        if not self.unsaved:
            return True
        answer = dialogs.ask(self._window, "Save the changes to this workspace?", "Save", "Discard")
        return self.save() if answer == "Save" else answer == "Discard"

    def take_as_saved(self, path: Path | None) -> None:
        """Mark the state as saved: in `path`, or with None, in a lesson or on the command line."""
        self.path, self._saved = path, self._store.state
        self._note_change()

    def protect(self, recover: bool) -> None:
        """Keep a copy of unsaved work from now on. With `recover`, open one that a crash left."""
        self.recovery = Recovery(self, file.SUFFIX, file.save_workspace)
        self.recovery.failed.connect(self.failed)
        if recover:
            self._recover(self.recovery, "")

    def start_afresh(self, state: State) -> None:
        """Undo cannot bring another document's content into this one."""
        self._store.history.clear()
        self._store.enter(state)
        discard_embedded(state.inputs.files())

    def shut_down(self) -> None:
        self.runner.close()
        if self.recovery:
            self.recovery.close()
        discard_embedded()

    def _load(
        self,
        read: Callable[[], Any],
        use: Callable[[Any], object],
        path: Path | None = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        def finish(result: Any) -> None:
            self.failed.emit("")
            use(result)
            if path and path not in lessons.bundled_lessons():
                self._remember(path)

        self.runner.cancel()
        self.runner.call(read, finish, on_error or self._report)
        self.changed.emit()

    def _report(self, error: Exception) -> None:
        self.failed.emit(explain_failure(error))

    def _use_photo(self, second: bool, photo: ImageSource, changes: Mapping[str, Any]) -> None:
        state = self._store.state
        state = state.with_inputs(second_photo=photo) if second else state.with_photo(photo)
        is_for_model = "model" in PAGES[state.page].reads  # It reads files in its own way.
        self._show(
            "image",
            state.with_values(
                {p: v for p, v in changes.items() if not (is_for_model and p in READING_PATHS)}
            ),
        )
        if photo.origin == "file":
            self._remember(photo.path)

    def _use_stored(self, found: "DictionarySource | LoadedModel") -> None:
        state = self._store.state
        if isinstance(found, DictionarySource):
            self._show("dictionary", state.with_inputs(dictionary=found))
        else:
            self._show("model", state.with_model(found.source).following(found))

    def _show(self, opened: InputKind, state: State) -> None:
        self._store.push(replace(state, page=page_for(opened, state.page)), f"Open {opened}")

    def _recover(self, recovery: Recovery[State], failures: str) -> None:
        """A copy that cannot be opened is set aside, and the next is tried."""

        def use() -> None:
            recovery.adopt()
            self.path = self._saved = None
            self._note_change()
            self.told.emit(f"Unsaved work from the last session has been brought back. {failures}")

        def fail(error: Exception) -> None:
            self._recover(recovery, recovery.set_aside(error))

        if orphan := recovery.claim_orphan():
            self._read_workspace(orphan, {}, use, fail)
        elif failures:
            self.failed.emit(failures)

    def _open_workspace(self, path: Path) -> None:
        self._read_workspace(path, {}, partial(self._remember, path), self._report)

    def _read_workspace(
        self,
        path: Path,
        relinks: Relinks,
        done: Callable[[], None],
        fail: Callable[[Exception], None],
    ) -> None:
        def use(read: tuple[str, State]) -> None:
            self._digest = read[0]
            self.start_afresh(read[1])
            self.path, self._saved = path, None if relinks else read[1]
            self._note_change()
            done()

        def relink(error: Exception) -> None:
            if isinstance(error, MissingImageError) and (photo := self._relink(error)):
                self._read_workspace(path, {**relinks, error.image: photo}, done, fail)
            else:
                fail(error)

        self._load(
            lambda: (file_digest(path), file.open_workspace(path, relinks)), use, None, relink
        )

    def _has_changed_on_disk(self, path: Path) -> bool:
        with suppress(OSError):  # If it is gone, nothing is lost.
            return file_digest(path) != self._digest
        return False

    def _relink(self, error: MissingImageError) -> ImageSource | None:
        answer = dialogs.ask(self._window, str(error), "Locate it…", "Use a sample")
        if answer == "Use a sample":
            return sample_photo(DEFAULT_PHOTO)
        path = self.choose_image(f"Locate {error.image.name}") if answer else None
        return file_photo(path) if path else None

    def _save_to(self, path: Path) -> bool:
        try:
            file.save_workspace(path, self._store.state)
            self._digest = file_digest(path)
        except (InputError, OSError) as error:
            self.failed.emit(f"The workspace was not saved. {message_for(error)}")
            return False
        self.take_as_saved(path)
        self._remember(path)
        return True

    def _note_change(self) -> None:
        if self.recovery:
            self.recovery.keep(self._store.state if self.unsaved else None)
        self.changed.emit()

    def _remember(self, path: Path) -> None:
        recent = list(dict.fromkeys([path, *self.recent()]))[:_MOST_RECENT]
        QSettings().setValue(_RECENT, [str(each) for each in recent])


def _dictionary_or_model(path: Path) -> "DictionarySource | LoadedModel":
    from kdviewer.pages.shared.model import loaded_model  # The first page is drawn without it.

    if MODEL.recognises(path):
        return loaded_model(ModelFile.at(path))
    read_dictionary(path)
    return DictionarySource.at("file", path)

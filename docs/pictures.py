"""Take the manual's screenshots and the README's animation in the real window."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageQt
from PyQt6.QtCore import QEventLoop
from PyQt6.QtWidgets import QApplication

from kdviewer.gui.app import start_qt
from kdviewer.gui.files import dialogs
from kdviewer.gui.shell.window import Window
from kdviewer.gui.theme import look
from kdviewer.io.image.sources import file_photo
from kdviewer.io.samples import set_path
from kdviewer.pages.catalog import PAGES
from kdviewer.pages.shared.model import loaded_model, model_source
from kdviewer.workspace.state import State

IMAGES = Path(__file__).parent / "images"
_SIGN, _BRUSHED = "stop/027.jpg", ((0.65, 0.3), (0.65, 0.6))  # A held-out image, and its sign
_NEW_IMAGES = 5  # Of each class, in the walk-through


def _grab(window: Window, state: State | None = None) -> Image.Image:
    window.store.enter(state or window.store.state)
    while not window.settled or window.accuracy.busy:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    return ImageQt.fromqpixmap(window.grab()).convert("RGB")


def _save(window: Window, name: str, state: State | None = None) -> None:
    _grab(window, state).save(IMAGES / f"{name}.png", optimize=True)


def _tour(window: Window) -> None:
    sign = State(page="classify").with_photo(file_photo(set_path("signs") / _SIGN))
    path = tuple(zip(*np.linspace(*_BRUSHED, 5).T.tolist(), strict=True))
    following = sign.following(loaded_model(model_source(sign.page_inputs)))
    scenes = [
        [sign],
        [sign.with_inputs(strokes=((0.13, path[:count]),)) for count in range(1, 6)],
        [replace(following, page="descriptors")],
        [replace(following, page="emk")],
        [sign.with_values({"gradient.gamma": gamma}) for gamma in (0.1, 0.3, 1, 2, 5)],
    ]
    first, *rest = (_grab(window, state) for scene in scenes for state in scene)
    pauses = [2000 if state is scene[-1] else 600 for scene in scenes for state in scene]
    first.save(IMAGES / "tour.gif", save_all=True, append_images=rest, duration=pauses, loop=0)


def _walk_through(window: Window, folder: Path) -> None:
    known, new, model = folder / "my-images", folder / "new-images", folder / "model.npz"
    shutil.copytree(set_path("signs"), known)
    new.mkdir()
    moved = [
        path for each in sorted(known.iterdir()) for path in sorted(each.iterdir())[:_NEW_IMAGES]
    ]
    for number, path in enumerate(moved, 1):
        path.rename(new / f"{number}.jpg")
    _grab(window, State())
    window.documents.open(known)
    _save(window, "walk-data")
    lab = window.pages.view
    for button in lab.data.go_on, lab.runs.chips["kdes-a"], lab.runs.starter.button:
        button.click()
    _save(window, "walk-runs")
    lab.show_sweep()
    window.store.set_lab("", sweep=window.store.state.lab.sweep.replace(method="kdes-a"))
    lab.sweep.starter.button.click()
    _save(window, "walk-sweep")
    with patch.object(dialogs, "file_to_save", return_value=model):
        lab.sweep.run_actions.save.click()
    for path in model, new, new / "12.jpg":
        _grab(window)
        window.documents.open(path)
    window.status.clearMessage()
    _save(window, "walk-labels")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty, patch.dict("os.environ", KDVIEWER_STATE=empty):
        application = start_qt()
        look().choose("light")
        window = Window(State())
        window.accuracy.set_open(True)
        window.show()
        window.cursor().setPos(window.mapToGlobal(window.rect().bottomLeft()))  # Over no figure
        for page in PAGES:
            _save(window, page, State(page=page))
        _tour(window)
        _walk_through(window, Path(empty))
        window.shut_down()

"""A seeded driver that uses the window at random. Set KDVIEWER_ACTIONS=5000 for a long run."""

import os
import random
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from driving import along, click, drag, drop, enter, press, wheel
from file_names import TAG
from PIL import Image
from PyQt6.QtCore import QPoint
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.figures.elements import Plot
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import FigurePage
from kdviewer.gui.widgets.basics import Button
from kdviewer.gui.widgets.control import Control, NumberControl
from kdviewer.pages.catalog import PAGES, finished_frame
from kdviewer.workspace.lessons.file import bundled_lessons
from kdviewer.workspace.state import State

ACTIONS = int(os.environ.get("KDVIEWER_ACTIONS", 200))
SAVED = {".kdv": "work.kdv"}
STORED = Path(__file__).parents[1] / "stored"
KEYS = [*(f"Ctrl+{key}" for key in "ZZYPPFESVCR"), "Ctrl+Shift+R", "Ctrl+Shift+P", "Ctrl+Shift+C"]
KEYS += ["F5", "F11", "Esc", "Esc", "PgDown", "PgUp", "Left", "Down", "+", "0", "Ctrl+Left"]
MENU = ["paper_values", "reset", "end_lesson", "edit_lesson", "save_lesson"]
MENU += ["theme.dark", "theme.light", "photo.brick", "photo.coffee"]
TYPED = ["$x^2$ ", "$\\frac{$", "{{rank}} ", "**<b>", "![a](b)"]


def files_to_drop(folder):
    Image.new("L", (40, 40), 9).save(folder / "=1+1.png")
    Image.new("RGB", (3, 2)).save(folder / f"{TAG}x.png")
    Image.open(kd.photo_path("rocket")).resize((700, 90)).save(folder / "it's.jpg")
    (folder / "broken.png").write_bytes(b"\x89PNG")
    (folder / "broken.npz").write_bytes(b"PK")
    shutil.copytree(
        kd.set_path("signs") / "stop", folder / "new", ignore=lambda _, names: names[4:]
    )
    paths = sorted(kd.set_path("signs").glob("[ps][rt]*/00[0-3].jpg"))
    model = kd.ImageClassifier("kdes-g", {"words.count": 20})
    model.fit(paths, [path.parent.name for path in paths]).save(folder / "model.npz")
    written = folder / "work.kdv", folder / "lesson.toml"
    return [*sorted(folder.iterdir()), *written, STORED / "model.npz", *bundled_lessons()[:2]]


class Driver:
    def __init__(self, window, chance, files):
        self.window, self.chance, self.files = window, chance, files

    def act(self):
        actions = (
            [self.use_control] * 5
            + [self.point, self.press_keys] * 2
            + [self.turn_page, self.other, self.look, self.press_button, self.write]
        )
        self.chance.choice(actions)()

    def use_control(self):
        if not (shown := [each for each in self.window.findChildren(Control) if each.isVisible()]):
            return
        control, chance = self.chance.choice(shown), self.chance
        if control.reset.isVisible() and chance.random() < 0.4:
            click(control.reset)
        elif not isinstance(control, NumberControl):
            if buttons := control.buttons.buttons():
                click(chance.choice(buttons))
            else:
                control.list.activated.emit(chance.randrange(control.list.count()))
        elif chance.random() < 0.2:
            enter(control.box, chance.choice(["auto", "0", "1", "2", "-3", "x", "0.5", "1e99"]))
        else:
            shares = [chance.random() for _ in range(3)]
            drag(
                control.slider, *along(control.slider, *shares), between=QApplication.processEvents
            )

    def figure(self):
        """A figure's widget and three places on it, or a little beyond."""
        view = self.window.pages.view
        cards = view.grid.cards.values() if isinstance(view, FigurePage) else ()
        if not (cards := [card for card in cards if card.view and card.isVisible()]):
            return None, []
        target = self.chance.choice(cards).view
        target = target.viewport() if hasattr(target, "viewport") else target
        sides = target.width() + 20, target.height() + 20
        return target, [QPoint(*(self.chance.randrange(1, n) for n in sides)) for _ in range(3)]

    def point(self):
        target, places = self.figure()
        if target:
            drag(target, *places)

    def look(self):
        target, places = self.figure()
        if target:
            wheel(target, places[0], self.chance.choice([-3, 2, 5, 40]))
            wheel(target, places[1], pixels=(self.chance.randrange(-90, 90), 30))
            QTest.mouseMove(target, places[2])

    def press_button(self):
        """One of the page's own, such as a tab or a stage, or one of the lesson's."""
        view, staging = self.window.pages.view, self.window.staging
        owners = [staging.panel, staging.editor, *[view] * isinstance(view, FigurePage)]
        buttons = [each for owner in owners for each in owner.findChildren(Button)]
        plain = [
            b for b in buttons if b.isVisible() and b.isEnabled() and "export" not in b.toolTip()
        ]
        if plain:
            self.chance.choice(plain).click()

    def write(self):
        editor, panel = self.window.staging.editor, self.window.staging.panel
        boxes = editor.text, editor.ask, editor.title, panel.prediction
        if shown := [box for box in boxes if box.isVisible()]:
            QTest.keyClicks(self.chance.choice(shown), self.chance.choice(TYPED))
        if editor.isVisible() and self.chance.random() < 0.3:
            editor.steps.setCurrentRow(self.chance.randrange(editor.steps.count()))

    def press_keys(self):
        press(self.window, self.chance.choice(KEYS))

    def turn_page(self):
        self.window.menus.actions[f"page.{self.chance.choice(list(PAGES))}"].trigger()

    def other(self):
        window, view = self.window, self.window.pages.view
        choices = [
            partial(drop, window, self.chance.choice(self.files)),
            partial(drop, window, self.chance.choice(self.files)),
            window.menus.actions[self.chance.choice(MENU)].trigger,
            window.status.stop.click,
            view.form.fold.click if isinstance(view, FigurePage) else window.stop,
        ]
        self.chance.choice(choices)()


def assert_not_stale(window):
    """Figures that are not marked must be those of the present state."""
    view = window.pages.view
    if not isinstance(view, FigurePage) or view.controller.stopped:
        return
    try:
        expected = finished_frame(view.page, window.store.state.page_inputs)
    except (InputError, OSError):
        assert view.controller.out_of_date
        return
    assert not view.stale_mark.isVisible()
    for key in expected.figures.keys() - {"time"}:
        shown, figure = view.grid.figures[key], expected.figures[key]
        assert shown.title == figure.title
        parts, name = ("series", "y") if isinstance(figure, Plot) else ("tiles", "image")
        for ours, theirs in zip(getattr(shown, parts), getattr(figure, parts), strict=True):
            assert np.allclose(
                getattr(ours, name), getattr(theirs, name), atol=1e-4, equal_nan=True
            )


@pytest.mark.parametrize("seed", range(max(2, ACTIONS // 250)))
def test_random_use_raises_nothing_and_leaves_no_stale_figure(
    seed, make_window, qtbot, monkeypatch, tmp_path
):
    chance = random.Random(seed)
    monkeypatch.setattr(dialogs, "ask", lambda _, __, *answers: chance.choice(["", *answers]))
    monkeypatch.setattr(
        dialogs, "file_to_save", lambda _, __, name: tmp_path / SAVED.get(name[-4:], name)
    )
    monkeypatch.setattr(dialogs, "file_to_open", lambda *_: None)
    monkeypatch.setattr(dialogs, "folder_to_open", lambda *_: None)
    small = {
        "dictionary.n_patches": 2000,
        "emk.iterations": 2,
        "words.count": 30,
        "hmp.n_patches": 2000,
    }
    window = make_window(State().with_values(small))
    driver = Driver(window, chance, files_to_drop(tmp_path))

    for count in range(1, min(ACTIONS // 2, 250) + 1):
        driver.act()
        qtbot.wait(chance.choice([0, 0, 5, 30]))
        if count % 25 == 0:
            view = window.pages.view
            qtbot.waitUntil(
                lambda view=view: (
                    window.settled and not (view and view.player and view.player.playing)
                ),
            )
            assert_not_stale(window)

    for _ in range(5):  # The window is then closed in the middle of work.
        driver.act()

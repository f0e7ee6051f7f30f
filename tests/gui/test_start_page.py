import subprocess
import sys
from itertools import pairwise

import pytest
from driving import click, press
from PyQt6.QtCore import QPoint

import kdviewer as kd
from kdviewer.pages.catalog import PAGES
from kdviewer.pages.start.stops import STOPS


def test_each_stage_opens_its_page(window, settle):
    cards = settle("start").grid.cards
    for key, stop in STOPS.items():
        click(cards[key], QPoint(20, cards[key].height() - 5))
        assert window.store.state.page == stop.page
        settle("start")

    view = cards["pixels"].view
    click(view, view.places()[0].area.center().toPoint())
    assert window.store.state.page == "kernels"
    settle("start")
    cards["patches"].setFocus()
    press(window, "Return")
    assert window.store.state.page == "kpca"


def test_the_three_ways_in(window, settle, answers):
    start = settle("start")
    lesson, photo, folder = start.ways
    before = start.grid.figures.copy()

    answers.append(kd.photo_path("coffee"))
    click(photo)
    after = settle().grid.figures
    changed = {
        key
        for key in STOPS
        if before[key].tiles[0].image.tobytes() != after[key].tiles[0].image.tobytes()
    }
    assert changed == set(STOPS) - {"class"}

    answers.append(kd.set_path("textures"))
    click(folder)
    assert (window.store.state.page, window.store.state.folder) == ("lab", kd.set_path("textures"))

    settle("start")
    answers.append("Discard")
    (first := lesson.menu().actions()[0]).trigger()
    settle()
    assert window.lessons.lesson.title == first.text()


@pytest.mark.parametrize("size", [(1280, 690), (1920, 1050)])
def test_the_map_runs_from_left_to_right_on_two_routes(window, settle, size):
    window.resize(*size)
    grid = settle("start").grid
    areas = {key: card.geometry() for key, card in grid.cards.items()}

    for route in ("descriptors", "emk"), ("codes", "hmp"):
        chain = [areas[key] for key in ("pixels", "patches", *route, "class")]
        assert all(a.right() + 16 < b.left() for a, b in pairwise(chain))
    assert areas["descriptors"].bottom() < areas["codes"].top()
    assert all(map(grid.rect().contains, areas.values()))
    assert window.navigation.minimumSizeHint().height() <= window.navigation.height()
    assert window.height() == size[1]


def test_every_page_has_a_shortcut_of_its_own(window):
    keys = [action.shortcut().toString() for action in window.menus.actions.values()]

    for name in PAGES:
        assert keys.count(window.menus.actions[f"page.{name}"].shortcut().toString()) == 1


def run(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()


def test_the_first_frame_has_pictures_and_needs_no_numba():
    script = """
import sys
import kdviewer.gui.start.page
from kdviewer.pages.catalog import load_page
from kdviewer.pages.inputs import PageInputs
frame = next(load_page("start").draw(PageInputs(), None))
print("numba" in sys.modules, *frame.figures)
"""
    assert run(script) == ["False", "pixels", "patches"]


def test_later_starts_return_to_the_last_page(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    script = """
import os, sys
from pathlib import Path
from PyQt6.QtCore import QSettings, QTimer
from kdviewer.gui import app
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
application = app.start_qt()
from kdviewer.gui.shell.window import Window
def leave():
    (window,) = (each for each in application.topLevelWidgets() if isinstance(each, Window))
    if not window.documents.runner.busy:
        print(window.store.state.page)
        window.store.show_page("kernels")
        timer.stop()
        application.exit()
timer = QTimer(timeout=leave)
timer.start(50)
path, page = sys.argv[2:]
app.run(Path(path) if path else None, page=page or None)
"""
    starts = [("", ""), ("", ""), ("", "start"), (kd.photo_path("brick"), "")]

    shown = [run(script, tmp_path, *start)[0] for start in starts]

    assert shown == ["start", "kernels", "start", "descriptors"]

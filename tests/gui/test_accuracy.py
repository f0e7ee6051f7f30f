import re
import subprocess
import sys
import weakref

import driving
import pytest
from PyQt6.QtCore import QPoint
from stripes import QUICK
from tiny_sets import write_stripes

from kdviewer.figures.tables import write_table
from kdviewer.gui.export.painting import to_bytes
from kdviewer.io.samples import SETS, set_path
from kdviewer.workspace.lessons.file import open_lesson
from kdviewer.workspace.state import State


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_stripes(tmp_path_factory.mktemp("sets") / "stripes")


@pytest.fixture
def window(make_window, root):
    return make_window(State(folder=root).with_values(QUICK))


@pytest.fixture
def scored(qtbot, window):
    """Unfolds the card, and gives a function that waits for its whole curve."""
    driving.click(window.accuracy.fold)

    def wait():
        qtbot.waitUntil(lambda: window.settled and not window.accuracy.busy)
        return window.accuracy.card.figure

    wait()
    return wait


def test_the_curve_follows_the_parameter_last_moved(window, scored):
    card, plot = window.accuracy, scored()
    assert (plot.title, plot.x.label, plot.guide) == ("kdes-g on stripes", "Orientation γₒ", 5)
    assert card.number.text() == f"{plot.series[-1].y[0]:.1f}%"
    assert "21 images, 24 quick words" in card.note.text()

    slider = driving.control(window, "gradient.grid").slider
    driving.drag(slider, *driving.along(slider, 0.5, 0.6, 0.75))
    plot, grid = scored(), window.store.state.settings.gradient.grid
    assert (plot.x.label, plot.guide) == ("Orientation grid", grid)
    assert {2, grid, 64} <= set(plot.series[0].x)

    window.store.set({"kernels.angles_a": 5})
    assert scored().x.label == "Orientation grid"
    window.store.set({"kernels.shown": "color"})
    assert (scored().title, scored().x.label) == ("kdes-c on stripes", "Colour γ")


def test_dragging_on_the_curve_sets_the_parameter(window, scored):
    view = window.accuracy.card.view
    driving.drag(view.viewport(), QPoint(view.width() // 2, 30), QPoint(0, 30))

    assert window.store.state.settings.gradient.gamma == scored().guide == 0.001
    window.store.history.undo()
    assert window.store.state.settings.gradient.gamma == 5


def test_the_band_is_drawn_and_exported(window, scored, tmp_path):
    write_table(tmp_path / "curve.csv", scored())

    assert "Low,High" in (tmp_path / "curve.csv").read_text("utf-8")
    svg = to_bytes(window.exports.sheet(window.accuracy.card), "svg", 1).decode()
    assert 0.18 in [round(float(each), 2) for each in re.findall('fill-opacity="(.+?)"', svg)]


def test_one_click_sets_up_the_labs_sweep(window, scored, settle):
    axis = window.accuracy.follower.answer.curve.axis
    driving.click(window.accuracy.sweep)
    lab = settle()

    assert lab.tab is lab.sweep
    assert lab.sweep.form.sweep().ranges == (axis,)
    assert not window.accuracy.isVisible()


def test_folding_ends_the_work_and_is_remembered(window, scored, make_window, root):
    assert make_window(State(folder=root)).accuracy.is_open
    driving.click(window.accuracy.fold)
    window.store.set({"gradient.gamma": 2})

    assert not window.accuracy.busy
    assert not make_window().accuracy.is_open


def test_folding_frees_the_stages_without_the_collector(window, scored, qtbot):
    (stages,) = (weakref.ref(live._stages) for live in window.accuracy.follower._sets.values())

    driving.click(window.accuracy.fold)

    qtbot.waitUntil(lambda: stages() is None, timeout=20_000)


def test_scoring_stops_and_goes_on(window, scored):
    window.store.set({"gradient.gamma": 2})
    assert window.accuracy.card.figure.guide == 2
    driving.click(window.accuracy.stop)
    assert (window.accuracy.busy, window.accuracy.note.text()) == (False, "Stopped.")

    driving.click(window.accuracy.resume)
    assert 2 in scored().series[0].x


def test_a_folder_that_cannot_be_scored_is_explained_in_the_card(window, scored, answers, tmp_path):
    answers.append(write_stripes(tmp_path, per_class=1))
    window.accuracy.sets.activated.emit(len(SETS))
    scored()
    assert "too few images" in window.accuracy.failure.text()
    assert not window.banner.message

    window.accuracy.sets.activated.emit(1)
    assert window.store.state.folder == set_path(SETS[1])
    assert not window.accuracy.failure.isVisible()


def test_a_lesson_unfolds_it_and_presents_it_beside_the_figures(window, qtbot, tmp_path):
    path = tmp_path / "lesson.toml"
    start = 'format = "kdviewer lesson"\nversion = 1\ntitle = "T"\n'
    path.write_text(start + '[[step]]\ntext = "Drag."\nfocus = "accuracy"\n')
    card = window.accuracy
    window.documents.take_as_saved(None)
    window.lessons.begin(open_lesson(path))
    assert card.is_open
    assert card.property("lit")

    window.view_mode.toggle_presentation()
    qtbot.waitUntil(lambda: card.follower.is_current)
    assert card.isVisible()
    assert not window.side.isVisible()
    assert card.height() == window.pages.height()


def test_the_first_page_is_drawn_before_numba_is_imported():
    script = """
import sys
from PyQt6.QtCore import QEventLoop
from kdviewer.gui.app import start_qt
application = start_qt()
from kdviewer.gui.shell.window import Window
from kdviewer.workspace.state import State
window = Window(State())
window.accuracy.set_open(True)
window.show()
while not (window.pages.view and window.pages.view.numbers):
    application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
print("numba" in sys.modules, window.accuracy.busy)
window.shut_down()
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)

    assert output.split() == ["False", "True"]

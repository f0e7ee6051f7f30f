"""Playing, recording and editing lessons."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from driving import click, drop, press
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import kdviewer as kd
from kdviewer.figures.zoom import Zoom
from kdviewer.gui.host.player import Player
from kdviewer.gui.plots.card import Card
from kdviewer.workspace.lessons.file import open_lesson

WRITTEN = """
format = "kdviewer lesson"
version = 2
title = "Mine"
[[step]]
text = 'The error is **{{worst_error}}** at $\\gamma$ = {{gradient.gamma}}.'
show = ["worst"]
[[step]]
ask = "And at 50?"
text = "Larger."
set.gradient.gamma = 50
show = ["curves", "gaps"]
hide = ["worst"]
focus = "gaps"
[[step]]
page = "dictionary"
set.dictionary.iterations = 2
play = true
text = "Watch."
"""


@pytest.fixture
def lessons(window, settle, tmp_path):
    (tmp_path / "mine.toml").write_text(WRITTEN)
    drop(window, tmp_path / "mine.toml")
    settle()
    return window.lessons


@pytest.fixture
def editor(window, lessons):
    click(window.staging.panel.edit)
    return window.staging.editor


def words(window):
    return window.staging.panel.text.document.toPlainText()


def texts(lessons):
    return [step.text[:6] for step in lessons.lesson.steps]


def test_a_step_shows_only_its_figures_until_the_lesson_ends(window, lessons):
    grid = window.pages.view.grid
    assert grid.in_front() == ["worst"]
    assert grid.cards["worst"].size() == grid.size()

    click(window.staging.panel.all_figures)
    assert len(grid.in_front()) > 1
    lessons.go(2)
    assert grid.in_front() == ["curves", "gaps"]
    lessons.end()
    assert "basis" in grid.in_front()
    assert not any(card.property("lit") for card in window.findChildren(Card))


def test_numbers_in_the_text_follow_the_page(window, lessons, settle):
    before = words(window)
    window.store.set({"gradient.gamma": 20})
    number = settle().numbers[0].text

    assert words(window) == f"The error is {number} at \ufffc = 20." != before


def test_a_student_predicts_before_the_answer_and_cannot_change_it_after(window, lessons):
    panel, grid = window.staging.panel, window.pages.view.grid
    press(window, "PgDown")
    assert (words(window), window.store.state.settings.gradient.gamma) == ("Predict: And at 50?", 5)
    assert grid.cards["worst"].veil.isVisible()
    assert not window.pages.view.number_line.isVisible()

    QTest.keyClicks(window.focusWidget(), "<b>smaller")
    QTest.keyClick(window.focusWidget(), Qt.Key.Key_Return)

    assert (words(window), panel.predicted.text()) == ("Larger.", "You predicted: <b>smaller")
    press(window, "PgUp")
    assert not panel.prediction.isVisible()


def test_paging_and_playing_leave_nothing_to_save(window, lessons, settle, monkeypatch):
    monkeypatch.setattr(Player, "_tick", lambda _: None)  # A playback never ends by itself.
    for _ in range(3):
        press(window, "PgDown")
    player = settle().player
    assert player.playing
    player.pause()
    window.store.set({"view.iteration": 1})

    assert not window.documents.unsaved
    assert not lessons.unsaved


def test_each_edit_can_be_undone_and_a_moved_step_changes_no_other(window, lessons, editor):
    first = lessons.lesson
    editor.steps.setCurrentRow(1)
    seen = [lessons.lesson]
    for name in "up", "duplicate", "down", "delete":
        click(editor.buttons[name])
        seen.append(lessons.lesson)

    assert seen[1].steps == (first.steps[1], first.steps[0], first.steps[2])
    assert [len(lesson.steps) for lesson in seen] == [3, 3, 4, 4, 3]
    assert editor.steps.count() == 3
    for earlier in reversed(seen[:-1]):
        press(window, "Ctrl+Z")
        assert lessons.lesson == earlier
    assert not lessons.unsaved


def test_typing_shows_at_once_keeps_the_page_and_undoes_as_one(window, lessons, editor):
    window.store.set({"gradient.gamma": 9})
    editor.text.setFocus()
    editor.text.selectAll()

    QTest.keyClicks(editor.text, "A *typo*")

    assert (words(window), window.store.state.settings.gradient.gamma) == ("A typo", 9)
    press(window, "Ctrl+Z")
    assert texts(lessons)[0] == editor.text.toPlainText()[:6] == "The er"


def test_figures_are_shown_lit_and_hidden_by_clicking(window, lessons, editor, qapp):
    grid, buttons = window.pages.view.grid, editor.figures.buttons
    qapp.processEvents()
    click(buttons["Show", "basis"])
    click(buttons["Light", "basis"])
    assert (grid.in_front(), grid.cards["basis"].property("lit")) == (["basis", "worst"], True)

    lessons.go(1)
    click(buttons["Hide", "worst"])
    assert lessons.step.hide == ()
    assert not grid.cards["worst"].veil.isVisible()


def test_each_step_gets_a_thumbnail_of_its_own(editor, qtbot):
    qtbot.waitUntil(lambda: not editor.steps.runner.busy)

    icons = [editor.steps.item(row).icon().pixmap(88, 46).toImage() for row in range(3)]

    assert all(icon.width() > 1.5 * icon.height() for icon in icons)
    assert icons[0] != icons[1] != icons[2]


def test_a_recorded_step_comes_back_as_it_was_without_its_image_file(
    window, settle, answers, tmp_path
):
    photo = shutil.copy(kd.photo_path("camera"), tmp_path / "mine.png")
    drop(window, photo)
    grid = settle().grid
    click(window.menus.buttons["pin"])
    window.store.set({"gradient.gamma": 20})
    grid.looking.set_zooms({"photo": Zoom(0.1, 0.6, 0.2, 0.7)})
    grid.enlarge(grid.cards["heat"])
    settle()
    press(window, "Ctrl+R")
    QTest.keyClicks(window.focusWidget(), "Look")
    recorded = grid.cards["heat"].figure
    answers += ["Save", tmp_path / "mine.toml", "Discard"]
    assert window.lessons.end()
    grid.enlarge(None)
    grid.looking.set_zooms({"photo": None})
    window.menus.actions["clear_pins"].trigger()
    settle("kernels")
    photo.unlink()

    drop(window, tmp_path / "mine.toml")
    settle()

    shown = grid.cards["heat"].figure
    assert (words(window), grid.in_front()) == ("Look", ["heat"])
    assert grid.cards["heat"].view.places()[0].view == Zoom(0.1, 0.6, 0.2, 0.7)
    assert np.allclose(shown.tiles[0].image, recorded.tiles[0].image, atol=0.02)
    assert np.array_equal(shown.pinned[0].image, recorded.pinned[0].image)


def test_recording_again_keeps_the_words(window, lessons, editor):
    window.store.set({"gradient.grid": 9})

    click(editor.buttons["again"])

    assert lessons.step.shot.state.settings.gradient.grid == 9
    assert lessons.lesson.steps[1].shot.state.settings.gradient.grid == 25
    assert (texts(lessons)[0], lessons.step.shot.show) == ("The er", ("worst",))


def test_a_lesson_being_written_comes_back_after_a_crash(window, make_window, qtbot):
    window.lessons.protect(recover=True)
    press(window, "Ctrl+R")
    QTest.keyClicks(window.focusWidget(), "Unsaved")
    recovery = window.lessons._recovery
    qtbot.waitUntil(
        lambda: recovery.path.exists() and "Unsaved" in recovery.path.read_text("utf-8")
    )
    recovery._lock.unlock()  # As if its process had gone

    other = make_window()
    other.lessons.protect(recover=True)
    qtbot.waitUntil(lambda: other.settled)

    assert (other.lessons.lesson, other.lessons.unsaved) == (window.lessons.lesson, True)
    assert other.staging.editor.isVisible()


def test_a_version_1_lesson_plays_with_its_whole_page(window, settle):
    path = Path(__file__).parents[1] / "stored" / "lesson.toml"
    drop(window, path)
    settle()
    window.lessons.go(2)

    assert len(settle().grid.in_front()) > 1
    assert words(window) == open_lesson(path).steps[1].text
    assert window.store.state.settings.gradient.gamma == 9

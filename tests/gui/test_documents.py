import shutil

import pytest
from driving import click, drop, enter, numbers, press
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QFileDialog, QLineEdit, QPlainTextEdit

import kdviewer as kd
from kdviewer.gui.host.player import Player
from kdviewer.gui.plots.card import Card
from kdviewer.workspace.file import open_workspace
from kdviewer.workspace.lessons import bundled_lessons, open_lesson


@pytest.fixture
def own_photo(window, settle, tmp_path):
    path = tmp_path / "mine.png"
    shutil.copy(kd.photo_path("camera"), path)
    drop(window, path)
    settle()
    return path


def test_unsaved_work_is_asked_about(window, answers, tmp_path):
    window.store.set({"gradient.gamma": 7})
    assert window.isWindowModified()

    answers.append(None)
    assert not window.close()
    answers += ["Save", None]
    assert not window.close()
    answers += ["Save", tmp_path / "nowhere" / "work.kdv"]
    assert not window.close()
    assert "not saved" in window.banner.message
    answers += ["Save", tmp_path / "work.kdv"]
    assert window.close()
    assert open_workspace(tmp_path / "work.kdv") == window.store.state


def test_the_real_dialogs_ask_and_add_the_suffix(window, qapp, tmp_path):
    def name_the_file():
        dialog = qapp.activeModalWidget()
        if isinstance(dialog, QFileDialog) and dialog.isActiveWindow():
            enter(dialog.findChild(QLineEdit, "fileNameEdit"), str(tmp_path / "typed"))
        else:
            QTimer.singleShot(10, name_the_file)

    def choose_save():
        QTimer.singleShot(0, name_the_file)
        click(qapp.activeModalWidget().defaultButton())

    window.store.set({"gradient.gamma": 7})
    QTimer.singleShot(0, choose_save)

    assert window.close()
    assert (tmp_path / "typed.kdv").exists()


def test_a_missing_image_is_relinked(window, settle, answers, own_photo, tmp_path):
    answers.append(tmp_path / "work.kdv")
    press(window, "Ctrl+S")
    moved = own_photo.rename(tmp_path / "moved.png")

    answers += ["Locate it…", moved]
    drop(window, tmp_path / "work.kdv")
    settle()

    assert window.store.state.inputs.photo.path == moved
    assert window.documents.unsaved


def test_a_damaged_workspace_leaves_the_state_alone(window, settle, tmp_path):
    (tmp_path / "bad.kdv").write_text('{"format": "kdviewer workspace", "version": 1, "page": 3}')
    before = window.store.state

    drop(window, tmp_path / "bad.kdv")
    settle()

    assert "bad.kdv: page" in window.banner.message
    assert window.store.state == before


def test_a_running_windows_copy_is_not_taken_for_a_crashed_one(window, make_window, qtbot):
    window.documents.protect(recover=True)
    window.store.set({"gradient.gamma": 7})
    qtbot.waitUntil(window.documents.recovery.path.exists)

    other = make_window()
    other.documents.protect(recover=True)

    assert other.settled
    assert other.store.state.settings.gradient.gamma == 5


@pytest.mark.parametrize("path", bundled_lessons(), ids=lambda path: path.stem)
def test_a_lesson_plays_and_its_claims_hold(path, window, settle, monkeypatch):
    monkeypatch.setattr(Player, "_tick", lambda _: None)  # A playback never ends by itself.
    lesson = open_lesson(path)
    window.menus.actions[f"lesson.{path.stem}"].trigger()
    settle()
    assert sum(bool(step.ask) for step in lesson.steps) >= 2

    for step in lesson.steps:
        if step is not lesson.steps[0]:
            press(window, "PgDown")
        if step.ask:
            assert window.lessons.text.text().startswith("Predict")
            cards = window.pages.view.grid.cards
            assert {key for key in cards if cards[key].veil.isVisible()} == set(step.hide)
            press(window, "PgDown")
        view = settle()
        if step.play:
            assert view.player.playing
            QTest.keyClick(view.player.slider, Qt.Key.Key_End)
            settle()
        assert not window.banner.message
        assert window.store.state == step.state
        for name, claimed in step.claims.items():
            assert claimed in step.text
            last_digit = 10 ** -len(claimed.partition(".")[2])
            assert numbers(window)[name] == pytest.approx(
                float(claimed.replace(",", "")), abs=0.6 * last_digit
            ), step.text

    press(window, "PgUp")
    assert window.lessons.step != lesson.steps[-1]
    window.lessons.end()
    assert not any(card.property("lit") for card in window.findChildren(Card))


def test_a_recorded_lesson_opens_without_its_image_file(window, qapp, answers, own_photo, tmp_path):
    def record(text):
        def fill_in():
            dialog = qapp.activeModalWidget()
            QTest.keyClicks(dialog.findChild(QPlainTextEdit), text)
            dialog.accept()

        QTimer.singleShot(0, fill_in)
        window.menus.actions["record_step"].trigger()

    record("First <b>look</b>")
    window.store.set({"gradient.gamma": 7})
    record("A mistake")
    window.menus.actions["delete_step"].trigger()
    window.store.set({"gradient.gamma": 7})
    record("Now sharper")
    answers += ["Save", tmp_path / "mine.toml"]
    assert window.lessons.end()
    pixels = kd.working_image(own_photo, 300)
    own_photo.unlink()

    first, second = open_lesson(tmp_path / "mine.toml").steps

    assert (first.text, second.text) == ("First <b>look</b>", "Now sharper")
    assert [step.state.settings.gradient.gamma for step in (first, second)] == [5, 7]
    assert abs(second.state.inputs.working().pixels - pixels).max() < 1e-5

"""The lab's choices are part of the state: saved, recovered and undone."""

from dataclasses import replace

import pytest
from driving import click, drop, enter, go_to, press, type_in
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from tiny_sets import write_stripes, write_table

from kdviewer.features.methods import METHODS
from kdviewer.params.tuning import Holdout
from kdviewer.workspace.file import open_workspace
from kdviewer.workspace.lab import LabSettings, RangeSettings, SweepSettings
from kdviewer.workspace.lessons.steps import Lesson, Shot, Step
from kdviewer.workspace.state import State


@pytest.fixture
def state(tmp_path):
    return State(page="lab", folder=write_stripes(tmp_path / "set"))


@pytest.fixture
def window(make_window, state):
    return make_window(state)


@pytest.fixture
def lab(window):
    return window.pages.view


def checked(buttons):
    return [name for name, button in buttons.items() if button.isChecked()]


def test_every_choice_comes_back_from_a_workspace(
    window, lab, make_window, answers, tmp_path, qtbot
):
    window.resize(1280, 720)
    enter(lab.settings.boxes["splits"], "2")
    click(lab.settings.quick)
    enter(lab.settings.boxes["subset"], "6")
    runs = go_to(lab, lab.runs)
    for chip in runs.chips["pixels"], runs.chips["hmp"], runs.join:
        click(chip)
    click(go_to(lab, lab.experiments).choices["size"])
    form = go_to(lab, lab.sweep).form
    QTest.keyClick(form.method, Qt.Key.Key_Down)
    click(form.search)
    click(form.add)
    QTest.keyClick(form.rows[1].scale, Qt.Key.Key_End)
    type_in(form.rows[1].values, "1, 20")
    type_in(form.trials, "7")
    type_in(form.rows[0].high, "1e")  # Half-typed
    answers.append(tmp_path / "work.kdv")
    press(window, "Ctrl+S")
    assert window.width() == 1280

    other = make_window()
    drop(other, tmp_path / "work.kdv")
    qtbot.waitUntil(lambda: other.settled)

    again = other.pages.view
    assert other.store.state == window.store.state
    assert not other.documents.unsaved
    assert again.session.holdout == Holdout(splits=2, subset=6)
    assert [box.text() for box in again.settings.boxes.values()] == ["auto", "6", "2", "0"]
    assert checked(go_to(again, again.runs).chips) == ["hog", "kdes-g", "hmp"]
    assert again.runs.join.isChecked()
    assert checked(go_to(again, again.experiments).choices) == ["size"]
    shown = go_to(again, again.sweep).form
    assert shown.method.currentText() == form.method.currentText() != "kdes-g"
    assert (shown.search.isChecked(), shown.trials.text()) == (True, "7")
    assert [row.isVisible() for row in shown.rows] == [True, True, False, False]
    assert (shown.rows[0].high.text(), shown.rows[1].values.text()) == ("1e", "1, 20")
    assert shown.rows[1].values.isVisible()
    assert "not '1e'" in again.sweep.starter.hint.text()


def test_typing_in_one_box_undoes_as_one_step(window, lab):
    row = go_to(lab, lab.sweep).form.rows[0]
    before = row.low.text(), row.high.text()
    type_in(row.low, "0.25")
    type_in(row.high, "19")
    QTest.keyClick(row.high, Qt.Key.Key_Left)
    QTest.keyClicks(row.high, "23")
    assert row.high.text() == "1239"

    press(window, "Ctrl+Z")
    assert (row.low.text(), row.high.text()) == ("0.25", before[1])
    press(window, "Ctrl+Z")
    assert (row.low.text(), row.high.text()) == before
    assert not window.documents.unsaved


def test_the_images_are_split_again_after_an_undo(window, lab, settle):
    box = lab.settings.boxes["splits"]
    type_in(box, "2")
    window.store.set({"svm.c": 3})  # A redraw must not wipe what is typed.
    QTest.keyClick(box, Qt.Key.Key_Return)
    assert len(settle().session.data.validation) == 2

    press(window, "Ctrl+Z")

    assert (len(settle().session.data.validation), box.text()) == (3, "3")
    assert lab.tab is lab.data


def test_choices_are_in_the_copy_that_outlives_a_crash(window, lab, qtbot):
    window.documents.protect(recover=False)

    click(go_to(lab, lab.runs).chips["hog"])

    qtbot.waitUntil(window.documents.recovery.path.exists)
    assert open_workspace(window.documents.recovery.path).lab.methods == ("pixels", "kdes-g")


def test_lesson_steps_keep_the_choices(window, state):
    window.lessons.begin(Lesson("Two", (Step(Shot(state), "One"), Step(Shot(State()), "Two"))))
    lab = window.pages.view
    click(go_to(lab, lab.runs).join)

    press(window, "PgDown")

    assert window.store.state == State(folder=state.folder, lab=LabSettings(join=True))


def test_unknown_names_are_passed_over(make_window, state):
    sweep = SweepSettings(method="gone", ranges=(RangeSettings(path="gone"),) * 9)
    stored = LabSettings(methods=("gone", "hog"), sweep=sweep, experiment="gone")

    lab = make_window(replace(state, lab=stored)).pages.view

    assert go_to(lab, lab.runs).methods == ["hog"]
    assert go_to(lab, lab.sweep).form.sweep().paths == ["gradient.gamma", "svm.c"]
    assert len(checked(go_to(lab, lab.experiments).choices)) == 1


def test_many_methods_wrap_in_a_small_window(make_window, state, monkeypatch, qapp):
    for number in range(12):
        monkeypatch.setitem(METHODS, f"method-{number}", METHODS["hog"])
    window = make_window(state)
    window.resize(1280, 720)

    runs = go_to(window.pages.view, window.pages.view.runs)
    qapp.processEvents()

    assert (window.width(), window.height()) == (1280, 720)
    for chip in *runs.chips.values(), runs.join:
        assert chip.width() >= chip.sizeHint().width()
        assert chip.parentWidget().rect().contains(chip.geometry())


def test_a_table_of_labels_is_chosen_stored_cleared_and_undone(
    window, lab, state, settle, answers, tmp_path
):
    table = write_table(state.folder, tmp_path / "labels.csv")
    answers.extend([table, tmp_path / "work.kdv"])

    click(lab.settings.choose_labels)
    assert settle().session.data.folder.classes == ("FLAT", "RISING", "STEEP")
    assert "labels.csv labels 30 images" in lab.data.notes.text()
    press(window, "Ctrl+S")
    assert '"labels": "labels.csv"' in (tmp_path / "work.kdv").read_text("utf-8")
    assert open_workspace(tmp_path / "work.kdv").labels == table

    click(lab.settings.clear_labels)
    assert settle().session.data.folder.classes[0] == "flat"
    assert not lab.data.notes.isVisible()
    press(window, "Ctrl+Z")
    assert settle().session.data.folder.classes[0] == "FLAT"

    drop(window, write_stripes(tmp_path / "other"))
    assert window.store.state.labels is None

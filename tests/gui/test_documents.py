import shutil

import pytest
from driving import click, drop, enter, press
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFileDialog, QLineEdit

import kdviewer as kd
from kdviewer.workspace.file import open_workspace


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

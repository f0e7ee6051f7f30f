import os
import shutil

import pytest
from driving import click, drop, enter, press
from PIL import Image
from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QFileDialog, QLineEdit

import kdviewer as kd
from kdviewer.io.image.sources import file_photo
from kdviewer.workspace.file import open_workspace, save_workspace
from kdviewer.workspace.state import State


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


def test_opening_a_workspace_starts_a_new_history(window, settle, answers, tmp_path):
    save_workspace(tmp_path / "b.kdv", State().with_values({"gradient.gamma": 9}))
    window.store.set({"gradient.gamma": 7})
    answers.append("Discard")
    drop(window, tmp_path / "b.kdv")
    settle()

    press(window, "Ctrl+Z")

    assert (window.store.state.settings.gradient.gamma, window.documents.unsaved) == (9, False)


def test_a_workspace_that_changed_on_disk_is_replaced_only_on_request(window, answers, tmp_path):
    answers.append(path := tmp_path / "work.kdv")
    assert window.documents.save()
    assert window.documents.save()
    save_workspace(path, theirs := State().with_values({"gradient.gamma": 9}))

    answers += [None, "Save as…", tmp_path / "mine.kdv"]
    assert not window.documents.save()
    assert window.documents.save()
    assert open_workspace(path) == theirs
    save_workspace(tmp_path / "mine.kdv", theirs)
    answers.append("Replace it")
    assert window.documents.save()
    assert open_workspace(tmp_path / "mine.kdv") == window.store.state


def test_a_pasted_image_outlives_its_temporary_file_and_goes_with_its_workspace(
    window, settle, answers, qapp, tmp_path
):
    qapp.clipboard().setImage(QImage(str(kd.photo_path("brick"))))
    press(window, "Ctrl+V")
    settle()
    photo = window.store.state.inputs.photo
    shutil.rmtree(photo.path.parent)
    save_workspace(tmp_path / "work.kdv", window.store.state)
    window.store.set({"image.max_size": 123})
    assert settle().grid.figures["image"].tiles[0].image.shape[0] == 123
    assert open_workspace(tmp_path / "work.kdv").inputs.photo.data == photo.data

    save_workspace(tmp_path / "other.kdv", State())
    answers.append("Discard")
    drop(window, tmp_path / "other.kdv")
    settle()

    assert not photo.path.exists()


def test_an_image_replaced_by_one_of_the_same_size_and_time_is_read_again(window, settle, tmp_path):
    for grey in 200, 250:
        Image.new("L", (40, 40), grey).save(path := tmp_path / "flat.bmp")
        os.utime(path, (0, 0))
        drop(window, path)

        assert settle().grid.figures["image"].tiles[0].image.max() == pytest.approx(grey / 255)


def test_bad_recovery_copies_are_set_aside_and_block_no_other(
    window, settle, answers, monkeypatch, tmp_path
):
    monkeypatch.setenv("KDVIEWER_STATE", str(tmp_path))
    (folder := tmp_path / "unsaved").mkdir()
    photo = shutil.copy(kd.photo_path("camera"), tmp_path / "mine.png")
    save_workspace(folder / "0.kdv", good := State().with_values({"gradient.gamma": 9}))
    save_workspace(folder / "1.kdv", State().with_photo(file_photo(photo)))
    (folder / "2.kdv").write_text("{")
    photo.write_text("no picture")
    for age in range(3):
        os.utime(folder / f"{age}.kdv", (age, age))

    answers.append(None)  # The image is not located.
    window.documents.protect(recover=True)
    settle()

    assert (window.store.state, window.documents.unsaved) == (good, True)
    assert sorted(path.name for path in (tmp_path / "unopened").iterdir()) == ["1.kdv", "2.kdv"]
    assert "unopened" in window.banner.message

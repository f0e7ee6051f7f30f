"""Every question that the window asks. File dialogs start where the last one ended."""

from pathlib import Path

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

_LAST_FOLDER = "last_folder"


def file_to_open(parent: QWidget, title: str, filters: str) -> Path | None:
    dialog = QFileDialog(parent, title, _start(), f"{filters};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def folder_to_open(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title, _start())
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return _chosen(dialog)


def file_to_save(parent: QWidget, title: str, name: str) -> Path | None:
    """`name` is the suggestion. Its suffix is added to a name that is typed without one."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, _start(), f"{suffix[1:].upper()} files (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    return _chosen(dialog)


def ask(parent: QWidget, question: str, *answers: str) -> str:
    """One of `answers`, the first being the default, or "" for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "kdviewer", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    clicked = box.clickedButton()
    return clicked.text() if clicked and clicked in buttons else ""


def _start() -> str:
    return str(QSettings().value(_LAST_FOLDER, str(Path.cwd())))


def _chosen(dialog: QFileDialog) -> Path | None:
    accepted = dialog.exec()
    dialog.deleteLater()
    if not accepted:
        return None
    path = Path(dialog.selectedFiles()[0])
    QSettings().setValue(_LAST_FOLDER, str(path.parent))
    return path

"""Running one of kdviewer's own modules in a process of its own."""

import sys
from pathlib import Path

from PyQt6.QtCore import QProcess, QProcessEnvironment

import kdviewer


def start_module(process: QProcess, module: str, *arguments: str) -> None:
    environment = QProcessEnvironment.systemEnvironment()
    environment.insert("PYTHONIOENCODING", "utf-8")
    process.setProcessEnvironment(environment)
    # `-m` looks here first, and must not find a user's own file that is named like a module.
    process.setWorkingDirectory(str(Path(kdviewer.__file__).parents[1]))
    process.start(sys.executable, ["-m", module, *arguments])


def end(process: QProcess) -> None:
    process.blockSignals(True)
    process.kill()
    process.waitForFinished()

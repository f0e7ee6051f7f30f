import os

import pytest
from hypothesis import settings
from PyQt6.QtCore import QSettings

import kdviewer as kd

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def photo():
    """A small colour photograph with edges, texture and smooth areas."""
    return kd.read_image(kd.photo_path("astronaut"))[40:232:3, 150:390:3].copy()


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep tests, and the commands that they start, out of the user's caches and settings."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in "KDVIEWER_CACHE", "KDVIEWER_STATE", "XDG_CONFIG_HOME":
            patch.setenv(variable, str(tmp_path_factory.mktemp(variable.lower())))
        # Windows and macOS ignore that last variable, and keep Qt's settings in a registry.
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, os.environ["XDG_CONFIG_HOME"]
        )
        yield

"""The application's name, by which the desktop shows it and Qt files its settings."""

from PyQt6.QtCore import QCoreApplication, QSettings

_NAME = "kdviewer"


def name_application() -> None:
    """Unnamed, it is "python" on Windows and macOS. Settings stored under that name are kept."""
    QCoreApplication.setOrganizationName(_NAME)
    unnamed = QSettings()
    QCoreApplication.setApplicationName(_NAME)
    named = QSettings()
    for settings in unnamed, named:
        settings.setFallbacksEnabled(False)  # macOS would list its own settings too.
    if not named.allKeys():
        for key in unnamed.allKeys():
            named.setValue(key, unnamed.value(key))

"""Giving freed memory back to the system, which glibc does not do by itself."""

import ctypes
import platform

from PyQt6.QtCore import QObject, QTimer

_M_ARENA_MAX = -8  # From malloc.h
_TRIM_MILLISECONDS = 2000


def return_freed_memory(application: QObject) -> None:
    """Call this before threads start, or each keeps a heap of its own at its largest size."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)
        timer = QTimer(application)
        timer.timeout.connect(lambda: libc.malloc_trim(0))
        timer.start(_TRIM_MILLISECONDS)

"""Keeping the window small, without making it pause."""

import ctypes
import gc
import platform

from PyQt6.QtCore import QObject, QTimer

_M_ARENA_MAX = -8  # From malloc.h
_TRIM_MILLISECONDS = 250


def return_freed_memory(application: QObject) -> None:
    """glibc does not do so by itself. Call this before threads start, or each keeps a heap."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)
        timer = QTimer(application)
        timer.timeout.connect(lambda: libc.malloc_trim(0))
        timer.start(_TRIM_MILLISECONDS)


def spare_lasting_objects() -> None:
    """Once all is imported, let the collector pass over it. Each visit would pause the window."""
    gc.collect()
    gc.freeze()

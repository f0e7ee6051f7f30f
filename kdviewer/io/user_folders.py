"""The folders in which kdviewer keeps files of its own accord."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be computed again."""
    return Path(os.environ.get("KDVIEWER_CACHE") or platformdirs.user_cache_path("kdviewer"))


def state_folder() -> Path:
    """For studies and unsaved work."""
    return Path(os.environ.get("KDVIEWER_STATE") or platformdirs.user_state_path("kdviewer"))

"""The folders in which kdviewer keeps files of its own accord.

One that cannot be written has a stand-in among the temporary files.
"""

import errno
import hashlib
import logging
import os
import secrets
import stat
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

_STATE_NOTE = "kdviewer: %s cannot be written, so runs and unsaved work are kept in %s."


def cache_folder(*inside: str) -> Path:
    """For what can be computed again."""
    root = os.environ.get("KDVIEWER_CACHE") or platformdirs.user_cache_path("kdviewer")
    return _usable(Path(root, *inside))


def state_folder() -> Path:
    """For studies and unsaved work."""
    wanted = Path(os.environ.get("KDVIEWER_STATE") or platformdirs.user_state_path("kdviewer"))
    return _usable(wanted, _STATE_NOTE)


@cache
def _usable(wanted: Path, note: str = "") -> Path:
    if _is_writable(wanted):
        return wanted
    try:
        stand_in = _stand_in(wanted)
    except OSError:
        return wanted  # Whatever needs to write there will say why it cannot.
    if note:
        logging.getLogger(__name__).warning(note, wanted, stand_in)
    return stand_in


def _is_writable(folder: Path) -> bool:
    """By trying, since `os.access` knows nothing of Windows' permissions."""
    probe = folder / f".{secrets.token_hex(8)}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        return error.errno == errno.ENOSPC  # A full disk still holds the user's runs.
    return True


def _stand_in(wanted: Path) -> Path:
    """The same for all of a user's processes, so that they share it and a sweep resumes."""
    user = os.getuid() if hasattr(os, "getuid") else 0  # Windows has a temporary folder for each.
    name = hashlib.sha256(ascii((user, str(wanted.absolute()))).encode()).hexdigest()[:12]
    folder = Path(tempfile.gettempdir()) / f"kdviewer-{name}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    is_own = stat.S_ISDIR(status.st_mode) and status.st_uid == user
    return folder if is_own else Path(tempfile.mkdtemp(prefix="kdviewer-"))

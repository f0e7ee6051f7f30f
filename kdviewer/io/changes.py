"""Telling whether a file has changed: surely by its digest, or quickly by its stamp."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

Stamp = tuple[int, int]  # A file's bytes, and a number that changes when it is written or replaced


def file_digest(path: Path) -> str:
    """Of the bytes, since a file can change and keep its size and time."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stamp_of(source: object) -> Stamp:
    """Zeros for an array, or for a file that is gone."""
    with suppress(OSError):  # Reading the file will say what is wrong.
        if isinstance(source, Path):
            status = source.stat()
            # A copy can keep the time of writing, but not `ctime`. On Windows that is the time of
            # creation, which a new file inherits from the one it replaces, so its number counts.
            number = status.st_ino if os.name == "nt" else 0
            return status.st_size, hash((status.st_mtime_ns, status.st_ctime_ns, number))
    return 0, 0

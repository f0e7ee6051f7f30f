"""Data with no file of its own, such as a pasted image.

It lives in memory, and in the workspace or lesson that holds it. Readers need a path, so it is lent
a temporary file, which is written again whenever it is missing.
"""

import hashlib
import threading
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from kdviewer.io.writing import atomic_write

# On Windows, a second writer could not replace the file that the first one reads.
_writing = threading.Lock()


def embedded_path(data: bytes) -> Path:
    return Path(_folder().name) / hashlib.sha256(data).hexdigest()[:32]


def readable(path: Path, data: bytes | None) -> Path:
    if data is None:
        return path
    with _writing:
        if not path.exists():
            path.parent.mkdir(0o700, exist_ok=True)
            with atomic_write(path) as file:
                file.write(data)
    return path


def discard_embedded(kept: Collection[Path] = ()) -> None:
    """Delete the temporary files, but for those that are kept."""
    for path in Path(_folder().name).glob("[!.]*") if _folder.cache_info().currsize else ():
        if path not in kept:
            with suppress(OSError):  # Windows keeps a file that is being read.
                path.unlink()


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="kdviewer-", ignore_cleanup_errors=True)

"""Results of slow stages, kept on disk under a digest of all that decides them.

Entries are never invalidated: a change to an image, a parameter or the code gives a new key.
Several processes may share the folder.
"""

import hashlib
import os
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import kdviewer
from kdviewer.core.arrays import Arrays, Floats
from kdviewer.errors import InputError
from kdviewer.io.formats import atomic_write, read_npz, write_npz
from kdviewer.io.user_folders import cache_folder

LIMIT = 8 * 10**9
_FORMAT = "kdviewer stage"
_ABANDONED_SECONDS = 600  # A half-written file this old has lost its writer.


def cache_key(*inputs: object) -> str:
    """A digest of strings, numbers, parameter groups and other keys."""
    return hashlib.sha256(ascii((_code_digest(), inputs)).encode()).hexdigest()[:32]


@cache
def _code_digest() -> str:
    # All the source counts: a list of folders would serve stale features once one was left out.
    sources = sorted(Path(kdviewer.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


class FeatureFile:
    """A float32 matrix on disk. Indexing reads a copy, so only what is in use takes memory."""

    def __init__(self, path: Path, n_rows: int) -> None:
        self.key = path.stem
        self._file = path.open("rb")  # Held open, so that another process may evict it.
        weakref.finalize(self, self._file.close)
        self.shape = n_rows, path.stat().st_size // (4 * n_rows)

    def __getitem__(self, index: Any) -> Floats:
        chosen = np.asarray(np.memmap(self._file, np.float32, "r", shape=self.shape)[index])
        return chosen if chosen.flags.owndata else chosen.copy()


@dataclass(frozen=True)
class DiskCache:
    """A run may need more than `limit` bytes while it lasts; `trim` then restores the bound."""

    folder: Path = field(default_factory=lambda: cache_folder() / "stages")
    limit: int = LIMIT

    def arrays(self, key: str) -> Arrays | None:
        with suppress(FileNotFoundError, InputError):  # A damaged entry is computed again.
            return read_npz(self._used(f"{key}.npz"), _FORMAT, 1)[1]
        return None

    def keep(self, key: str, arrays: Arrays) -> Arrays:
        write_npz(self._new(f"{key}.npz"), _FORMAT, 1, {}, arrays)
        return arrays

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        found = self.arrays(key)
        return self.keep(key, compute()) if found is None else found

    def features(self, key: str, n_rows: int) -> FeatureFile | None:
        with suppress(FileNotFoundError):
            return FeatureFile(self._used(f"{key}.f32"), n_rows)
        return None

    @contextmanager
    def writing_features(self, key: str) -> Iterator[BinaryIO]:
        """A file for float32 rows, which `features` finds only once it is complete."""
        with atomic_write(self._new(f"{key}.f32")) as file:
            yield file

    def trim(self) -> None:
        """Delete the entries that were used longest ago, until the rest fit the limit."""
        entries = []
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                entries.append((path.stat(), path))
        kept = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            if path.suffix == ".tmp":
                evict = time.time() - status.st_mtime > _ABANDONED_SECONDS
            else:
                evict = kept + status.st_size > self.limit
                kept += 0 if evict else status.st_size
            if evict:
                with suppress(OSError):  # Windows keeps files that are open.
                    path.unlink()

    def _used(self, name: str) -> Path:
        os.utime(self.folder / name)
        return self.folder / name

    def _new(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / name

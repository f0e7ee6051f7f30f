"""Results of slow stages, kept on disk under a digest of all that decides them.

Entries are never invalidated: a change to an image, a parameter or the code gives a new key.
Each ends in a checksum, and a damaged one counts as missing. Processes may share the folder.
"""

import errno
import hashlib
import os
import secrets
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from imagecodecs import deflate_crc32

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.io.source_code import ALL_CODE
from kdviewer.io.user_folders import cache_folder

LIMIT = 8 * 10**9
_CHECKSUM_BYTES = 4
_CHUNK_BYTES = 2**18
_ABANDONED_SECONDS = 600  # A half-written file this old has lost its writer.


def cache_key(*inputs: object) -> str:
    """A digest of strings, numbers, parameter groups and other keys."""
    return hashlib.sha256(ascii((ALL_CODE, inputs)).encode()).hexdigest()[:32]


class FeatureFile:
    """A float32 matrix on disk. Indexing reads a copy, so only what is in use takes memory."""

    def __init__(self, key: str, file: BinaryIO, n_rows: int) -> None:
        self.key = key
        self._file = file  # Held open, so that another process may evict it.
        weakref.finalize(self, file.close)
        self.shape = n_rows, (file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES) // (4 * n_rows)

    def __getitem__(self, index: Any) -> Floats:
        chosen = np.asarray(np.memmap(self._file, np.float32, "r", shape=self.shape)[index])
        return chosen if chosen.flags.owndata else chosen.copy()


@dataclass(frozen=True)
class DiskCache:
    """A run may need more than `limit` bytes while it lasts; `trim` then restores the bound."""

    folder: Path = field(default_factory=lambda: cache_folder("stages"))
    limit: int = LIMIT

    def arrays(self, key: str) -> Arrays | None:
        if (file := self._intact(f"{key}.npz")) is None:
            return None
        with file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)

    def keep(self, key: str, arrays: Arrays) -> Arrays:
        with self._writing(f"{key}.npz") as file:
            np.savez(file, allow_pickle=False, **arrays)
        return arrays

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        found = self.arrays(key)
        return self.keep(key, compute()) if found is None else found

    def features(self, key: str, n_rows: int) -> FeatureFile | None:
        file = self._intact(f"{key}.f32")
        return FeatureFile(key, file, n_rows) if file else None

    def writing_features(
        self, key: str, n_rows: int, take: Callable[[FeatureFile], object]
    ) -> AbstractContextManager[BinaryIO]:
        """A file for float32 rows. Once complete it goes to `take`, unless it was just evicted."""
        return self._writing(
            f"{key}.f32", lambda path: take(FeatureFile(key, path.open("rb"), n_rows))
        )

    def trim(self) -> None:
        """Delete the entries that were used longest ago, until the rest fit the limit."""
        entries = []
        for path in self.folder.glob("*"):
            with suppress(OSError):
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

    def _intact(self, name: str) -> BinaryIO | None:
        """The entry, opened, if it is as it was written."""
        with suppress(OSError), ExitStack() as stack:
            file = stack.enter_context((self.folder / name).open("rb"))
            size = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
            if _checksum(name, file, size) == file.read():
                with suppress(OSError):  # It may be another user's.
                    os.utime(self.folder / name)
                file.seek(0)
                stack.pop_all()
                return file
        return None

    @contextmanager
    def _writing(self, name: str, use: Callable[[Path], object] = id) -> Iterator[BinaryIO]:
        """A file that becomes the entry once it is complete. `use` is told where it then lies."""
        path = draft = self.folder / f"{secrets.token_hex(8)}.tmp"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with draft.open("x+b") as file:
                yield file
                checksum = _checksum(name, file, file.seek(0, os.SEEK_END))
                file.seek(0, os.SEEK_END)
                file.write(checksum)
            with suppress(OSError):  # Windows replaces no open file. The draft serves as well.
                path = draft.replace(self.folder / name)
            with suppress(FileNotFoundError):
                use(path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            advice = "The disk is full. Free some space, or set KDVIEWER_CACHE to another folder"
            raise OSError(error.errno, advice, str(self.folder)) from error
        finally:
            with suppress(OSError):
                draft.unlink()


def _checksum(name: str, file: BinaryIO, size: int) -> bytes:
    """Of an entry's name and its first `size` bytes. libdeflate's CRC is faster than zlib's."""
    file.seek(0)
    value = deflate_crc32(name.encode())
    for start in range(0, size, _CHUNK_BYTES):
        value = deflate_crc32(file.read(min(_CHUNK_BYTES, size - start)), value)
    return value.to_bytes(_CHECKSUM_BYTES)

"""Writing a file whole or not at all, and never over an input."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.ending import unfinished_files


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error."""
    check_writable(path)
    target = Path(path).resolve()  # A link keeps pointing at the file.
    temporary = target.with_name(f".kdviewer-{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            unfinished_files[temporary] = file.raw.close
            with suppress(OSError):  # There may be no earlier file, or no modes on this disk.
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename not in (None, str(temporary)):
            raise  # It is about some other file, which the block was reading.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
        unfinished_files.pop(temporary, None)


def check_writable(path: StrPath) -> None:
    """Raise now, before long work, the OSError that writing to `path` is bound to end in."""
    target = Path(path).resolve()
    exists = target.exists()
    if exists and not target.is_file():
        code, reason = errno.EEXIST, "It exists and is not a file"
    elif not target.parent.is_dir():
        code, reason = errno.ENOENT, "Its folder does not exist"
    elif not os.access(target.parent, os.W_OK):
        code, reason = errno.EACCES, "Its folder is read-only"
    elif exists and not os.access(target, os.W_OK):
        code, reason = errno.EACCES, "The file is read-only"
    else:
        return
    raise OSError(code, reason, os.fspath(path))


def refuse_overwriting(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `output` is one of the input files, under whatever name."""
    target = Path(output)
    if not target.exists():
        return
    for source in inputs:
        if Path(source).exists() and target.samefile(source):
            raise InputError(f"Writing {output} would overwrite the input {source}.")

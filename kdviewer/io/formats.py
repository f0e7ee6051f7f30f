"""JSON, .npz and CSV as kdviewer writes them: versioned, and never pickled."""

import codecs
import csv
import json
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.writing import atomic_write
from kdviewer.progress import check_stop

MAX_JSON_BYTES = 256 * 2**20
MAX_NPZ_BYTES = 4 * 2**30

_METADATA = "metadata"
_FORMULA_STARTS = ("=", "+", "-", "@")


def relative(target: Path, holder: Path) -> str:
    """The path of `target` relative to the file `holder`, so that the two can move together."""
    start, end = holder.resolve().parent, target.parent.resolve() / target.name
    return Path(os.path.relpath(end, start) if end.anchor == start.anchor else end).as_posix()


def located(stored: str, holder: Path) -> Path:
    """Backslashes part folders, as on Windows, unless a file really has them in its name."""
    folder = holder.resolve().parent
    name = stored if (folder / stored).exists() else stored.replace("\\", "/")
    return Path(os.path.normpath(folder / name))


def write_json(path: StrPath, format_name: str, version: int, content: Mapping[str, Any]) -> None:
    """Write `content`, after the two keys `format` and `version`."""
    with atomic_write(path) as file:
        file.write(_encoded(format_name, version, content))


def read_json(path: StrPath, format_name: str, version: int) -> dict[str, Any]:
    """The content that `write_json` was given."""
    _check_bytes(path, Path(path).stat().st_size, MAX_JSON_BYTES)
    return _decoded(path, format_name, version, Path(path).read_bytes())


def write_npz(
    path: StrPath,
    format_name: str,
    version: int,
    metadata: Mapping[str, Any],
    arrays: Mapping[str, ArrayLike],
) -> None:
    """Write named arrays, and one more, `metadata`, that holds JSON as `write_json` writes it."""
    header = np.array(_encoded(format_name, version, metadata))
    _check_bytes(path, sum(np.asarray(array).nbytes for array in arrays.values()), MAX_NPZ_BYTES)
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **{_METADATA: header}, **arrays)


def read_npz(
    path: StrPath, format_name: str, version: int, max_bytes: int = MAX_NPZ_BYTES
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The metadata and arrays that `write_npz` was given, if they inflate to within `max_bytes`."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = {item.filename.removesuffix(".npy"): item for item in archive.infolist()}
                if _METADATA not in members:
                    raise InputError(f"{path} is not a {format_name} file.")
                _check_bytes(path, members[_METADATA].file_size, MAX_JSON_BYTES)
                header = _read_array(archive, members.pop(_METADATA)).tobytes()
                metadata = _decoded(path, format_name, version, header)
                _check_bytes(path, sum(item.file_size for item in members.values()), max_bytes)
                arrays = {name: _read_array(archive, item) for name, item in members.items()}
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib and numpy each have their own.
            raise InputError(f"{path} is damaged, or not a {format_name} file: {error}") from error
    return metadata, arrays


def npz_format(path: StrPath) -> object:
    """The format that a file of `write_npz` says it has. For any other file, None."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:  # Each library has its own errors.
        if (member := archive.getinfo(f"{_METADATA}.npy")).file_size <= MAX_JSON_BYTES:
            return json.loads(_read_array(archive, member).tobytes())["format"]
    return None


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic_write(path) as file:
        # Without the byte order mark, Excel misreads all but ASCII.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "backslashreplace"))
        for row in chain([header], rows):
            check_stop()
            writer.writerow(map(_as_cell, row))


def write_rows(path: StrPath, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write a table whose rows name their columns."""
    write_csv(path, list(rows[0]) if rows else [], (row.values() for row in rows))


def _as_cell(value: Any) -> Any:
    is_text = isinstance(value, str | os.PathLike)
    return f"'{value}" if is_text and str(value).lstrip().startswith(_FORMULA_STARTS) else value


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _check_bytes(path: StrPath, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{path} holds {size / 2**20:,.0f} MiB, and the limit is {limit / 2**20:,.0f} MiB."
        )


def _encoded(format_name: str, version: int, content: Mapping[str, Any]) -> bytes:
    document = dict(format=format_name, version=version, **content)
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    # File names that are not UTF-8 hold lone surrogates, which this turns into JSON escapes.
    return f"{text}\n".encode(errors="backslashreplace")


def _decoded(path: StrPath, format_name: str, version: int, data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or not a {format_name} file: {error}") from error
    return check_format(path, format_name, version, document)


def check_format(path: StrPath, format_name: str, version: int, document: Any) -> dict[str, Any]:
    """A parsed document without its keys `format` and `version`. Older versions pass too."""
    found = document.pop("format", None) if isinstance(document, dict) else None
    if found != format_name:
        actual = f": its format is {found!r:.60}" if found else ""
        raise InputError(f"{path} is not a {format_name} file{actual}.")
    stored = document.pop("version", None)
    if type(stored) is int and stored > version:
        raise InputError(
            f"{path} comes from a newer kdviewer: its version is {stored}, and this one reads "
            f"versions up to {version}."
        )
    if type(stored) is not int or stored < 1:
        raise InputError(f"{path} is damaged: its version is {stored!r:.60}, not 1 or higher.")
    return dict(document)

"""Which files are images, which class and part each belongs to, and which are left out."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.dataset.names import Part, counted, some_of
from kdviewer.io.dataset.tree import Folder


@dataclass(frozen=True)
class Skipped:
    """A file that is left out of a set."""

    path: Path
    reason: str


class LabelledFile(NamedTuple):
    path: Path
    label: str  # As it is spelt. Empty until a table gives it.
    part: Part = Part.TRAIN
    group: str = ""


@dataclass
class Layout:
    """A data set as far as it is known. Each step of reading revises it and notes what it did."""

    root: Path
    files: list[LabelledFile] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)  # Empty if the folders give the labels
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, paths: Iterable[Path], reason: str) -> None:
        left_out = dict.fromkeys(paths)
        if left_out:
            self.files = [file for file in self.files if file.path not in left_out]
            self.skipped += [Skipped(path, reason) for path in left_out]

    def name(self, path: Path) -> str:
        return short_name(path, self.root)


def find_images(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """The files named, and the images anywhere in the folders named, sorted within each folder."""
    found: list[Path] = []
    for path in _existing(paths):
        found += Folder(path).all_images() if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def find_unread(paths: StrPath | Iterable[StrPath]) -> list[Skipped]:
    """What `find_images` passes over although it looks like data, such as DICOM files."""
    tops = [Folder(path) for path in _existing(paths) if path.is_dir()]
    return list(dict.fromkeys(file for top in tops for file in unread_under(top)))


def unread_under(top: Folder) -> list[Skipped]:
    return [Skipped(*item) for folder in top.walk() for item in folder.unread.items()]


def skipping_notes(skipped: Iterable[Skipped], root: Path | None = None) -> list[str]:
    """A sentence for each reason, which counts its files and names the first few."""
    by_reason = defaultdict(list)
    for file in skipped:
        by_reason[file.reason.partition(" (")[0]].append(file)  # Without a decoder's details
    notes = []
    for reason, files in by_reason.items():
        names = some_of([short_name(file.path, root) for file in files])
        why = f"each because {reason}" if len(files) > 1 else f"because {files[0].reason}"
        notes.append(f"Skipped {counted(len(files), 'file')}, {why}: {names}.")
    return notes


def short_name(path: Path, root: Path | None) -> str:
    inside = root is not None and root in path.parents
    return path.relative_to(root).as_posix() if root and inside else str(path)


def _existing(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    listed = map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)
    return [match for path in listed for match in _matches(path)]


def _matches(path: Path) -> list[Path]:
    """The shells of Windows leave * and ? for the program to expand."""
    found = [path] if path.exists() else glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207
    if not found:
        raise InputError(f"There is no file or folder {path}.")
    return sorted(map(Path, found))

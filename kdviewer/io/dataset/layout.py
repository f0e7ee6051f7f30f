"""Which files in a folder are images, and which class and part each belongs to."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.image.files import IMAGE_SUFFIXES

_CLUTTER = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found"}
# The first of these that is present holds the test images.
_HELD_OUT_NAMES = ("test", "testing", "val", "valid", "validation")


@dataclass(frozen=True)
class Skipped:
    """A file that is left out of a set."""

    path: Path
    reason: str


@dataclass(frozen=True)
class ClassFolder:
    """The images of one class, or of one class in one part of a given split."""

    path: Path
    images: list[Path]
    is_test: bool = False


@dataclass(frozen=True)
class Layout:
    class_folders: list[ClassFolder]
    skipped: list[Skipped]


def find_images(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """The files named, and the images anywhere in the folders named, sorted within each folder."""
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        found += _images_under(path) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def find_layout(root: Path) -> Layout:
    """The class folders, directly under `root` or under its train/ and test/."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}.")
    folders, loose = _contents(root)
    parts = _parts_among(folders)
    if parts:
        unused = [folder for folder in folders if folder not in parts]
        outside = loose + [image for folder in unused for image in _images_under(folder)]
        reason = f"it is outside {' and '.join(f'{part.name}/' for part in parts)}"
        layout = Layout([], [Skipped(path, reason) for path in outside])
    else:
        layout = Layout([], [])
    for part in parts or [root]:
        folders, loose = _contents(part)
        if not folders:
            raise InputError(f"{part} needs a subfolder of images for each class, and has none.")
        layout.skipped.extend(Skipped(path, "it is in no class folder") for path in loose)
        layout.class_folders.extend(
            ClassFolder(folder, _images_under(folder, part, root), part in parts[1:])
            for folder in folders
        )
    return layout


def _parts_among(folders: list[Path]) -> list[Path]:
    """The training folder and then any test folder. Nothing if the folders are classes."""
    by_name = {folder.name.lower(): folder for folder in folders}
    train = by_name.get("train") or by_name.get("training")
    held_out = [by_name[name] for name in _HELD_OUT_NAMES if name in by_name]
    if train is None:
        return []
    if len(folders) == 1 + len(held_out):
        return [train, *held_out[:1]]
    # Beside other folders, train/ may well be a class: one of boats, cars and trains.
    return [train, held_out[0]] if held_out and _contents(train)[0] else []


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The subfolders and the images, sorted. Links that lead back up the tree are left out."""
    folders, images = [], []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _CLUTTER:
            continue
        path = folder / entry.name
        # Unlike an entry, a path answers False for a link that points at itself.
        is_folder = path.is_dir() if entry.is_symlink() else entry.is_dir()
        if is_folder:
            if not folder.resolve().is_relative_to(path.resolve()):
                folders.append(path)
        elif entry.name.lower().endswith(IMAGE_SUFFIXES):
            images.append(path)
    return folders, images


def _images_under(top: Path, *excluded: Path) -> list[Path]:
    visited = {folder.resolve() for folder in excluded}

    def walk(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) not in visited:
            visited.add(real)
            folders, images = _contents(folder)
            yield from images
            for subfolder in folders:
                yield from walk(subfolder)

    return list(walk(top))

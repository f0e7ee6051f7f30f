"""A folder's subfolders and files, by kind. Each folder is listed once."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kdviewer.io.image.files import IMAGE_SUFFIXES

_CLUTTER = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "lost+found"}
_TABLE_SUFFIXES = (".csv", ".tsv")
_DICOM = "it is a DICOM file, which must be converted to TIFF or PNG first"
_UNREAD = {
    suffix: reason
    for reason, suffixes in {
        _DICOM: ".dcm .dicom .ima",
        "it is an archive, which must be unpacked first": ".zip .tar .tgz .gz .bz2 .xz .7z .rar",
        "it is a video, whose frames must be saved as images first": ".mp4 .avi .mov .mkv",
        "its format must be converted to TIFF or PNG first": (
            ".nii .nii.gz .nrrd .mha .mhd .czi .nd2 .lif .oib .oir .vsi .ims .svs .ndpi .mrxs .mrc "
            ".dm3 .dm4 .fits .fit .h5 .hdf5 .mat .nc .parquet .tfrec .tfrecord .raw .dng .cr2 "
            ".cr3 .nef .arw .orf .raf .rw2 .psd .exr .jxl .tga .pcx"
        ),
    }.items()
    for suffix in suffixes.split()
}


class Folder:
    """Its lists are sorted by name. Links that lead back up the tree are left out."""

    def __init__(self, path: Path, above: tuple[Path, ...] = ()) -> None:
        self.path, self.name = path, path.name
        self._lineage = (*above, path.resolve())
        self._subfolders: list[Path] = []
        self.images: list[Path] = []
        self.tables: list[Path] = []
        self.unread: dict[Path, str] = {}  # Files that look like data, and why they are not read
        self.is_empty = True
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if not (entry.name.startswith(".") or entry.name in _CLUTTER):
                self._add(entry)

    def _add(self, entry: os.DirEntry[str]) -> None:
        self.is_empty = False
        path, name = self.path / entry.name, entry.name.lower()
        # Unlike an entry, a path answers False for a link that points at itself.
        if path.is_dir() if entry.is_symlink() else entry.is_dir():
            self._subfolders.append(path)
        elif name.endswith(IMAGE_SUFFIXES):
            self.images.append(path)
        elif name.endswith(_TABLE_SUFFIXES):
            self.tables.append(path)
        elif reason := why_unread(path):
            self.unread[path] = reason

    @cached_property
    def folders(self) -> list["Folder"]:
        return [
            Folder(path, self._lineage)
            for path in self._subfolders
            if not any(above.is_relative_to(path.resolve()) for above in self._lineage)
        ]

    @cached_property
    def filled(self) -> list["Folder"]:
        """The subfolders that hold data at any depth, whether it can be read or not."""
        return [each for each in self.folders if each.images or each.unread or each.filled]

    def walk(self, visited: set[Path] | None = None) -> Iterator["Folder"]:
        """This folder and then those under it, each once however many links lead to it."""
        visited = set() if visited is None else visited
        if self._lineage[-1] not in visited:
            visited.add(self._lineage[-1])
            yield self
            for folder in self.folders:
                yield from folder.walk(visited)

    def all_images(self) -> list[Path]:
        return [image for folder in self.walk() for image in folder.images]


def why_unread(path: Path) -> str | None:
    """For a file without an image's extension: None unless it looks like data."""
    suffix = path.suffix.lower()
    if not suffix.strip(".0123456789") and path.is_file():  # As scanners name DICOM files
        with suppress(OSError), path.open("rb") as file:
            return _DICOM if file.read(132)[128:] == b"DICM" else None
    return _UNREAD.get("".join(path.suffixes[-2:]).lower()) or _UNREAD.get(suffix)

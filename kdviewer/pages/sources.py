"""Where a page's dictionary, labelled images and model come from, as cheap, hashable values."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from kdviewer.io.changes import stamp_of
from kdviewer.io.samples import SETS, set_path
from kdviewer.params.tuning import Holdout

Origin = Literal["image", "samples", "folder", "file", "model"]


@dataclass(frozen=True)
class DictionarySource:
    """What the dictionary is learned from, or the file that it is read from."""

    origin: Origin = "image"
    path: Path | None = None
    stamp: int = 0
    data: bytes | None = field(default=None, compare=False, repr=False)  # Of an embedded file

    @classmethod
    def at(cls, origin: Origin, path: Path | None = None) -> Self:
        return cls(origin, path, _stamp(path))

    @property
    def is_fixed(self) -> bool:
        """Whether the atoms come ready-made, from a file or from the followed model."""
        return self.origin in ("file", "model")


@dataclass(frozen=True)
class LabelledSet:
    """A folder of labelled images, and how the Lab splits it."""

    folder: Path = field(default_factory=lambda: set_path(SETS[0]))
    labels: Path | None = None
    holdout: Holdout = field(default_factory=Holdout)


@dataclass(frozen=True)
class ModelFile:
    path: Path
    stamp: int = 0

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path, _stamp(path))

    @property
    def name(self) -> str:
        return self.path.name


@dataclass(frozen=True)
class ModelRecipe:
    """A model that is trained on the spot, on one of the Lab's splits."""

    method: str
    values: tuple[tuple[str, Any], ...]  # The parameters that the method reads
    images: LabelledSet
    split: int | Literal["test"] = 0  # A validation split, or the one that holds the test images

    @property
    def name(self) -> str:
        return f"{self.method} on {self.images.folder.name}"


ModelSource = ModelFile | ModelRecipe


def _stamp(path: Path | None) -> int:
    """Changes with the file, or with any in the folder."""
    return hash(tuple(map(stamp_of, (path, *sorted(path.rglob("*")))))) if path else 0

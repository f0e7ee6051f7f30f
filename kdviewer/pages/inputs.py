"""Everything that figures are computed from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.figures.elements import Box, Changes
from kdviewer.io.image.sources import ImageSource, LoadedImage, load_image, sample_photo
from kdviewer.io.samples import DEFAULT_PHOTO
from kdviewer.pages.settings import DEFAULTS, AppSettings
from kdviewer.pages.sources import DictionarySource, LabelledSet, ModelFile, ModelSource
from kdviewer.params.declare import declaration
from kdviewer.params.image import ImageParams

PatchName = Literal["a", "b"]
# A brush's radius as a share of the longer side, then its path as shares of the height and width
Stroke = tuple[float, tuple[tuple[float, float], ...]]

_resolved = lru_cache(4)(resolve_auto)
_sized = lru_cache(4)(lambda max_size: ImageParams(max_size=max_size))


@dataclass(frozen=True)
class ImageRef:
    """A photo and how it is read: the cheap, hashable stand-in for its pixels."""

    photo: ImageSource
    params: ImageParams

    @cached
    def load(self) -> LoadedImage:
        return load_image(self.photo.file, self.params)

    @property
    def pixels(self) -> Floats:
        return self.load().pixels

    def require_patch(self, size: int) -> None:
        height, width = self.pixels.shape[:2]
        if min(height, width) < size:
            was_shrunk = (height, width) != self.load().full_size
            raise InputError(
                f"{self.photo.name} is {width}×{height} pixels at the working size, and this page "
                f"needs {size}×{size}. Use a smaller patch, or "
                + ("raise the working size." if was_shrunk else "a larger image.")
            )


@dataclass(frozen=True)
class PageInputs:
    settings: AppSettings = DEFAULTS
    photo: ImageSource = field(default_factory=partial(sample_photo, DEFAULT_PHOTO))
    second_photo: ImageSource | None = None
    dictionary: DictionarySource = field(default_factory=DictionarySource)
    photo_is_chosen: bool = False  # Until it is, a page may show an image that suits it better.
    labelled: LabelledSet = field(default_factory=LabelledSet)
    model: ModelSource | None = None  # With none, the Classify page trains one from the settings.
    followed: ModelSource | None = None  # The model whose words and atoms the other pages show
    to_label: Path | None = None  # A folder of images for the model
    strokes: tuple[Stroke, ...] = ()  # What is brushed out of the photo

    @property
    def params(self) -> AppSettings:
        """The settings, with a value in place of each method's `auto`."""
        return _resolved(self.settings)

    @property
    def has_own_photo(self) -> bool:
        return self.photo_is_chosen or self.photo != sample_photo(DEFAULT_PHOTO)

    def override_remark(self, shown: Mapping[str, Any]) -> str:
        """Names those of the user's choices that a page replaces with its own values."""
        remarks = (
            f"{declaration(AppSettings, path).label}: shown at {value}, not {chosen}. "
            for path, value in shown.items()
            if (chosen := self.settings.get(path)) not in (value, DEFAULTS.get(path))
        )
        return "".join(remarks)

    def working(self, photo: ImageSource | None = None) -> ImageRef:
        """Channels and planes are chosen for the main file, and hold for others of its type."""
        photo, params = photo or self.photo, self.settings.image.reading
        follows = photo.origin == "file" and photo.path.suffix == self.photo.path.suffix
        return ImageRef(photo, params if follows else _sized(params.max_size))

    def files(self) -> list[Path]:
        """The inputs, which no export may overwrite."""
        models = (each for each in (self.model, self.followed) if isinstance(each, ModelFile))
        sources = self.photo, self.second_photo, self.dictionary, *models
        return [source.path for source in sources if source and source.path]

    def corner(self, patch: PatchName, size: int) -> tuple[int, int]:
        """The top left pixel of a patch, kept inside the working image."""
        self.working().require_patch(size)
        shape = np.array(self.working().pixels.shape[:2])
        centre = [self.settings.get(f"patches.{patch}_{axis}") for axis in ("row", "col")]
        top, left = np.clip(np.rint(shape * centre - size / 2), 0, shape - size)
        return int(top), int(left)

    def box(self, patch: PatchName, size: int) -> Box:
        """A patch as a box that can be dragged over the working image."""
        height, width = self.working().pixels.shape[:2]

        def move(top: float, left: float) -> Changes:
            return {
                f"patches.{patch}_row": (min(max(round(top), 0), height - size) + size / 2)
                / height,
                f"patches.{patch}_col": (min(max(round(left), 0), width - size) + size / 2) / width,
            }

        return Box(*self.corner(patch, size), size, size, patch, patch.upper(), move)

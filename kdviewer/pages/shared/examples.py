"""The images that words and atoms are learned from: the samples, or a followed model's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kdviewer.cache import cached
from kdviewer.errors import InputError
from kdviewer.io.image.sources import file_photo, sample_photo
from kdviewer.io.samples import PHOTOS
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.shared.model import LoadedModel, loaded_model, loading_steps
from kdviewer.pages.sources import ModelSource
from kdviewer.progress import Progress, mapped_steps

_SAMPLES = tuple(ImageRef(sample_photo(name), DEFAULTS.image) for name in PHOTOS)


@dataclass(frozen=True)
class Examples:
    followed: ModelSource | None = None
    folder: Path | None = None  # Another place where its training images may be

    @classmethod
    def of(cls, inputs: PageInputs) -> "Examples":
        return cls(inputs.followed, inputs.labelled.folder) if inputs.followed else cls()

    @property
    def loaded(self) -> LoadedModel | None:
        return loaded_model(self.followed) if self.followed else None

    def steps(self) -> Iterator[tuple[Progress, None]]:
        """Get the model ready in steps, as it may have to be trained."""
        if self.followed:
            yield from mapped_steps(lambda step: (step, None), loading_steps(self.followed))

    @cached
    def images(self) -> tuple[ImageRef, ...]:
        """Each is named by its class. The samples stand in for images that are not at hand."""
        if (loaded := self.loaded) is None:
            return _SAMPLES
        found, reading = loaded.examples(len(_SAMPLES), self.folder), loaded.model.reading.params
        named = (replace(file_photo(path), name=name) for path, name in found.items())
        return tuple(ImageRef(photo, reading) for photo in named) if len(found) > 1 else _SAMPLES

    def remark(self, things: str, are_models_own: bool) -> str:
        if are_models_own:
            return f"The {things} are the model's own."
        where = "the sample photos" if self.images() == _SAMPLES else "a few of its training images"
        differs = f"The model has no {things} for these settings. These" * bool(self.followed)
        return f"{differs or f'The {things}'} are learned from {where}."

    def code(self) -> str:
        """Python that leaves the images in `samples`."""
        if self.followed:
            raise InputError(NO_SCRIPT)
        return (
            f"names = {list(PHOTOS)}\nsamples = "
            f"[kd.working_image(kd.photo_path(n), {DEFAULTS.image.max_size}) for n in names]"
        )


NO_SCRIPT = (
    "A script cannot take the words or atoms out of a model. Copy the Classify page instead, or "
    "leave the model in the side bar."
)

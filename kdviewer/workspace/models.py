"""How a stored file points at labelled folders and models, and holds what is brushed out."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from kdviewer.io.formats import located, relative
from kdviewer.io.samples import SETS, set_path
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.sources import LabelledSet, ModelFile, ModelRecipe, ModelSource
from kdviewer.params.tuning import Holdout
from kdviewer.workspace.record import Record

_Share = Annotated[float, Field(ge=0, le=1)]
_BUNDLED = {f"sample:{name}": set_path(name) for name in SETS}


def stored_folder(folder: Path, holder: Path) -> str:
    """A bundled set goes by its name, as it lies elsewhere on each machine."""
    names = (name for name, path in _BUNDLED.items() if path == folder)
    return next(names, None) or relative(folder, holder)


def located_folder(stored: str, holder: Path) -> Path:
    return _BUNDLED.get(stored) or located(stored, holder)


class StoredModel(Record):
    """A model's file, or else what it is trained from."""

    path: str | None = None
    method: str = "kdes-a"
    parameters: dict[str, bool | int | float | str] = Field(default_factory=dict)
    folder: str = next(iter(_BUNDLED))
    labels: str | None = None
    holdout: Holdout = Field(default_factory=Holdout)
    split: Annotated[int, Field(ge=0)] | Literal["test"] = 0

    @classmethod
    def of(cls, source: ModelSource, holder: Path) -> Self:
        if isinstance(source, ModelFile):
            return cls(path=relative(source.path, holder))
        images = source.images
        return cls(
            method=source.method,
            parameters=dict(source.values),
            folder=stored_folder(images.folder, holder),
            labels=relative(images.labels, holder) if images.labels else None,
            holdout=images.holdout,
            split=source.split,
        )

    def source(self, holder: Path) -> ModelSource:
        if self.path is not None:
            return ModelFile.at(located(self.path, holder))
        labels = located(self.labels, holder) if self.labels else None
        images = LabelledSet(located_folder(self.folder, holder), labels, self.holdout)
        return ModelRecipe(self.method, tuple(self.parameters.items()), images, self.split)


class ClassifyInputs(Record):
    model: StoredModel | None = None
    followed: StoredModel | None = None
    to_label: str | None = None
    strokes: tuple[tuple[_Share, tuple[tuple[_Share, _Share], ...]], ...] = ()

    @classmethod
    def of(cls, inputs: PageInputs, holder: Path) -> Self:
        return cls(
            model=StoredModel.of(inputs.model, holder) if inputs.model else None,
            followed=StoredModel.of(inputs.followed, holder) if inputs.followed else None,
            to_label=stored_folder(inputs.to_label, holder) if inputs.to_label else None,
            strokes=inputs.strokes,
        )

    def parts(self, holder: Path) -> dict[str, Any]:
        """The fields of `PageInputs` that this holds."""
        return {
            "model": self.model.source(holder) if self.model else None,
            "followed": self.followed.source(holder) if self.followed else None,
            "to_label": located_folder(self.to_label, holder) if self.to_label else None,
            "strokes": self.strokes,
        }

"""The window's whole state, as one frozen value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from kdviewer.io.image.sources import ImageSource
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.sources import DictionarySource, LabelledSet, ModelSource
from kdviewer.params.declare import AUTO
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.pins import Pin

if TYPE_CHECKING:
    from kdviewer.pages.shared.model import LoadedModel


@dataclass(frozen=True)
class State:
    inputs: PageInputs = field(default_factory=PageInputs)
    page: str = "kernels"
    pins: tuple[Pin, ...] = ()
    folder: Path | None = None  # The lab's labelled images
    lab: LabSettings = field(default_factory=LabSettings)
    labels: Path | None = None  # The table that was chosen to label the folder

    @property
    def settings(self) -> AppSettings:
        return self.inputs.settings

    @property
    def page_inputs(self) -> PageInputs:
        """The inputs, with the Lab's labelled images among them."""
        folder = self.folder or self.inputs.labelled.folder
        return replace(self.inputs, labelled=LabelledSet(folder, self.labels, self.lab.holdout))

    @property
    def page_pins(self) -> list[Pin]:
        return [pin for pin in self.pins if pin.page == self.page]

    def with_inputs(self, **parts: Any) -> Self:
        return replace(self, inputs=replace(self.inputs, **parts))

    def with_photo(self, photo: ImageSource) -> Self:
        """What was brushed out or chosen on the last photo does not carry over."""
        fresh = self.with_values({"classify.label": AUTO, "classify.tiles": False})
        return fresh.with_inputs(photo=photo, photo_is_chosen=True, strokes=())

    def with_model(self, model: ModelSource | None) -> Self:
        fresh = self.with_values({"classify.label": AUTO, "classify.page": 1})
        return fresh.with_inputs(model=model).following(None)

    def following(self, loaded: "LoadedModel | None") -> Self:
        """With the pages showing this model's settings, words and atoms, or else their own."""
        dictionary, changes = self.inputs.dictionary, {}
        if dictionary.origin == "model":
            dictionary = DictionarySource()
        if loaded:
            changes = loaded.changes_to(self.settings)
            if loaded.hmp():
                dictionary, count = DictionarySource("model"), loaded.model.params.hmp.patch_nonzero
                changes |= {"dictionary.n_nonzero": count, "pursuit.n_nonzero": count}
        followed = loaded.source if loaded else None
        return self.with_values(changes).with_inputs(followed=followed, dictionary=dictionary)

    def with_folder(self, folder: Path) -> Self:
        """A table belongs to the folder that it was chosen for."""
        return replace(self, folder=folder, labels=self.labels if folder == self.folder else None)

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        return self.with_inputs(settings=self.settings.updated(changes))

    def same_work(self, other: "State") -> bool:
        """Whether the two differ in nothing but the page shown, and how far it has played."""
        played = {path: other.settings.get(path) for path in ("view.iteration", "view.step")}
        is_there = all(self.settings.get(path) == value for path, value in played.items())
        return replace(self if is_there else self.with_values(played), page=other.page) == other

"""The window's whole state, as one frozen value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.pins import Pin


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
    def page_pins(self) -> list[Pin]:
        return [pin for pin in self.pins if pin.page == self.page]

    def with_inputs(self, **parts: Any) -> Self:
        return replace(self, inputs=replace(self.inputs, **parts))

    def with_folder(self, folder: Path) -> Self:
        """A table belongs to the folder that it was chosen for."""
        return replace(self, folder=folder, labels=self.labels if folder == self.folder else None)

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        return self.with_inputs(settings=self.settings.updated(changes))

    def same_work(self, other: "State") -> bool:
        """Whether the two differ in nothing but which page is shown."""
        return replace(self, page=other.page) == other

"""The window's whole state, as one frozen value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.workspace.pins import Pin


@dataclass(frozen=True)
class State:
    inputs: PageInputs = field(default_factory=PageInputs)
    page: str = "kernels"
    pins: tuple[Pin, ...] = ()
    folder: Path | None = None  # The lab's labelled images

    @property
    def settings(self) -> AppSettings:
        return self.inputs.settings

    def with_inputs(self, **parts: Any) -> Self:
        return replace(self, inputs=replace(self.inputs, **parts))

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        return self.with_inputs(settings=self.settings.updated(changes))

    def same_work(self, other: "State") -> bool:
        """Whether the two differ in nothing but the page on show."""
        return replace(self, page=other.page) == other

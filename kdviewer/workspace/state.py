"""The window's whole state, as one frozen value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from kdviewer.pages.inputs import Scene
from kdviewer.params import Settings
from kdviewer.workspace.pins import Pin


@dataclass(frozen=True)
class State:
    scene: Scene = field(default_factory=Scene)
    page: str = "kernels"
    pins: tuple[Pin, ...] = ()
    folder: Path | None = None  # The lab's labelled images

    @property
    def settings(self) -> Settings:
        return self.scene.settings

    def with_scene(self, **parts: Any) -> Self:
        return replace(self, scene=replace(self.scene, **parts))

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        return self.with_scene(settings=self.settings.updated(changes))

    def same_work(self, other: "State") -> bool:
        """Whether the two differ in nothing but the page on show."""
        return replace(self, page=other.page) == other

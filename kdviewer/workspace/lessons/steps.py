"""A lesson as a value. Each step holds all that it shows, so moving one changes no other."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from kdviewer.figures.layout import figure_keys
from kdviewer.figures.zoom import Zoom
from kdviewer.pages.catalog import PAGES, load_page
from kdviewer.workspace.state import State

MOST_SHOWN = 3
ACCURACY = "accuracy"  # The key of the live accuracy's curve


@dataclass(frozen=True)
class Shot:
    """What is on screen."""

    state: State
    show: tuple[str, ...] = ()  # With none, the page's usual figures
    enlarged: str = ""
    zooms: Mapping[str, Zoom] = field(default_factory=dict)
    tab: str = ""  # Of a page that has tabs of its own


@dataclass(frozen=True)
class Step:
    shot: Shot
    text: str = ""
    ask: str = ""  # A prediction to make first
    asked_on: Shot | None = None  # What shows meanwhile. With none, the step's own shot.
    play: bool = False
    hide: tuple[str, ...] = ()  # Figures that would give the answer away
    focus: str = ""  # A figure or control to light, or "explain" for the equation
    claims: Mapping[str, str] = field(default_factory=dict)  # Numbers quoted in version 1


class Stop(NamedTuple):
    """A place in a lesson. A step with a question has two: the question, then the answer."""

    number: int  # Counted from 0
    asking: bool = False


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]

    @property
    def stops(self) -> list[Stop]:
        return [
            Stop(number, asking)
            for number, step in enumerate(self.steps)
            for asking in (True, False)
            if step.ask or not asking
        ]

    def shot_at(self, stop: Stop) -> Shot:
        step = self.steps[stop.number]
        return (step.asked_on or step.shot) if stop.asking else step.shot

    def files(self) -> list[Path]:
        """The inputs, which no export may overwrite."""
        return [file for stop in self.stops for file in self.shot_at(stop).state.inputs.files()]

    def spliced(self, start: int, end: int, *steps: Step) -> Self:
        return replace(self, steps=(*self.steps[:start], *steps, *self.steps[end:]))


def figures_of(page: str) -> list[str]:
    """The keys that a step on this page can show, light or hide."""
    if PAGES[page].own_widget:
        return []
    own = load_page(page)
    return [*figure_keys(own.layout), *[ACCURACY] * bool(own.method)]

"""What a page supplies. One host in the window does the rest for all of them."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from kdviewer.figures.elements import Changes, Figure
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.progress import Progress


@dataclass(frozen=True)
class Number:
    """A figure of merit under the plots. Lessons and copied scripts know it by `name`."""

    name: str
    label: str
    value: float
    format: str = "{:.3g}"

    @property
    def text(self) -> str:
        return self.format.format(self.value)


@dataclass(frozen=True)
class Frame:
    """One state of a page. The first must be quick; later ones refine it or fill its gaps."""

    figures: Mapping[str, Figure]
    numbers: tuple[Number, ...] = ()
    progress: Progress | None = None  # Given while more is to come
    remark: str = ""
    warning: str = ""  # Shown above the figures
    offer: tuple[str, Changes] | None = None  # A button beside the warning, and what it changes


@dataclass(frozen=True)
class Term:
    """A piece of an equation. One with a name is defined beside it, and lights `link`."""

    latex: str
    name: str = ""
    meaning: str = ""
    link: str = ""  # A parameter's path, a series' link or a figure's key

    @property
    def is_value(self) -> bool:
        """Whether this is a parameter's present value, in place of its symbol."""
        return bool(self.name) and re.fullmatch(r"[\d.e+-]+", self.latex) is not None


@dataclass(frozen=True)
class Explanation:
    source: str
    equation: tuple[Term, ...]
    notice: str
    attempt: str
    abbreviations: tuple[str, ...] = ()  # All that the page uses, from wording.py


@dataclass(frozen=True)
class Controls:
    """Paths of the parameters on show. Each must change what is drawn."""

    main: tuple[str, ...]
    more: tuple[str, ...] = ()
    ends: Mapping[str, int] = field(default_factory=dict)  # Sliders that end early here
    autos: Mapping[str, int] = field(default_factory=dict)  # What auto means here, if not the usual


class Training(Hashable, Protocol):
    """Slow work that a page draws from. Its result is cached, so equal ones run only once.

    One that sets `rereads` is run on each visit instead, since the files that it reads may change.
    """

    def steps(self) -> Iterator[tuple[Progress, Any]]:
        """Progress, each time with what is learned so far, or None if nothing can be shown."""
        ...


@dataclass(frozen=True)
class Playback:
    path: str  # The parameter that counts steps from 0
    last: Callable[[PageInputs], int]
    milliseconds: int


@dataclass(frozen=True)
class Page:
    layout: tuple[str, ...]  # Rows of figure keys, as figures/layout.py reads them
    controls: Callable[[PageInputs], Controls]
    draw: Callable[[PageInputs, Any], Iterator[Frame]]  # Also given what `training` has learned
    explain: Callable[[AppSettings], Explanation]
    script: Callable[[PageInputs, Any], str]  # Python that prints some of the page's numbers
    tabs: Mapping[str, str] = field(default_factory=dict, kw_only=True)  # Figures' short names
    training: Callable[[PageInputs], Training] | None = None
    playback: Playback | None = None
    method: Callable[[PageInputs], str | None] | None = None  # The one that live accuracy scores

"""The choices made on the Lab page.

Names are not checked here, which would import every method before the first page is drawn. The page
passes over a method, parameter or experiment that it does not know.
"""

from typing import Literal

from pydantic import Field

from kdviewer.params.tuning import Holdout
from kdviewer.workspace.record import Record

RangeScale = Literal["log", "linear", "list"]


class RangeSettings(Record):
    """A varied parameter. Numbers are kept as typed, so that a half-typed range can be stored."""

    path: str
    scale: RangeScale = "list"
    low: str = ""
    high: str = ""
    steps: str = "5"
    values: str = ""  # Separated by commas


class SweepSettings(Record):
    method: str = "kdes-g"
    search: bool = False
    ranges: tuple[RangeSettings, ...] = ()  # With none, the page offers the usual one.
    trials: str = "20"
    minutes: str = "5"


class LabSettings(Record):
    holdout: Holdout = Field(default_factory=Holdout)
    methods: tuple[str, ...] = ("pixels", "hog", "kdes-g")
    join: bool = False
    sweep: SweepSettings = Field(default_factory=SweepSettings)
    experiment: str = "kernels"

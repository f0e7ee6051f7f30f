"""The values that a parameter is tried at: a list, or a linear or logarithmic range."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np

from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import Parameter, declaration
from kdviewer.params.numerals import split_list

MAX_STEPS = 1000
USUAL_STEPS = 5
_SCALES = {"lin": False, "linear": False, "log": True}


@dataclass(frozen=True)
class Range:
    """A grid tries `values`. A search tries anything between their ends, unless they are listed."""

    path: str
    values: tuple[Any, ...]
    listed: bool = True
    log: bool = False
    steps: int = 0  # As asked for: rounding may leave fewer values.

    @classmethod
    def of(cls, path: str, values: Iterable[Any]) -> Self:
        """From values, or from a list of them as it is typed."""
        declared = declaration(MethodParams, path)
        if isinstance(values, str):
            values = split_list(values, path)
        if not isinstance(values, Iterable):
            raise InputError(f"{path} needs a list of values, not {values!r}.")
        checked = tuple(dict.fromkeys(declared.check(declared.read(v), path) for v in values))
        if not 0 < len(checked) <= MAX_STEPS:
            raise InputError(f"{path} needs 1 to {MAX_STEPS:,} values, not {len(checked):,}.")
        return cls(path, checked)

    @classmethod
    def between(
        cls, path: str, low: Any, high: Any, steps: Any = USUAL_STEPS, log: bool = False
    ) -> Self:
        declared = declaration(MethodParams, path)
        ends = [declared.check(declared.read(end), path) for end in (low, high)]
        if declared.choices or any(isinstance(end, str) for end in ends):
            raise InputError(f"{path} has no range from {low} to {high}. List its values.")
        if not ends[0] < ends[1]:
            raise InputError(f"The range of {path} must rise, not go from {low} to {high}.")
        if log and ends[0] <= 0:
            raise InputError(f"A log range of {path} must start above 0, not at {low}.")
        counter = Parameter(0, "", "", 2, MAX_STEPS, kind=int)
        count = counter.check(counter.read(steps), f"The number of steps of {path}")
        inner = (np.geomspace if log else np.linspace)(ends[0], ends[1], count)[1:-1]
        values = [ends[0], *(np.clip(tidy(declared, value), *ends) for value in inner), ends[1]]
        return cls(path, cls.of(path, values).values, False, log, count)

    @classmethod
    def usual(cls, path: str) -> Self:
        """All of a parameter's choices, or a sensible span about its default."""
        declared = declaration(MethodParams, path)
        if declared.choices:
            return cls(path, declared.choices)
        if declared.text:
            return cls(path, (declared.default,))
        middle = declared.usual if declared.words else declared.default
        top = declared.slider_high or declared.high
        if middle <= 0:
            return cls.between(path, declared.low, top)
        # Equal steps from the default, so that it is one of the values.
        is_whole, steps = declared.kind is int, sorted(range(-USUAL_STEPS, USUAL_STEPS), key=abs)
        if declared.log:
            near = [middle * (2 if is_whole else 10**0.5) ** step for step in steps]
        else:
            near = [
                middle + step * (ceil(middle / 4) if is_whole else middle / 4) for step in steps
            ]
        values = [tidy(declared, value) for value in near if declared.low <= value <= top]
        values = [value for value in values if not is_whole or value in near][:USUAL_STEPS]
        return cls.between(path, min(values), max(values), len(values), declared.log)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `PATH=A,B,C`, `PATH=LOW:HIGH[:STEPS][:log]`, or `PATH` alone for its usual range."""
        path, has_values, values = (part.strip() for part in text.partition("="))
        if not has_values:
            return cls.usual(path)
        if ":" not in values:
            return cls.of(path, values)
        parts = values.split(":")
        log = _SCALES[parts.pop()] if parts[-1] in _SCALES else False
        if len(parts) not in (2, 3):
            raise InputError(f"Write the range of {path} as LOW:HIGH:STEPS or LOW:HIGH:STEPS:log.")
        low, high, steps, *_ = *parts, USUAL_STEPS
        return cls.between(path, low, high, steps, log)

    @property
    def declared(self) -> Parameter:
        return declaration(MethodParams, self.path)

    @property
    def text(self) -> str:
        """What `parse` reads after the path."""
        if self.listed:
            return ",".join(map(str, self.values))
        return f"{self.values[0]}:{self.values[-1]}:{self.steps}" + ":log" * self.log


def tidy(declared: Parameter, value: float) -> float:
    """A computed value as short as someone would type it."""
    return round(value) if declared.kind is int else float(f"{value:.4g}")

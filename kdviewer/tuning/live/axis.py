"""Which parameter the curve runs along, and over which values."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kdviewer.features.methods import paths_used
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import declaration
from kdviewer.params.image import READING_PATHS
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import NEEDS

_STEPS = 11
_LEAST_LOG = 0.001  # As on a logarithmic slider that may be zero
_WIDE = 100  # Counts that span this factor or more go on a logarithmic axis.


def telling_paths(method: str, params: MethodParams) -> list[str]:
    """The parameters that can change the score while all the others stay as they are."""
    idle = {
        **{path: params.get(other) not in wanted for path, (other, wanted) in NEEDS.items()},
        "emk.soft": params.emk.pyramid == 1,
        "hmp.eps": params.hmp.normalization == "none" or params.hmp.layers == 1,
    }
    return [p for p in paths_used(method) if not idle.get(p) and p not in READING_PATHS]


def choose_axis(method: str, params: MethodParams, wishes: Iterable[str]) -> Range:
    """The first of `wishes` that can change the score, over the length of its slider."""
    telling = telling_paths(method, params)
    path = next(path for path in (*wishes, "svm.c") if path in telling)
    declared = declaration(MethodParams, path)
    if declared.choices:
        return Range(path, declared.choices)
    low, high = declared.low, declared.slider_high or declared.high
    log = declared.log or (declared.kind is int and high >= _WIDE * low > 0)
    return Range.between(path, low or log * _LEAST_LOG, high, _STEPS, log)


def nearest_first(axis: Range, value: Any) -> list[Any]:
    """The axis's values, beginning with the neighbours of `value`."""
    if axis.listed:
        return list(axis.values)
    place = np.searchsorted(axis.values, value) - 0.5
    return sorted(axis.values, key=lambda other: abs(axis.values.index(other) - place))

"""The terminal commands that repeat the window's work. Users' names enter only as quoted words."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from kdviewer.features.params import MethodParams
from kdviewer.params.declare import Group
from kdviewer.tuning.data import Data
from kdviewer.tuning.sweeps import Sweep


def sweep_command(data: Data, sweep: Sweep) -> str:
    fixed = {path: value for path, value in sweep.base.changes.items() if path not in sweep.paths}
    words = ["--method", sweep.base.method]
    for each in sweep.ranges:
        words += ["--vary", f"{each.path}={each.text}"]
    if sweep.budget:
        words += _flags(changed(sweep.budget))
    return _command(data, words + _flags(fixed))


def experiment_command(data: Data, name: str, params: MethodParams) -> str:
    return _command(data, ["--experiment", name, *_flags(changed(params))])


def changed(group: Group) -> dict[str, Any]:
    defaults = type(group)()
    return {path: value for path, value in group.flat().items() if value != defaults.get(path)}


def _flags(values: Mapping[str, Any]) -> list[str]:
    return [f"--{path.replace('_', '-')}={value}" for path, value in values.items()]


def _command(data: Data, words: list[str]) -> str:
    if data.folder.named_table:
        words = ["--labels", str(data.folder.named_table), *words]
    command = ["kdviewer", "sweep", str(data.folder.root), *words, *_flags(changed(data.holdout))]
    if os.name == "nt":  # Its file names hold no quotes, but may hold &.
        return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in command)
    return shlex.join(command)

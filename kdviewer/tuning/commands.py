"""The terminal commands that repeat the window's work. Users' names enter only as quoted words."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from kdviewer.features.params import MethodParams
from kdviewer.tuning.data import Data
from kdviewer.tuning.sweeps import Sweep

_PLAIN_ON_WINDOWS = re.compile(r"[\w=:./+-]+")
# What PowerShell or cmd acts on even between double quotes
_EXPANDED_ON_WINDOWS = re.compile(r'[$`"“”„]|%.*%')


def sweep_command(data: Data, sweep: Sweep) -> str:
    fixed = {path: value for path, value in sweep.base.changes.items() if path not in sweep.paths}
    words = ["--method", sweep.base.method]
    for each in sweep.ranges:
        words += ["--vary", f"{each.path}={each.text}"]
    if sweep.budget:
        words += _flags(sweep.budget.changes())
    return _command(data, words + _flags(fixed))


def experiment_command(data: Data, name: str, params: MethodParams) -> str:
    return _command(data, ["--experiment", name, *_flags(params.changes())])


def _flags(values: Mapping[str, Any]) -> list[str]:
    return [f"--{path.replace('_', '-')}={value}" for path, value in values.items()]


def windows_line(words: Sequence[str]) -> str:
    """For both PowerShell and cmd if that can be, and else a PowerShell line that cmd refuses."""
    if _EXPANDED_ON_WINDOWS.search(" ".join(words)):
        start, quote = "& ", "'"
        words = [re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) for word in words]
    else:
        start, quote = "", '"'
    return start + " ".join(
        word if _PLAIN_ON_WINDOWS.fullmatch(word) else quote + word + quote for word in words
    )


def _command(data: Data, words: list[str]) -> str:
    # Paths get forward slashes, because on Windows the backslash in "E:\" escapes the quote.
    if table := data.folder.named_table:
        words = ["--labels", table.as_posix(), *words]
    root = data.folder.root.as_posix()
    command = ["kdviewer", "sweep", root, *words, *_flags(data.holdout.changes())]
    return windows_line(command) if os.name == "nt" else shlex.join(command)

"""The `evaluate` command on Scene-15, from files to score, with an empty cache of stages."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row


def rows(folder: Path) -> Iterator[Row]:
    command = ["evaluate", str(folder), "--method", "kdes-a", "--train-per-class", "100", "--json"]
    with tempfile.TemporaryDirectory() as empty:
        before, start = os.times(), time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-m", "kdviewer", *command], env=os.environ | {"KDVIEWER_CACHE": empty}
        )
        seconds, after = time.perf_counter() - start, os.times()
    busy = (
        after.children_user + after.children_system - before.children_user - before.children_system
    ) / seconds
    note = f"{busy:.2f} cores busy; accuracy {json.loads(output)['balanced_accuracy']:.1%}"
    yield Row("Scene-15 with kdes-a, files to score", seconds, 45, "45 s", 1, note)

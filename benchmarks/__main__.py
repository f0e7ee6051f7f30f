"""Run benchmarks, and print one Markdown table."""

import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import cyclopts
import numpy  # noqa: F401  (its OpenBLAS is asked about the processor)
from threadpoolctl import threadpool_info

from benchmarks.timing import Row

USUAL = "descriptors", "sparse", "denoising", "commands", "live", "startup", "window", "memory"


def _name_the_processor() -> None:
    """SPAMS's own OpenBLAS takes new processors for very old ones, and would run at half speed."""
    for library in threadpool_info():
        if library["internal_api"] == "openblas":
            os.environ["OPENBLAS_CORETYPE"] = library["architecture"]


def _amount(value: float, unit: str) -> str:
    scales = ((10**6, "MB"),) if unit == "B" else ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    scale, name = next((pair for pair in scales if value >= pair[0]), scales[-1])
    return f"{float(f'{value / scale:.3g}'):g} {name}"


def _line(row: Row) -> str:
    peer = f"{row.peer_name}: {_amount(row.peer, row.unit)}"
    cells = row.work, _amount(row.ours, row.unit), peer, f"{row.peer / row.ours:.2g}", row.note
    return f"| {' | '.join(cells)} |"


def main(*parts: str, earlier: Path | None = None, minutes: float = 10) -> None:
    """Measure each part beside its peer, with as many threads as BLAS is allowed.

    Parameters
    ----------
    parts
        Some of descriptors, sparse, denoising, commands, live, startup, window and memory, which
        are the default, or of libraries, recognition and growth.
    earlier
        Another checkout of kdviewer, to time the commands against. Without it, they are set
        beside themselves on one thread.
    minutes
        How long to drag sliders while watching the window's memory.
    """
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _name_the_processor()
    arguments = {"commands": [earlier], "memory": [minutes]}
    print("| Work | kdviewer | Beside | Ratio | Note |\n|---|--:|---|--:|---|")
    for part in parts or USUAL:
        rows: Iterator[Row] = import_module(f"benchmarks.{part}").rows(*arguments.get(part, []))
        for row in rows:
            print(_line(row), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)

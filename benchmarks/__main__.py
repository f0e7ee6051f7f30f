"""Run benchmarks, and print one Markdown table."""

import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import cyclopts

from benchmarks.timing import Row

PARTS = (
    "descriptors",
    "sparse",
    "denoising",
    "recognition",
    "libraries",
    "growth",
    "startup",
    "window",
    "live",
)


def _rows(part: str) -> Iterator[Row]:
    if part == "growth":
        return import_module("benchmarks.memory").growth_rows()
    return import_module(f"benchmarks.{part}").rows()


def _amount(value: float, unit: str) -> str:
    scales = (
        ((2**30, "GiB"), (2**20, "MiB")) if unit == "B" else ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    )
    scale, name = next((pair for pair in scales if value >= pair[0]), scales[-1])
    return f"{value / scale:.3g} {name}"


def _line(row: Row) -> str:
    ratio = row.peer / row.ours
    verdict = "met" if ratio >= row.target else "**missed**"
    peer = (
        row.peer_name
        if row.peer_name[-1:] == "s" and row.peer_name[0].isdigit()
        else f"{row.peer_name}: {_amount(row.peer, row.unit)}"
    )
    cells = (
        row.work,
        _amount(row.ours, row.unit),
        peer,
        f"{ratio:.2f}",
        f"{row.target:.2g}, {verdict}",
        row.note,
    )
    return f"| {' | '.join(cells)} |"


def main(*parts: str, scene15: Path | None = None, minutes: float = 0) -> None:
    """Measure each part beside its peer, with as many threads as BLAS is allowed.

    Parameters
    ----------
    parts
        Some of descriptors, sparse, denoising, recognition, libraries, growth, startup, window
        and live.
    scene15
        A folder of Scene-15, to time kdes-a from files to score.
    minutes
        How long to drag sliders while watching the window's memory.
    """
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    sources = [_rows(part) for part in parts or PARTS]
    if scene15:
        sources.append(import_module("benchmarks.end_to_end").rows(scene15))
    if minutes:
        sources.append(import_module("benchmarks.memory").session_rows(minutes))
    print("| Work | Ours | Beside | Ratio | Target | Note |\n|---|--:|---|--:|---|---|")
    for rows in sources:
        for row in rows:
            print(_line(row), flush=True)


if __name__ == "__main__":
    cyclopts.run(main)

"""The window's memory while every slider of every page is dragged, over and over."""

import itertools
import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import psutil
from PyQt6.QtTest import QTest

from benchmarks import window as driving
from benchmarks.timing import Row
from kdviewer.pages.catalog import PAGES


def _sizes(minutes: float) -> tuple[list[int], list[int], int]:
    """After each drag of the first half, after each of the second, and a second after the last."""
    used, start = [], time.monotonic()
    with driving.shown_window() as window:
        for name in itertools.cycle(PAGES):
            view = driving.visit(window, name)
            for control in driving.controls_of(window):
                window.store.use_defaults()
                window.store.set({"position.gamma": 3 + len(used) / 1000})  # Nothing repeats.
                driving.latencies(window, view, control)
                used.append((time.monotonic() - start, psutil.Process().memory_info().rss))
            if used[-1][0] > 60 * minutes:
                break
        driving.visit(window, "start")
        QTest.qWait(1000)
        resting = psutil.Process().memory_info().rss
    half = used[-1][0] / 2
    early, late = ([size for at, size in used if (at > half) == side] for side in (False, True))
    return early, late, resting


def rows(minutes: float) -> Iterator[Row]:
    # In a process of its own, which holds nothing of the other benchmarks.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        early, late, resting = process.submit(_sizes, minutes).result()
    work = f"The window's memory, in the second half of {minutes:g} minutes of dragging"
    note = f"medians; at most {max(early + late) / 1e6:.0f} MB; at rest {resting / 1e6:.0f} MB"
    yield Row(work, median(late), median(early), "the first half", note, "B")

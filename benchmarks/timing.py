"""What every benchmark reports, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer: float
    peer_name: str
    note: str = ""
    unit: str = "s"  # Of `ours` and `peer`: seconds, or "B" for bytes


def best_time(work: Callable[[], object], seconds: float = 0.5, least: int = 3) -> float:
    """The quickest of repeated calls, after one that compiles and warms the caches."""
    work()
    times: list[float] = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)

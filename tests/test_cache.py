import gc
import weakref
from dataclasses import dataclass

import numpy as np
import pytest

from kdviewer import cache


@dataclass(frozen=True, eq=False)
class Holder:
    array: np.ndarray


@cache.cached
def filled(count, value):
    return Holder(
        np.broadcast_to(np.uint8(value), count)
    )  # As large as it says, but takes no memory


def test_equal_arguments_give_the_one_locked_result():
    doubled = cache.cached(lambda values: {"twice": 2 * np.array(values)})

    assert doubled((1, 2)) is doubled(tuple(range(1, 3)))
    with pytest.raises(ValueError, match="read-only"):
        doubled((1, 2))["twice"][0] = 0


def test_the_least_recently_used_result_goes_first():
    third = cache.MEMORY_LIMIT // 3

    for value in 1, 2, 1, 3:
        filled(third, value)

    assert [cache.holds(filled, third, value) for value in (1, 2, 3)] == [True, False, True]
    assert filled(4 * third, 1).array.size == 4 * third


def test_arguments_count_towards_the_limit():
    size_of = cache.cached(lambda holder: holder.array.size)
    holders = [filled.__wrapped__(cache.MEMORY_LIMIT // 3, 0) for _ in range(5)]
    alive = [weakref.ref(holder) for holder in holders]

    assert len(set(map(size_of, holders))) == 1
    holders.clear()
    gc.collect()

    assert sum(holder() is not None for holder in alive) == 2


def test_small_results_keep_to_less_than_half_of_the_limit():
    size = cache.MEMORY_LIMIT // 64

    for value in range(200):
        filled(size, value)

    assert 16 < sum(cache.holds(filled, size, value) for value in range(200)) < 32

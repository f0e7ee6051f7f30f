"""A list whose items are made when asked for, so that they are never all in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, overload

Item = TypeVar("Item")
Source = TypeVar("Source")


@dataclass(frozen=True)
class LazyList(Sequence[Item]):
    make: Callable[[int], Item]
    indices: Sequence[int]

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyList[Item]": ...
    def __getitem__(self, index: int | slice) -> "Item | LazyList[Item]":
        if isinstance(index, slice):
            return replace(self, indices=self.indices[index])
        return self.make(self.indices[index])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its items, so that `Pipeline(memory=…)` stores results and not their input."""
        return _restored, (list(self),)


@dataclass(frozen=True)
class BatchedList(LazyList[Item]):
    """A lazy list whose items are quicker to make together, as they are when it is iterated."""

    make_all: Callable[[Sequence[int]], Iterator[Item]]

    def __iter__(self) -> Iterator[Item]:
        return self.make_all(self.indices)


def _restored(items: list[Item]) -> LazyList[Item]:
    return LazyList(items.__getitem__, range(len(items)))


def batched(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Slices of `size` items, so a lazy list stays lazy."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def picked(items: Sequence[Item], indices: Sequence[int]) -> Iterator[Item]:
    """The items at these indices, made together where that is quicker."""
    if isinstance(items, BatchedList):
        return items.make_all([items.indices[index] for index in indices])
    return map(items.__getitem__, indices)


def mapped(change: Callable[[Source], Item], items: Sequence[Source]) -> Sequence[Item]:
    return BatchedList(
        lambda index: change(items[index]),
        range(len(items)),
        lambda indices: map(change, picked(items, indices)),
    )

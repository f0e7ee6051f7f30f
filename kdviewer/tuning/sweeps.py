"""Which settings to try: every point of a grid, or what a search proposes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from kdviewer.errors import InputError
from kdviewer.params.tuning import MAX_TRIALS, Budget
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.trials import Candidate, Trial

_UPPER_LAYERS = "overlap window n_components whitening normalization eps n_atoms n_nonzero"
# Parameters that are read only while another has one of these values
NEEDS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "svm.gamma": ("svm.kernel", ("laplacian",)),
    "emk.iterations": ("emk.encoder", ("cksvd",)),
    "emk.gamma": ("emk.encoder", ("kmeans", "cksvd", "fourier")),
    **{f"hmp.{name}": ("hmp.layers", (2, 3)) for name in _UPPER_LAYERS.split()},
}


@dataclass(frozen=True)
class Sweep:
    """With no ranges it is a single run; with a budget, a search."""

    base: Candidate
    ranges: tuple[Range, ...] = ()
    budget: Budget | None = None

    def __post_init__(self) -> None:
        for path in self.paths:
            if self.paths.count(path) > 1:
                raise InputError(f"{path} is varied twice.")
        # The varied parameters' own values play no part, so they must not tell sweeps apart.
        object.__setattr__(self, "base", self.at([each.values[0] for each in self.ranges]))
        self._refuse_unread()
        if self.budget and not self.ranges:
            raise InputError("A search needs a parameter to vary.")
        if self.size > MAX_TRIALS:
            raise InputError(
                f"The grid has {self.size:,} points, and the limit is {MAX_TRIALS:,}. "
                "Take fewer steps, or search."
            )

    @property
    def paths(self) -> list[str]:
        return [each.path for each in self.ranges]

    @property
    def size(self) -> int:
        """The most trials that it can take."""
        return self.budget.trials if self.budget else prod(len(r.values) for r in self.ranges)

    @property
    def fixed(self) -> dict[str, Any]:
        """What all its trials share."""
        values = {path: value for path, value in self.base.items if path not in self.paths}
        return {"method": self.base.method, "varied": " and ".join(sorted(self.paths)), **values}

    def _refuse_unread(self) -> None:
        taken = {path: (value,) for path, value in self.base.items}
        taken |= {each.path: each.values for each in self.ranges}
        for path in NEEDS.keys() & self.paths:
            other, wanted = NEEDS[path]
            if not set(taken[other]) & set(wanted):
                raise InputError(
                    f"The method {self.base.method} does not use {path} unless {other} is "
                    f"{' or '.join(map(str, wanted))}."
                )

    def at(self, values: Sequence[Any]) -> Candidate:
        return self.base.with_values(dict(zip(self.paths, values, strict=True)))

    def grid(self) -> list[Candidate]:
        return [self.at(values) for values in product(*(each.values for each in self.ranges))]

    def rounds(self, trials: Mapping[Candidate, Trial], seed: int) -> Iterator[list[Candidate]]:
        """Settings that can be tried side by side. `trials` must hold a round before the next."""
        if self.budget is None:
            return iter([self.grid()])
        from kdviewer.tuning.search import search_rounds

        return search_rounds(self.base, self.ranges, self.size, trials, seed)

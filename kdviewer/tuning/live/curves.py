"""The score of the present settings, and then its curve: neighbours first, more images last."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.params.tuning import Holdout
from kdviewer.progress import Progress, Steps
from kdviewer.tuning.data import Data
from kdviewer.tuning.live.axis import choose_axis, nearest_first
from kdviewer.tuning.live.samples import samples_of, tuning_images
from kdviewer.tuning.live.scoring import QuickScore, Scorer
from kdviewer.tuning.live.stages import Stages
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.trials import Candidate

_CURVES_KEPT = 64


@dataclass(frozen=True)
class LiveCurve:
    method: str
    axis: Range
    value: Any  # The parameter's present one
    scores: tuple[Mapping[Any, QuickScore], ...]  # By value, for each sample from small to large
    n_images: int  # All that could be tuned on
    refusal: str = ""  # Why the present value has no score

    @property
    def score(self) -> QuickScore | None:
        """The present value's, on the most images so far."""
        return next((own[self.value] for own in self.scores[::-1] if self.value in own), None)


class LiveSet:
    """A folder, divided as the Lab divides it, with the curves found on it. For one thread."""

    def __init__(
        self,
        root: Path,
        holdout: Holdout,
        labels: Path | None = None,
        give_way: Callable[[], object] = tuple,
    ) -> None:
        self._source, self._stages = (root, holdout, labels), Stages(give_way)
        self._opening: Iterator[Progress] = iter(())
        self._scorers: list[Scorer] = []
        self._n_images = 0
        self._curves: LRUCache[Hashable, tuple[dict[Any, QuickScore], ...]] = LRUCache(_CURVES_KEPT)

    def follow(
        self, method: str, params: MethodParams, wishes: Sequence[str]
    ) -> Iterator[Progress | LiveCurve]:
        """The curve along the first of `wishes` that matters, each time that it gains a point.

        The first has the present value's score, or the reason why there is none.
        """
        yield from self._opened()
        axis, setting = choose_axis(method, params, wishes), Candidate.of(method, params)
        value = self._scorers[0].resolved(method, setting.params).get(axis.path)
        key = axis.path, setting.with_values({axis.path: None})
        scores = self._curves.setdefault(key, tuple({} for _ in self._scorers))
        refusal = ""

        def add(sample: int, at: Any) -> Steps[None]:
            if at not in scores[sample]:
                there = setting.with_values({axis.path: at}).params
                scores[sample][at] = yield from self._scorers[sample].steps(method, there)

        def curve() -> LiveCurve:
            return LiveCurve(method, axis, value, (*map(dict, scores),), self._n_images, refusal)

        try:
            yield from add(0, value)
        except InputError as error:
            refusal = str(error)
        yield curve()
        for sample, own in enumerate(scores):
            for at in value, *nearest_first(axis, value):
                if at not in own:
                    with suppress(InputError):  # A value that the method refuses leaves a gap.
                        yield from add(sample, at)
                        yield curve()

    def _opened(self) -> Iterator[Progress]:
        """Reading goes on from where an earlier call left it, or a drag would never let it end."""
        while not self._scorers:
            if progress := next(self._opening, None):
                yield progress
            elif not self._scorers:
                self._opening = self._open()

    def _open(self) -> Steps[None]:
        data = yield from Data.steps(*self._source)
        self._n_images = len(tuning_images(data))
        self._scorers = [Scorer(data.folder, sample, self._stages) for sample in samples_of(data)]

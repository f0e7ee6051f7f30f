"""The share of good matches against the change and against γ, drawn as far as it is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kdviewer import cache
from kdviewer.features.attributes import KINDS
from kdviewer.features.descriptors import DenseDescriptor, DenseSift, attribute_of
from kdviewer.features.encoded import SIFT
from kdviewer.figures.elements import Axis, Figure, Note, Plot, Series, Style, Values
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.match.pair import ImagePair, share
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared.descriptors import patch_descriptor
from kdviewer.params.declare import declaration

Comparison = tuple[ImagePair, DenseDescriptor]

_AMOUNTS = 10
_GAMMAS = np.geomspace(0.01, 100, 9)
_LOOKS: dict[str, tuple[str, str, Style]] = {
    **{name: (kind.label, name, kind.style) for name, kind in KINDS.items()},
    SIFT: ("SIFT", "muted", "dot"),
}


@dataclass(frozen=True)
class ShareCurves:
    settings: AppSettings
    pair: ImagePair
    descriptors: Mapping[str, DenseDescriptor]
    by_gamma: Mapping[float, Comparison]
    # Kept here too, since copies of a large image push them out of the cache.
    shares: dict[Comparison, float] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: PageInputs, pair: ImagePair) -> Self:
        settings, kind = inputs.settings, inputs.settings.view.kind
        specs = {name: patch_descriptor(inputs, name) for name in KINDS}
        by_gamma = {}
        for gamma in _GAMMAS.tolist():
            attribute = attribute_of(kind, settings.get(kind).model_copy(update={"gamma": gamma}))
            basis = replace(specs[kind].basis, attribute=attribute)
            by_gamma[gamma] = pair, replace(specs[kind], basis=basis)
        return cls(settings, pair, {**specs, SIFT: DenseSift((pair.size,), 1)}, by_gamma)

    @property
    def amounts(self) -> list[float]:
        if not self.pair.copy:
            return []
        declared = declaration(AppSettings, f"match.{self.pair.copy.change}")
        usual = declared.slider_high or declared.high
        high = usual if self.pair.copy.amount <= usual else declared.high
        return list(np.linspace(declared.low, high, _AMOUNTS).tolist())

    def recall(self) -> list[Comparison]:
        """Take what the cache holds. Returns the rest, the images on show first."""
        pairs = self.pair, *map(self.pair.changed_by, self.amounts)
        wanted = [(pair, each) for pair in pairs for each in self.descriptors.values()]
        wanted += self.by_gamma.values()
        self.measure([each for each in wanted if cache.holds(share, *each)])
        return [each for each in wanted if each not in self.shares]

    def measure(self, comparisons: list[Comparison]) -> None:
        self.shares.update((each, share(*each)) for each in comparisons)

    def known(self, name: str) -> float | None:
        return self.shares.get((self.pair, self.descriptors[name]))

    def figures(self) -> dict[str, Figure]:
        shares = self._against_change() if self.pair.copy else self._bars()
        return {"shares": shares, "gamma": self._against_gamma()}

    @property
    def _axis(self) -> Axis:
        if self.pair.copy:
            return Axis("% of possible", (0, 105))
        # Real photos share few corners. Coarse steps keep the axis still while a slider moves.
        most = max(self.shares.values(), default=0)
        return Axis("% of corners", (0, 1.15 * next(top for top in (20, 50, 100) if most <= top)))

    def _against_change(self) -> Plot:
        assert self.pair.copy
        path, now, amounts = f"match.{self.pair.copy.change}", self.pair.copy.amount, self.amounts
        pairs = {amount: self.pair.changed_by(amount) for amount in amounts}
        series = [
            _curve(name, *self._known({amount: (pair, each) for amount, pair in pairs.items()}))
            for name, each in self.descriptors.items()
        ]
        low, high = amounts[0], amounts[-1]
        return Plot(
            "Right matches as the copy changes",
            Axis(declaration(AppSettings, path).label, (low, high)),
            self._axis,
            (*series, self._present(now)),
            guide=now,
            pointer=lambda x, _: {path: min(max(_rounded(x, 3), low), high)},
        )

    def _bars(self) -> Plot:
        series, notes = [], []
        for at, (name, descriptor) in enumerate(self.descriptors.items()):
            x, y = self._known({at: (self.pair, descriptor)})
            series.append(Series("", x, y, _LOOKS[name][1], "bars", link=name))
            notes += [Note(at, value, f"{value:.0f}%") for value in y]
        ticks = tuple(enumerate(_LOOKS[name][0] for name in self.descriptors))
        return Plot(
            "Inliers for each descriptor",
            Axis("Descriptor", (-0.6, len(ticks) - 0.4), ticks=ticks),
            self._axis,
            tuple(series),
            notes=tuple(notes),
        )

    def _against_gamma(self) -> Plot:
        kind = self.settings.view.kind
        path, now = f"{kind}.gamma", self.settings.get(kind).gamma
        low, high = min(now, _GAMMAS[0]), max(now, _GAMMAS[-1])
        sift = dict.fromkeys((low, high), (self.pair, self.descriptors[SIFT]))
        return Plot(
            f"{'Right matches' if self.pair.copy else 'Inliers'} as γ changes",
            Axis(declaration(AppSettings, path).label, (low, high), log=True),
            self._axis,
            (
                _curve(kind, *self._known(self.by_gamma)),
                _curve(SIFT, *self._known(sift)),
                self._present(now),
            ),
            guide=now,
            pointer=lambda x, _: {path: float(min(max(_rounded(x, 2), low), high))},
        )

    def _present(self, x: float) -> Series:
        kind = self.settings.view.kind
        return Series("", *self._known({x: (self.pair, self.descriptors[kind])}), kind, "points")

    def _known(self, comparisons: Mapping[float, Comparison]) -> tuple[Values, Values]:
        done = {x: self.shares[each] for x, each in comparisons.items() if each in self.shares}
        return np.array(list(done), float), np.array(list(done.values()), float)


def _curve(name: str, x: Values, y: Values) -> Series:
    label, color, style = _LOOKS[name]
    return Series(label, x, y, color, style, link=name)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")

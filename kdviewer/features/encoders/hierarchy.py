"""Hierarchical kernel descriptors: further layers, whose pixels are the descriptors below."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.codebook import Codebook
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.hierarchy import Layer
from kdviewer.core.lazy import mapped
from kdviewer.errors import InputError
from kdviewer.features.encoders.base import (
    Encode,
    Encoder,
    Pooler,
    Sets,
    learn_words,
    pack,
    then,
    unpack,
)
from kdviewer.features.extractor import Memo
from kdviewer.params.recognition import HkdesParams

_WINDOW_COMPONENTS = 200


class HierarchyEncoder(Encoder):
    name = "hierarchy"
    paths = ("words", "hkdes")

    @property
    def cell_length(self) -> int:
        return self.params.hkdes.n_components

    def check(self) -> None:
        count, own = self.params.get("words.count"), self.params.hkdes
        if own.n_components > count * own.grid_p**2:
            raise InputError(
                f"{own.n_components:,} image dimensions were asked for, but the basis holds only "
                f"{count * own.grid_p**2:,} ({count:,} words × {own.grid_p}×{own.grid_p} places)."
            )

    def fit(self, sets: Sets, memo: Memo) -> Arrays:
        codebooks = [self._words(sets, memo)]
        for depth in range(self.params.hkdes.layers - 2):
            sets = self._windows(codebooks[-1], depth)(sets)
            codebooks.append(learn_words(sets, self.params.words))
        return pack(codebooks)

    def transformer(self, learned: Arrays) -> Encode:
        return self._from_depth(unpack(learned), 0)

    def pooler(self, learned: Arrays) -> Pooler:
        own, codebooks = self.params.hkdes, unpack(learned)
        if own.layers == 2:
            last = layer_of(codebooks[0], own, own.n_components)
            finish = partial(whitened, layer=last, whitening=own.whitening)
            return lambda patches: then(last.pool(patches), finish)
        (first, extent), upper = self._middle(codebooks[0], 0), self._from_depth(codebooks, 1)
        return lambda patches: then(first.pool_windows(patches, extent), upper)

    def _from_depth(self, codebooks: list[Codebook], start: int) -> Encode:
        """The layers from this one up."""
        own = self.params.hkdes
        middle = [self._windows(codebooks[depth], depth) for depth in range(start, own.layers - 2)]
        last = layer_of(codebooks[own.layers - 2], own, own.n_components)

        def encode(sets: Sets) -> Floats:
            for layer in middle:
                sets = layer(sets)
            return whitened(last.encode(sets), last, own.whitening)

        return encode

    def _windows(self, codebook: Codebook, depth: int) -> Callable[[Sets], Sets]:
        layer, extent = self._middle(codebook, depth)
        return partial(mapped, partial(layer.describe, extent=extent))

    def _middle(self, codebook: Codebook, depth: int) -> tuple[Layer, float]:
        """A middle layer. Windows span half the image in the last one, a quarter before that."""
        own = self.params.hkdes
        return layer_of(codebook, own, _WINDOW_COMPONENTS), 0.5 ** (own.layers - 2 - depth)


def layer_of(codebook: Codebook, hkdes: HkdesParams, n_components: int) -> Layer:
    return Layer(
        codebook.words,
        codebook.gamma(hkdes.gamma),
        gamma_p=hkdes.gamma_p,
        grid_p=hkdes.grid_p,
        n_components=n_components,
        weighted=hkdes.weighted,
    )


def whitened(descriptors: Floats, layer: Layer, whitening: float) -> Floats:
    """Each component over its eigenvalue to this power, and then each row at unit length."""
    kept = layer.spectrum[: descriptors.shape[1]]
    gains = np.pad(kept**-whitening, (0, descriptors.shape[1] - len(kept))).astype(np.float32)
    return power_normalize(descriptors * gains, 1)

"""A two-layer HMP network, and one image at each of its stages."""

import timeit
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from kdviewer import cache
from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.sparse.hmp import Encoding, Network
from kdviewer.features.attributes import KINDS
from kdviewer.features.hmp import model_steps, prepare
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.shared.descriptors import page_descriptor
from kdviewer.pages.shared.examples import Examples
from kdviewer.params.sparse import HmpParams
from kdviewer.progress import Progress, mapped_steps

_FIRST_LOOK = {"n_patches": 2000, "iterations": 1}


@dataclass(frozen=True, eq=False)
class SampleNetwork:
    """A network, and every upper code that it gives the examples, strongest first."""

    network: Network
    images: tuple[Floats, ...]
    channels: Ints  # Twice the atom, plus one if the code is negative
    places: Ints  # (n, 3): sample, row, column
    is_models_own: bool

    def exciting_regions(self, atom: int, negative: bool, count: int) -> list[Floats]:
        """The regions that excite an upper atom most, no two of them much overlapping."""
        side, spacing = self.network.architecture.field(1)
        places = self.places[self.channels == 2 * atom + negative]
        regions: list[Floats] = []
        while len(places) and len(regions) < count:
            sample, top, left = places[0] * (1, spacing, spacing)
            regions.append(self.images[sample][top : top + side, left : left + side])
            places = places[
                (np.abs(places - places[0]) * (side, spacing, spacing)).max(axis=1) > side / 2
            ]
        return regions


@dataclass(frozen=True, eq=False)
class HmpTrace:
    params: HmpParams
    trained: SampleNetwork
    image: Floats
    encoding: Encoding
    lengths: tuple[Floats, ...]  # Of every window, before and after contrast normalisation
    kdes_seconds: Mapping[str, float]


@dataclass(frozen=True)
class HmpTraining:
    params: HmpParams
    working: ImageRef
    examples: Examples

    def steps(self) -> Iterator[tuple[Progress, HmpTrace | None]]:
        yield from (examples := self.examples).steps()
        params, rounds = self.params, [self.params]
        if not (cache.recall((SampleNetwork, params, examples)) or _models_own(params, examples)):
            quick = {name: min(most, params.get(name)) for name, most in _FIRST_LOOK.items()}
            rounds.insert(0, params.updated(quick))
        for each in rounds:
            known = cache.recall((SampleNetwork, each, examples))
            trained = known or (yield from _train(each, examples))
            yield Progress("Coding the image"), self._stages(each, trained)

    def _stages(self, params: HmpParams, trained: SampleNetwork) -> HmpTrace:
        network = trained.network
        self.working.require_patch(network.architecture.least_side)
        image = prepare(network.architecture, self.working.pixels)
        encoding = network.encode(image)
        upper = encoding.layers[1]
        assert upper.cells is not None
        signals = network.whitened_windows(1, upper.cells)
        lengths = tuple(np.linalg.norm(rows, axis=1).reshape(upper.shape) for rows in signals)
        return HmpTrace(params, trained, image, encoding, lengths, _kdes_seconds(self.working))


def _models_own(params: HmpParams, examples: Examples) -> Network | None:
    """The followed model's first network, if it was learned with these settings."""
    own = loaded.hmp() if (loaded := examples.loaded) else None
    if own is None or own.params.updated({"color": params.color}) != params:
        return None
    return own.networks[0] if (own.params.color == "rgb") == (params.color == "rgb") else None


def _train(
    params: HmpParams, examples: Examples
) -> Generator[tuple[Progress, None], None, SampleNetwork]:
    pixels = [example.pixels for example in examples.images()]
    steps = mapped_steps(lambda progress: (progress, None), model_steps(pixels, params))
    own = _models_own(params, examples)
    network = own or (yield from steps).networks[0]
    images = tuple(prepare(network.architecture, image) for image in pixels)
    channels, strengths, places = [], [], []
    for number, image in enumerate(images):
        upper = network.encode(image).layers[1]
        signal, _ = used = np.nonzero(upper.codes.values)
        channels.append(2 * upper.codes.indices[used] + (upper.codes.values[used] < 0))
        strengths.append(np.abs(upper.codes.values[used]))
        places.append(
            np.stack([np.full_like(signal, number), *np.divmod(signal, upper.shape[1])], 1)
        )
    order = np.argsort(-np.concatenate(strengths), kind="stable")
    found = np.concatenate(channels)[order], np.concatenate(places)[order]
    trained = SampleNetwork(network, images, *found, own is not None)
    cache.remember((SampleNetwork, params, examples), trained)
    return trained


@cache.cached
def _kdes_seconds(working: ImageRef) -> dict[str, float]:
    """The time that each default patch descriptor takes on this image."""
    seconds = {}
    for name, kind in KINDS.items():
        describe = partial(page_descriptor(PageInputs(), name).describe_set, working.pixels)
        seconds[kind.label] = min(timeit.repeat(describe, number=1, repeat=2))
    return seconds

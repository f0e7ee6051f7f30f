"""The photo along both routes of the map, with small sets of words and atoms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kdviewer import cache
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.image import resize, to_grey
from kdviewer.core.sparse.hmp import Encoding, Network
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.features.encoders.emk import set_encoder
from kdviewer.features.hmp import model_steps, prepare
from kdviewer.figures.elements import Values
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Number
from kdviewer.pages.shared.codebook import CodebookSpec, described
from kdviewer.pages.shared.descriptors import dense, false_colors, patch_descriptor
from kdviewer.pages.shared.examples import Examples
from kdviewer.progress import Progress, Steps

_PLACES_ACROSS = 80
_WORDS = 48
_SMALL_HMP = {"layers": 2, "color": "grey", "n_atoms": 48, "n_patches": 4000, "iterations": 3}
_CELLS, _BARS, _BAR_PITCH = 4, 8, 10
_VIOLET, _ORANGE = (0.72, 0.68, 1.0), (1.0, 0.68, 0.33)  # The routes' colours, for a dark ground


@dataclass(frozen=True, eq=False)
class StagePicture:
    key: str
    picture: Values
    numbers: tuple[Number, ...] = ()


def map_inputs(inputs: PageInputs) -> PageInputs:
    settings = inputs.settings.updated({"view.kind": "gradient", "words.count": _WORDS})
    return replace(inputs, settings=settings, followed=None)


def map_descriptor(inputs: PageInputs) -> DescriptorSpec:
    stride = -(-max(inputs.working().pixels.shape[:2]) // _PLACES_ACROSS)
    return replace(patch_descriptor(map_inputs(inputs)), stride=stride)


def steps(inputs: PageInputs) -> Iterator[Progress | StagePicture]:
    working, spec = inputs.working(), map_descriptor(inputs)
    descriptors = dense(working, spec, spec.stride)
    rows, cols, length = descriptors.shape
    numbers = (
        Number("patches", "Patches", rows * cols, "{:,}"),
        Number("dimensions", "Numbers in a descriptor", length, "{:,}"),
    )
    yield StagePicture("descriptors", false_colors(descriptors), numbers)
    yield Progress("Learning visual words")
    words = CodebookSpec.of(map_inputs(inputs))
    encoder = set_encoder("kmeans", words.codebook(), sharpness=inputs.settings.emk.gamma, seed=0)
    (cells,) = encoder.encode([described(working, words.spec).patches], Pyramid(_CELLS))
    finest = cells[-(_CELLS**2) :].reshape(_CELLS, _CELLS, -1)
    yield StagePicture("emk", _bars(np.sqrt(np.abs(finest)), working.pixels, _VIOLET))
    yield Progress("Learning atoms")
    network = yield from _network()
    image = prepare(network.architecture, working.pixels)
    encoding = network.encode(image)
    yield StagePicture("codes", _strongest_atoms(network, encoding, image))
    yield StagePicture("hmp", _bars(encoding.pyramid[-1], working.pixels, _ORANGE))


def _network() -> Steps[Network]:
    params = PageInputs().params.hmp.updated(_SMALL_HMP)
    if (network := cache.recall((Network, params))) is None:
        samples = [each.pixels for each in Examples().images()]
        network = (yield from model_steps(samples, params)).networks[0]
        cache.remember((Network, params), network)
    return network


def _strongest_atoms(network: Network, encoding: Encoding, image: Values) -> Values:
    """Patches side by side, each replaced by its strongest atom times that atom's code."""
    layer, size = encoding.layers[0], network.architecture.patch_size
    step = max(1, round(size * layer.shape[1] / (image.shape[1] - size + 1)))
    values, indices = (
        part.reshape(*layer.shape, -1)[::step, ::step]
        for part in (layer.codes.values, layer.codes.indices)
    )
    best = np.abs(values).argmax(axis=2, keepdims=True)
    codes, atoms = np.take_along_axis(values, best, 2), np.take_along_axis(indices, best, 2)
    shapes = network.dictionaries[0][atoms[..., 0].astype(int)]
    patches = (codes * shapes).reshape(*best.shape[:2], size, size)
    picture = patches.swapaxes(1, 2).reshape(len(patches) * size, -1)
    return np.clip(0.5 + picture / (7 * picture.std() + 1e-6), 0, 1)


def _bars(cells: Values, pixels: Values, color: tuple[float, ...]) -> Values:
    """The photo in cells, each with bars for the values that differ most between cells."""
    count, width = len(cells), (_BARS + 1) * _BAR_PITCH
    height = round(width * np.clip(pixels.shape[0] / pixels.shape[1], 0.5, 2))
    shown = cells[..., np.argsort(-cells.std(axis=(0, 1)), kind="stable")[:_BARS]]
    heights = np.rint(shown / (shown.max() or 1) * (height - 2 * _BAR_PITCH)).astype(int)
    grey = resize(to_grey(pixels), count * height, count * width)
    picture = (0.08 + 0.3 * grey[..., None]).repeat(3, axis=2)
    for (row, col, bar), tall in np.ndenumerate(heights):
        foot, left = (row + 1) * height - 7, col * width + bar * _BAR_PITCH + 6
        picture[foot - tall : foot, left : left + _BAR_PITCH - 3] = color
    for edge in range(1, count):
        picture[edge * height - 2 : edge * height + 2] = np.nan
        picture[:, edge * width - 2 : edge * width + 2] = np.nan
    return picture

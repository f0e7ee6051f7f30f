"""The set encoders, made from their parameters. Nothing here waits for scikit-learn to load."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.cksvd import cksvd_steps
from kdviewer.core.encoding.codebook import Codebook, learn_codebook, sample_descriptors
from kdviewer.core.encoding.emk import (
    BagOfWords,
    ProjectedKernel,
    RandomFourier,
    SetEncoder,
    power_normalize,
)
from kdviewer.core.encoding.fisher import Mixture, learn_mixture, with_places
from kdviewer.core.encoding.hierarchy import Layer
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import LazyList
from kdviewer.errors import InputError
from kdviewer.params.recognition import EmkParams, FisherParams, HkdesParams, WordsParams

Sets = Sequence[DescriptorSet]
Encode = Callable[[Sets], Floats]  # A few sets to their features, one row each.

_CKSVD_SAMPLES = 20  # For each word.
_FISHER_SAMPLES = 300  # For each Gaussian.
_WINDOW_COMPONENTS = 200


def mapped(change: Callable[[DescriptorSet], DescriptorSet], sets: Sets) -> Sets:
    return LazyList(lambda index: change(sets[index]), range(len(sets)))


def learn_words(sets: Sets, words: WordsParams) -> Codebook:
    count = words.or_usual("count")
    samples = sample_descriptors(sets, count * words.samples, words.seed)
    return learn_codebook(samples, count, words.dimensions)


def refine_words(sets: Sets, codebook: Codebook, emk: EmkParams, seed: int) -> Codebook:
    """The words after CKSVD."""
    samples = sample_descriptors(sets, _CKSVD_SAMPLES * len(codebook.words), seed)
    steps = cksvd_steps(samples, codebook.words, codebook.gamma(emk.gamma), emk.iterations)
    return replace(codebook, words=deque(steps, maxlen=1)[0].words)


def set_encoder(codebook: Codebook, emk: EmkParams, seed: int) -> SetEncoder:
    words, gamma = codebook.words, codebook.gamma(emk.gamma)
    if emk.encoder == "bow":
        return BagOfWords(words)
    if emk.encoder == "fourier":
        return RandomFourier(words.shape[1], len(words), gamma, seed)
    return ProjectedKernel(words, gamma)


def emk_features(codebook: Codebook, emk: EmkParams, seed: int) -> Encode:
    encoder = set_encoder(codebook, emk, seed)
    pyramid = Pyramid(emk.or_usual("pyramid"), emk.soft)
    return lambda sets: power_normalize(
        encoder.encode(sets, pyramid).reshape(len(sets), -1), emk.power
    )


def check_hierarchy(words: WordsParams, hkdes: HkdesParams) -> None:
    count = words.or_usual("count")
    if hkdes.n_components > count * hkdes.grid_p**2:
        raise InputError(
            f"{hkdes.n_components:,} image dimensions were asked for, but the basis holds only "
            f"{count * hkdes.grid_p**2:,} ({count:,} words × {hkdes.grid_p}×{hkdes.grid_p} places)."
        )


def layer_of(codebook: Codebook, hkdes: HkdesParams, is_last: bool = True) -> Layer:
    return Layer(
        codebook.words,
        codebook.gamma(hkdes.gamma),
        gamma_p=hkdes.gamma_p,
        grid_p=hkdes.grid_p,
        n_components=hkdes.n_components if is_last else _WINDOW_COMPONENTS,
        weighted=hkdes.weighted,
    )


def _windows(codebook: Codebook, hkdes: HkdesParams, depth: int) -> Callable[[Sets], Sets]:
    """A middle layer. Its windows span half the image in the last one, a quarter before that."""
    layer, extent = layer_of(codebook, hkdes, is_last=False), 0.5 ** (hkdes.layers - 2 - depth)
    return lambda sets: mapped(lambda patches: layer.describe(patches, extent), sets)


def learn_layers(
    sets: Sets, first: Codebook, words: WordsParams, hkdes: HkdesParams
) -> list[Codebook]:
    """The words of each layer above the patches, given those of the first."""
    codebooks = [first]
    for depth in range(hkdes.layers - 2):
        sets = _windows(codebooks[-1], hkdes, depth)(sets)
        codebooks.append(learn_words(sets, words))
    return codebooks


def whitened(descriptors: Floats, layer: Layer, whitening: float) -> Floats:
    """Each component over its eigenvalue to this power, and then each row at unit length."""
    kept = layer.spectrum[: descriptors.shape[1]]
    gains = np.pad(kept**-whitening, (0, descriptors.shape[1] - len(kept))).astype(np.float32)
    return power_normalize(descriptors * gains, 1)


def hierarchy_features(codebooks: Sequence[Codebook], hkdes: HkdesParams) -> Encode:
    middle = [_windows(words, hkdes, depth) for depth, words in enumerate(codebooks[:-1])]
    last = layer_of(codebooks[-1], hkdes)

    def encode(sets: Sets) -> Floats:
        for layer in middle:
            sets = layer(sets)
        return whitened(last.encode(sets), last, hkdes.whitening)

    return encode


def learn_gaussians(sets: Sets, fisher: FisherParams, seed: int) -> Mixture:
    count = fisher.or_usual("components")
    samples = sample_descriptors(mapped(with_places, sets), count * _FISHER_SAMPLES, seed)
    return learn_mixture(samples, count, fisher.dimensions)


def fisher_features(mixture: Mixture, fisher: FisherParams) -> Encode:
    return lambda sets: power_normalize(
        np.stack([mixture.encode(patches).ravel() for patches in sets]), fisher.power
    )

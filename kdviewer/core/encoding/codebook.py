"""Visual words: k-means centres of a sample of patch descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kdviewer.core.arrays import Floats, Ints, principal_axes
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError

_BLOCK = 1024
_ROUND_STEPS = (4, 4, 4, 4, 2, 2, 1, 1)  # Early rounds of k-means see every 4th or 2nd sample.
_LEAST_PER_WORD = 20
_MOST_SAMPLE_VALUES = 2**28


@dataclass(frozen=True, eq=False)
class Codebook:
    words: Floats  # (words, dimensions)
    spread: float  # Mean squared distance between two descriptors.

    def gamma(self, sharpness: float) -> float:
        """The γ at which two typical descriptors match by exp(−sharpness)."""
        return sharpness / self.spread if self.spread > 1e-10 else sharpness


def sample_descriptors(sets: Sequence[DescriptorSet], count: int, seed: int) -> Floats:
    """About `count` descriptors in random order, drawn evenly from the sets, one set at a time."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(sets))
    per_set, length = sets[int(order[0])].vectors.shape
    if min(count, per_set * len(sets)) * length > _MOST_SAMPLE_VALUES:
        raise InputError(
            f"A sample of {count:,} descriptors of {length:,} dimensions would take over 1 GiB. "
            "Use fewer words, fewer samples per word or shorter descriptors."
        )
    # Describing an image costs the same however little of it is kept, so keep at least a third.
    share = max(-(-count // len(sets)), min(per_set // 3, count // 50))

    def draw(index: int) -> Floats:
        vectors = sets[index].vectors
        return vectors[np.random.default_rng([seed, index]).permutation(len(vectors))[:share]]

    draws = parallel_map(draw, order[: -(-count // share)].tolist())
    ends = np.cumsum([len(rows) for rows in draws])
    # Each draw goes straight to its shuffled places, which saves a copy of them all.
    places, samples = np.argsort(random.permutation(ends[-1])), np.empty((ends[-1], length), "f4")
    for rows, end in zip(draws, ends, strict=True):
        samples[places[end - len(rows) : end]] = rows
    return samples[:count]


def leading_axes(centred: Floats, count: int) -> Floats:
    """The `count` directions of greatest variance, as float32 columns."""
    return np.ascontiguousarray(principal_axes(centred)[1][:, :count], np.float32)


def learn_codebook(samples: Floats, n_words: int, dimensions: int) -> Codebook:
    """k-means within the `dimensions` leading principal axes of shuffled `samples`."""
    mean = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = samples - mean
    axes = leading_axes(centred, dimensions)
    spread = 2 * np.einsum("ij,ij->i", centred, centred).mean(dtype=np.float64)
    return Codebook(mean + kmeans(centred @ axes, n_words) @ axes.T, float(spread))


def kmeans(samples: Floats, n_words: int) -> Floats:
    """Lloyd's algorithm on shuffled samples. With too few of them, words repeat."""
    # Flat regions give one descriptor many times over, which must not start many words.
    candidates = samples[: 10 * n_words]
    _, distinct = np.unique(candidates.sum(axis=1), return_index=True)
    words = candidates[np.resize(np.sort(distinct), n_words)].astype(np.float32)
    for step in _ROUND_STEPS:
        seen = samples[: max(len(samples) // step, _LEAST_PER_WORD * n_words)]
        nearest = nearest_words(seen, words)
        members = sparse.csc_array(
            (np.ones(len(seen), np.float32), nearest, np.arange(len(seen) + 1)),
            (n_words, len(seen)),
        )
        counts = np.bincount(nearest, minlength=n_words)[:, None]
        np.divide(members @ seen, counts, out=words, where=counts > 0)
    return words


def nearest_words(vectors: Floats, words: Floats) -> Ints:
    """The index of each vector's nearest word."""
    half_energies = np.einsum("ij,ij->i", words, words) / 2

    def assign(start: int) -> Ints:
        closeness = vectors[start : start + _BLOCK] @ words.T
        closeness -= half_energies
        nearest: Ints = closeness.argmax(axis=1)
        return nearest

    return np.concatenate(parallel_map(assign, range(0, len(vectors), _BLOCK)))

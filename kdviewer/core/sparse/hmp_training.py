"""Learning HMP from the bottom up: each layer from what the finished layers below make."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.core.sparse.hmp import Architecture, Network
from kdviewer.core.sparse.inputs import Whitener, mean_free, reduce_cells
from kdviewer.core.sparse.ksvd import ksvd_steps, sampled_atoms
from kdviewer.core.sparse.patches import sample_squares, windows
from kdviewer.core.threads import parallel_map
from kdviewer.progress import Progress, Steps

_PER_IMAGE = 250  # Signals drawn from an image, unless there are too few images.
_CELL_SAMPLE = 15_000
_GROUP = 8  # Images between two reports.


def training_steps(
    images: Sequence[Floats], architecture: Architecture, n_signals: int, iterations: int, seed: int
) -> Steps[Network]:
    """Learn each layer by K-SVD on `n_signals` signals. Only the images drawn from are read."""
    network = Network(architecture, (), ())
    for layer, n_atoms in enumerate(architecture.n_atoms):
        sampler = _Sampler(images, seed, f"Layer {layer + 1}")
        whiteners = network.whiteners
        if layer == 0:
            size = architecture.patch_size
            squares = yield from sampler.draw(partial(windows, size=size), n_signals, "patches")
            signals = mean_free(squares)
            n_flat = architecture.channels - 1  # The first cosine atoms for RGB are flat colours.
            start = dct_atoms(n_flat + n_atoms, size, architecture.channels)[n_flat:]
        else:
            whitener, signals = yield from _window_signals(sampler, network, n_signals)
            whiteners += (whitener,)
            start = sampled_atoms(signals, n_atoms, seed)
        steps = ksvd_steps(signals, start, architecture.n_nonzero[layer], iterations)
        for done, step in enumerate(steps):
            atoms = step.atoms
            yield Progress(f"{sampler.name}: K-SVD", done, iterations)
        network = Network(architecture, (*network.dictionaries, atoms), whiteners)
    return network


@dataclass(frozen=True)
class _Sampler:
    images: Sequence[Floats]
    seed: int
    name: str

    def draw(self, squares_of: Callable[[Floats], Floats], count: int, noun: str) -> Steps[Floats]:
        """About `count` of the images' squares, or all that there are."""
        share = max(min(_PER_IMAGE, count // _GROUP), -(-count // len(self.images)))

        def from_image(index: int) -> Floats:
            rng = np.random.default_rng([self.seed, index])
            return sample_squares(squares_of(self.images[index]), share, rng)

        drawn: list[Floats] = []
        total = 0
        for group in self._groups():
            yield Progress(f"{self.name}: drawing {noun}", total, count)
            drawn += parallel_map(from_image, group)
            total += sum(map(len, drawn[-len(group) :]))
            if total >= count:
                break
        return np.concatenate(drawn)

    def _groups(self) -> Iterator[list[int]]:
        order = np.random.default_rng(self.seed).permutation(len(self.images)).tolist()
        return (order[start : start + _GROUP] for start in range(0, len(order), _GROUP))


def _window_signals(
    sampler: _Sampler, below: Network, count: int
) -> Steps[tuple[Whitener, Floats]]:
    layer = len(below.dictionaries) - 1
    plan = below.architecture.windows[layer]

    def cells_of(image: Floats) -> Floats:
        return below.pool(layer, below.code_layers(image, {})[-1])

    cell_basis = plan.learn_cell_basis(
        (yield from sampler.draw(cells_of, min(count, _CELL_SAMPLE), "cells"))
    )
    squares = yield from sampler.draw(
        lambda image: plan.windows(reduce_cells(cells_of(image), cell_basis)), count, "windows"
    )
    whitener = plan.learn_whitener(cell_basis, squares.reshape(len(squares), -1))
    return whitener, plan.normalize(whitener.whiten(squares), whitener)

"""Hierarchical matching pursuit: code, pool, normalise, and code again."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.omitting import Kept, Pool
from kdviewer.core.sparse.inputs import Whitener, WindowPlan, patch_signals, reduce_cells
from kdviewer.core.sparse.omp import BatchOmp, Codes, Pursuit, unit_rows
from kdviewer.core.sparse.patches import windows
from kdviewer.core.sparse.pooling import kept_pyramids, pyramid_pool
from kdviewer.core.sparse.tree import TreeOmp, usual_group_count
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError

_BAND_VALUES = 2**19  # Signals are made and coded in bands of rows with about this many values.
MAX_CELL_VALUES = 2**28


@dataclass(frozen=True)
class Architecture:
    """All that is chosen, not learned. Tuples run from the first layer up."""

    channels: int  # 1 or 3
    patch_size: int
    patch_stride: int
    windows: tuple[WindowPlan, ...]  # One for each layer after the first.
    n_atoms: tuple[int, ...]
    n_nonzero: tuple[int, ...]
    tree: bool  # Whether the last layer codes by tree OMP.
    levels: int  # Of the final pyramid.

    def field(self, layer: int) -> tuple[int, int]:
        """The side of the square that one code of a layer sees, and the codes' spacing, in px."""
        side, spacing = self.patch_size, self.patch_stride
        for plan in self.windows[:layer]:
            side, spacing = side + (plan.reach - 1) * spacing, spacing * plan.step
        return side, spacing

    @property
    def least_side(self) -> int:
        """No side of an image may be shorter."""
        return self.field(len(self.windows))[0]

    @property
    def n_features(self) -> int:
        return 2 * self.n_atoms[-1] * sum(1 << 2 * level for level in range(self.levels))


@dataclass(frozen=True, eq=False)
class LayerCodes:
    codes: Codes  # Row by row. The code at (r, c) sees the square at (r, c) × `field`'s spacing.
    shape: tuple[int, int]
    cells: Floats | None  # What a layer after the first read: `WindowPlan.cells` of the one below.


@dataclass(frozen=True, eq=False)
class Encoding:
    """One image at every stage."""

    layers: tuple[LayerCodes, ...]
    pyramid: list[Floats]  # (side, side, 2m) for sides 1, 2, 4, …
    feature: Floats  # The pyramid in one row, at unit length.
    seconds: dict[str, float]  # By stage, in order.


@dataclass(frozen=True, eq=False)
class Network:
    """An architecture and what its layers have learned; during training, only the lower ones."""

    architecture: Architecture
    dictionaries: tuple[Floats, ...]
    whiteners: tuple[Whitener, ...]  # One for each layer after the first.

    def __post_init__(self) -> None:
        plan = self.architecture
        lengths = [plan.patch_size**2 * plan.channels]
        lengths += [whitener.window_basis.shape[-1] for whitener in self.whiteners]
        for atoms, *shape in zip(self.dictionaries, plan.n_atoms, lengths, strict=False):
            if list(atoms.shape) != shape:
                raise InputError(f"A dictionary has the shape {atoms.shape}, not {tuple(shape)}.")

    def encode(self, image: Floats) -> Encoding:
        """`image` has the architecture's channels, and no side under its `least_side`."""
        seconds: dict[str, float] = {}
        layers = self.code_layers(image, seconds)
        with _timed(seconds, "Pyramid"):
            top, plan = layers[-1], self.architecture
            pyramid = pyramid_pool(top.codes, plan.n_atoms[-1], top.shape, plan.levels)
            feature = unit_rows(np.concatenate(pyramid, axis=None)[None])[0]
        return Encoding(layers, pyramid, feature, seconds)

    def top_pool(self, image: Floats) -> tuple[Floats, Pool]:
        """Where the last layer's codes lie in the image, and the feature of any choices of them."""
        top, plan = self.code_layers(image, {})[-1], self.architecture
        side, spacing = plan.field(len(plan.windows))
        corners = spacing * np.indices(top.shape).reshape(2, -1).T

        def pooled(kept: Kept) -> Floats:
            rows = kept_pyramids(top.codes, plan.n_atoms[-1], top.shape, plan.levels, kept)
            return power_normalize(rows, 1)

        return (corners + side / 2) / image.shape[:2], pooled

    def code_layers(self, image: Floats, seconds: dict[str, float]) -> tuple[LayerCodes, ...]:
        with _timed(seconds, "Layer 1 codes"):
            layers = [self._code_patches(image)]
        for layer in range(1, len(self.dictionaries)):
            with _timed(seconds, f"Layer {layer} pooling"):
                cells = self.pool(layer - 1, layers[-1])
            with _timed(seconds, f"Layer {layer + 1} codes"):
                layers.append(self._code_windows(layer, cells))
        return tuple(layers)

    def pool(self, layer: int, coded: LayerCodes) -> Floats:
        """A layer's codes as the cells that the next one reads."""
        plan, n_atoms = self.architecture.windows[layer], self.architecture.n_atoms[layer]
        n_cells = len(coded.codes.values) // plan.step**2
        if 2 * n_atoms * n_cells > MAX_CELL_VALUES:
            raise InputError(
                f"{n_cells:,} cells of {n_atoms:,} atoms would take over 1 GiB. "
                "Use smaller images, larger cells or fewer atoms."
            )
        return plan.cells(coded.codes, coded.shape, n_atoms)

    def whitened_windows(self, layer: int, cells: Floats) -> tuple[Floats, Floats]:
        """All the signals of a layer after the first, before and after contrast normalisation."""
        plan, whitener = self.architecture.windows[layer - 1], self.whiteners[layer - 1]
        whitened = whitener.whiten(plan.windows(reduce_cells(cells, whitener.cell_basis)))
        return whitened, plan.normalize(whitened, whitener)

    @cached_property
    def pursuits(self) -> list[Pursuit]:
        plan = self.architecture
        return [
            TreeOmp(atoms, usual_group_count(len(atoms)))
            if plan.tree and layer == len(plan.windows)
            else BatchOmp(atoms)
            for layer, atoms in enumerate(self.dictionaries)
        ]

    def _code_patches(self, image: Floats) -> LayerCodes:
        size, stride = self.architecture.patch_size, self.architecture.patch_stride

        def signals(top: int, bottom: int) -> Floats:
            return patch_signals(image[top * stride : (bottom - 1) * stride + size], size, stride)

        return self._code(0, windows(image, size, stride), signals, None)

    def _code_windows(self, layer: int, cells: Floats) -> LayerCodes:
        plan, whitener = self.architecture.windows[layer - 1], self.whiteners[layer - 1]
        squares = plan.windows(reduce_cells(cells, whitener.cell_basis))

        def signals(top: int, bottom: int) -> Floats:
            return plan.normalize(whitener.whiten(squares[top:bottom]), whitener)

        return self._code(layer, squares, signals, cells)

    def _code(
        self,
        layer: int,
        squares: Floats,
        signals: Callable[[int, int], Floats],
        cells: Floats | None,
    ) -> LayerCodes:
        pursuit, n_nonzero = self.pursuits[layer], self.architecture.n_nonzero[layer]
        rows, cols = squares.shape[:2]
        band = -(-rows // (1 + squares.size // _BAND_VALUES))
        parts = parallel_map(
            lambda top: pursuit.encode(signals(top, top + band), n_nonzero), range(0, rows, band)
        )
        return LayerCodes(Codes.joined(parts), (rows, cols), cells)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - start

"""How far descriptors of every length are from the exact kernel, on random pairs of patches."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kdviewer import cache
from kdviewer.core.arrays import Floats
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.dense import describe_patches
from kdviewer.core.kdes.exact import match_kernel
from kdviewer.core.kdes.kpca import JointBasis
from kdviewer.core.kdes.pixels import Pixels
from kdviewer.features.attributes import Kind
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.shared.descriptors import measured

PARTNERS = 5  # Each patch is paired with this many that follow it.
_PATCHES = 2000
_BATCHES = (8, 292, 500, 600, 600)  # Patches, at 16 pixels: a quick first look, then the rest
_EXAMPLES = 400


@dataclass(frozen=True, eq=False)
class Errors:
    pairs: int
    squared_errors: Floats  # (dimensions,), summed over the pairs
    squared_exact: float
    exact: Floats  # (examples,)
    running: Floats  # (examples, dimensions): inner products up to each dimension

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(
            self.pairs + other.pairs,
            self.squared_errors + other.squared_errors,
            self.squared_exact + other.squared_exact,
            np.concatenate([self.exact, other.exact]),
            np.concatenate([self.running, other.running]) if len(other.exact) else self.running,
        )

    def rmse(self, relative: bool) -> Floats:
        return np.sqrt(
            self.squared_errors / ((self.squared_exact or 1) if relative else self.pairs)
        )


def batch_edges(patch_size: int) -> list[int]:
    """Where batches of patches start and end. Large patches cost far more, and get fewer."""
    share = min(1.0, (16 / patch_size) ** 4)
    sizes = [*_BATCHES, *[_BATCHES[-1]] * 20]
    edges = np.cumsum([0, *(max(1, round(size * share)) for size in sizes)])
    return np.unique(np.minimum(edges, _PATCHES)).tolist()


@dataclass(frozen=True)
class ErrorCurve:
    """One curve, refined batch by batch. What has been worked out is found in the cache."""

    working: ImageRef
    kind: Kind
    spec: DescriptorSpec

    def known(self) -> Errors:
        """The errors over the first batch, and over those after it that cost nothing."""
        first, *rest = self._spans()
        total = _batch(self, first)
        for span in rest:
            if not cache.holds(_batch, self, span):
                break
            total += _batch(self, span)
        return total

    def refine(self) -> None:
        missing = (span for span in self._spans() if not cache.holds(_batch, self, span))
        if span := next(missing, None):
            _batch(self, span)

    def _spans(self) -> list[tuple[int, int]]:
        return list(pairwise(batch_edges(self.spec.sizes[0])))


def _patches(working: ImageRef, attribute: Attribute, size: int, span: tuple[int, int]) -> Pixels:
    working.require_patch(size)
    room = np.array(working.pixels.shape[:2]) - size + 1
    corners = np.random.default_rng(0).integers(room, size=(span[1] + PARTNERS, 2))
    return measured(working, attribute).patches(corners[span[0] :], size)


def _pairs(count: int) -> np.ndarray:
    first = np.repeat(np.arange(count), PARTNERS)
    return np.stack([first, first + np.tile(np.arange(1, PARTNERS + 1), count)], axis=1)


@cache.cached
def _exact(working: ImageRef, basis: JointBasis, size: int, span: tuple[int, int]) -> Floats:
    pairs = _pairs(span[1] - span[0])
    return match_kernel(
        _patches(working, basis.attribute, size, span), pairs, basis.attribute, basis.gamma_p
    )


@cache.cached
def _batch(curve: ErrorCurve, span: tuple[int, int]) -> Errors:
    working, spec, (size,) = curve.working, curve.spec, curve.spec.sizes
    exact = _exact(working, spec.basis, size, span)
    descriptors = describe_patches(
        _patches(working, spec.basis.attribute, size, span), spec.banks[0]
    )
    first, second = _pairs(span[1] - span[0]).T
    running = np.cumsum(descriptors[first] * descriptors[second], axis=1)
    examples = max(_EXAMPLES - span[0] * PARTNERS, 0)
    kept = running[:examples].copy()
    running -= exact[:, None].astype(np.float32)
    squared = np.einsum("ij,ij->j", running, running).astype(np.float64)
    return Errors(len(exact), squared, float(exact @ exact), exact[:examples], kept)

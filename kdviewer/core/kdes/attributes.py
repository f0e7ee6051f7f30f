"""Pixel attributes: the only thing in which one kernel descriptor differs from another."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import to_unit_range
from kdviewer.core.kdes import factors, pixels
from kdviewer.core.kdes.factors import Factor
from kdviewer.core.kdes.kernels import Binning, Gaussian, directions
from kdviewer.core.kdes.lookup import Discrete, Evaluated, Interpolated, Lookup, as_table
from kdviewer.core.kdes.pixels import Pixels, Region
from kdviewer.errors import InputError

Reader = Callable[[Region], Pixels]

_ANGLE_SAMPLES = 1024 + 1
_LEVEL_SAMPLES = 256  # Every 8-bit level is then a sample.
MAX_BASIS = 2000


class Attribute(ABC):
    """a(z) and w(z) of a match kernel, with the kernel on a(z) and a basis for it."""

    eps: float

    @property
    @abstractmethod
    def factor(self) -> Factor: ...

    @abstractmethod
    def reader(self, images: Floats) -> Reader:
        """Measures any window of a stack of images, as if the whole of each had been measured."""

    @abstractmethod
    def lookup(self, channels: Ints) -> Lookup:
        """A fast form of `factor.features(vectors(readings), channels)`."""

    def vectors(self, readings: Floats) -> Floats:
        """a(z) for readings (n, d)."""
        return readings.astype(np.float64)

    def measure(self, image: Floats) -> Pixels:
        return self.reader(image[None])(Region(0, 0, image.shape[0], image.shape[1]))


class _Orientation(Attribute):
    def reader(self, images: Floats) -> Reader:
        return partial(pixels.gradients, images)

    def vectors(self, readings: Floats) -> Floats:
        return directions(readings[:, 0])

    def lookup(self, channels: Ints) -> Lookup:
        return self.tabulate(partial(self.factor.features, which=channels))

    def tabulate(self, channels: Callable[[Floats], Floats]) -> Lookup:
        return Interpolated(as_table(channels(directions(np.linspace(0, 1, _ANGLE_SAMPLES))))[None])


@dataclass(frozen=True)
class Gradient(_Orientation):
    """[KDES] Eq. 5."""

    gamma: float
    grid: int
    eps: float

    @property
    def factor(self) -> Factor:
        return factors.circle_factor(self.grid, Gaussian(self.gamma))


@dataclass(frozen=True)
class Histogram(_Orientation):
    """Orientations in hard or soft bins ([KDES] Eqs. 1 to 4), which a basis holds exactly."""

    binning: Binning
    eps: float

    @property
    def factor(self) -> Factor:
        return factors.circle_factor(self.binning.bins, self.binning, self.binning.centres[0])

    def tabulate(self, channels: Callable[[Floats], Floats]) -> Lookup:
        if self.binning.soft:
            return super().tabulate(channels)
        # The first bin comes again, for angles that round up to a whole turn.
        centres = np.append(self.binning.centres, self.binning.centres[0])
        return Discrete(as_table(channels(directions(centres))), self.binning.bins)


@dataclass(frozen=True)
class Color(Attribute):
    """[KDES] Eq. 7, divided by the number of pixels so that all kinds share one formula."""

    gamma: float
    grid: int
    eps: float = 0.0

    @property
    def factor(self) -> Factor:
        return factors.cube_factor(self.grid, self.gamma, 3)

    def reader(self, images: Floats) -> Reader:
        return partial(pixels.colors, images)

    def lookup(self, channels: Ints) -> Lookup:
        line = factors.line_factor(self.grid, self.gamma)
        features = line.features(np.linspace(0, 1, _LEVEL_SAMPLES)[:, None])
        _, choices = factors.leading_products([line.values] * 3)
        return Interpolated(as_table(features[:, choices[channels].T].swapaxes(0, 1)))


@dataclass(frozen=True)
class Shape(Attribute):
    """[KDES] Eq. 8. The basis is all 256 patterns, in the order of their codes."""

    gamma: float
    eps: float

    @property
    def factor(self) -> Factor:
        return factors.cube_factor(2, self.gamma, 8)

    def reader(self, images: Floats) -> Reader:
        return partial(pixels.patterns, images)

    def vectors(self, readings: Floats) -> Floats:
        return self.factor.points[readings[:, 0].astype(int)]

    def lookup(self, channels: Ints) -> Lookup:
        # On its own basis points K u / √λ is simply u √λ.
        factor = self.factor
        return Discrete(as_table((factor.vectors * np.sqrt(factor.values))[:, channels]))


@dataclass(frozen=True, eq=False)
class PixelAttribute(Attribute):
    """A pixel attribute of your own, compared by a Gaussian kernel.

    `values` maps an image to (H, W) or (H, W, d). `basis` is (n,) or (n, d): points that cover
    those values. `weights` maps an image to (H, W); without it all pixels count alike.
    """

    values: Callable[[Floats], ArrayLike]
    basis: ArrayLike
    gamma: float = 1.0
    weights: Callable[[Floats], ArrayLike] | None = None
    eps: float = 0.0

    @cached_property
    def factor(self) -> Factor:
        basis = np.asarray(self.basis, np.float64)
        if basis.ndim not in (1, 2) or not basis.size or not np.isfinite(basis).all():
            raise InputError(f"The basis must be finite, (n,) or (n, d); it is {basis.shape}.")
        if len(basis) > MAX_BASIS:
            raise InputError(f"The basis has {len(basis):,} points; the limit is {MAX_BASIS:,}.")
        return factors.scattered_factor(basis.reshape(len(basis), -1), Gaussian(self.gamma))

    def reader(self, images: Floats) -> Reader:
        wholes = [self.measure(to_unit_range(image)) for image in images]
        return lambda window: Pixels.stacked([whole.crop(window) for whole in wholes])

    def measure(self, image: Floats) -> Pixels:
        shape = image.shape[:2]
        readings = np.atleast_3d(np.asarray(self.values(image), np.float32))
        weights = np.asarray(self.weights(image) if self.weights else np.ones(shape), np.float32)
        wanted = {"values": (*shape, self.factor.points.shape[1]), "weights": shape}
        for name, array in {"values": readings, "weights": weights}.items():
            if array.shape != wanted[name]:
                raise InputError(f"The attribute's {name} are {array.shape}, not {wanted[name]}.")
            if not np.isfinite(array).all():
                raise InputError(f"The attribute's {name} hold NaN or infinity.")
        return Pixels(np.ascontiguousarray(readings), np.ascontiguousarray(weights))

    def lookup(self, channels: Ints) -> Lookup:
        return Evaluated(partial(self._channels, channels))

    def _channels(self, channels: Ints, readings: Floats) -> Floats:
        return self.factor.features(self.vectors(readings), channels)

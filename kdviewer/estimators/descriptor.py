"""Kernel descriptors as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.kdes.attributes import Attribute, Histogram, PixelAttribute
from kdviewer.core.kdes.dense import (
    FilterBank,
    describe_concentric,
    describe_patches,
    describe_set,
    grid_shape,
)
from kdviewer.core.kdes.exact import match_kernel
from kdviewer.core.kdes.histograms import BINS
from kdviewer.core.kdes.kernels import Binning
from kdviewer.core.kdes.kpca import JointBasis, Kpca, solve_kpca
from kdviewer.core.kdes.pixels import Pixels
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.lazy import LazyList
from kdviewer.errors import InputError
from kdviewer.estimators.kinds import ATTRIBUTES
from kdviewer.io.pixels import as_image, as_images, enlarge
from kdviewer.params import DEFAULTS, DescriptorParameters
from kdviewer.params.declare import AUTO, declaration
from kdviewer.params.kdes import Kind


class KernelDescriptor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Dense kernel descriptors, whose inner products approximate a match kernel on patches.

    Parameters
    ----------
    kind : "gradient", "color", "shape", a `PixelAttribute`, or "hard" or "soft" for histograms
    gamma, grid, eps : the attribute kernel's γ, basis size and ε; None gives the kind's own
    gamma_p, grid_p : the position kernel's γ, and its basis points along a patch's side
    n_components : the descriptor's length; components past the numerical rank are zero
    patch_size : the side of a patch in pixels, or several sides
    stride : pixels from one patch to the next
    centred : centre the basis before KPCA, as the papers do

    The basis is a fixed grid, so nothing is learned from the images given to `fit`.
    """

    def __init__(
        self,
        kind: str | PixelAttribute = "gradient",
        *,
        gamma: float | None = None,
        gamma_p: float = DEFAULTS.position.gamma,
        n_components: int = DEFAULTS.kpca.n_components,
        patch_size: int | Sequence[int] = DEFAULTS.settled("patch.size"),
        stride: int = DEFAULTS.settled("patch.stride"),
        grid: int | None = None,
        grid_p: int = DEFAULTS.position.grid,
        eps: float | None = None,
        centred: bool = DEFAULTS.kpca.centred,
    ) -> None:
        self.kind = kind
        self.gamma = gamma
        self.gamma_p = gamma_p
        self.n_components = n_components
        self.patch_size = patch_size
        self.stride = stride
        self.grid = grid
        self.grid_p = grid_p
        self.eps = eps
        self.centred = centred

    @classmethod
    def from_parameters(cls, kind: Kind, params: DescriptorParameters) -> Self:
        return cls(
            kind,
            **params.get(kind).model_dump(),
            gamma_p=params.position.gamma,
            grid_p=params.position.grid,
            patch_size=params.patch.sizes(),
            stride=params.settled("patch.stride"),
            **params.kpca.model_dump(),
        )

    def fit(self, images: Iterable[ArrayLike] | None = None, y: Any = None) -> Self:
        if images is not None:
            as_images(images)
        self.eigenvalues_ = self._plan()[0].spectrum
        return self

    def describe(self, image: ArrayLike) -> Floats:
        """The descriptors of one image at its own size, as (rows, cols, n_components).

        Several patch sizes share their centres, and their descriptors lie side by side.
        """
        _, banks, stride = self._plan()
        return describe_concentric(as_image(image), banks, stride)

    def describe_at(self, image: ArrayLike, corners: ArrayLike) -> Floats:
        """The descriptors of the patches whose top left pixels are the (row, col) `corners`."""
        return describe_patches(self._patches(image, corners), self._plan()[1][0])

    def exact_kernel(self, image: ArrayLike, corners: ArrayLike, pairs: ArrayLike) -> Floats:
        """The match kernel, summed pixel by pixel, for pairs of indices into `corners`."""
        basis = self._plan()[0].basis
        patches = self._patches(image, corners)
        checked = _index_pairs(pairs, "pairs", np.shape(corners)[:1])
        return match_kernel(patches, checked, basis.attribute, basis.gamma_p)

    def transform(self, images: Iterable[ArrayLike]) -> Sequence[DescriptorSet]:
        """Each image's set of descriptors, computed when it is read.

        Several patch sizes go into one set. An image smaller than a patch is enlarged.
        """
        checked = as_images(images)
        return LazyList(partial(_set_of, checked, *self._plan()[1:]), range(len(checked)))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _patches(self, image: ArrayLike, corners: ArrayLike) -> Pixels:
        bank, *others = self._plan()[1]
        if others:
            raise InputError(f"Chosen patches need one patch_size, not {self.patch_size}.")
        checked = as_image(image)
        room = grid_shape(checked.shape, bank.patch_size, 1)
        places = _index_pairs(corners, "corners", room)
        return bank.attribute.measure(checked).patches(places, bank.patch_size)

    def _plan(self) -> tuple[Kpca, list[FilterBank], int]:
        basis = JointBasis(
            self._attribute(),
            _checked("position.gamma", self.gamma_p, "gamma_p"),
            _checked("position.grid", self.grid_p, "grid_p"),
        )
        n_components = _checked("kpca.n_components", self.n_components, "n_components")
        kpca = solve_kpca(basis, n_components, _checked("kpca.centred", self.centred, "centred"))
        sizes = np.array(self.patch_size, object).ravel().tolist() or [self.patch_size]
        banks = [kpca.filters(_checked("patch.size", size, "patch_size")) for size in sizes]
        return kpca, banks, _checked("patch.stride", self.stride, "stride")

    def _attribute(self) -> Attribute:
        given = {"gamma": self.gamma, "grid": self.grid, "eps": self.eps}
        if isinstance(self.kind, PixelAttribute):
            own = {"gamma": self.kind.gamma, "eps": self.kind.eps}
        elif self.kind in ("hard", "soft"):
            own = {"grid": BINS, "eps": DEFAULTS.gradient.eps}
        elif self.kind in tuple(ATTRIBUTES):
            own = vars(DEFAULTS.get(self.kind))
        else:
            raise InputError(
                f"kind must be {', '.join(ATTRIBUTES)}, hard, soft or a PixelAttribute, "
                f"not {self.kind!r}."
            )
        values = {}
        for name, value in given.items():
            if name in own:
                path = f"{'color' if self.kind == 'color' else 'gradient'}.{name}"
                values[name] = _checked(path, own[name] if value is None else value, name)
            elif value is not None:
                raise InputError(f"This kind of descriptor has no {name}; leave it as None.")
        if isinstance(self.kind, PixelAttribute):
            return _with_values(self.kind, **values)
        if self.kind in ("hard", "soft"):
            return Histogram(Binning(values["grid"], self.kind == "soft"), values["eps"])
        attribute: Attribute = ATTRIBUTES[self.kind](**values)
        return attribute


def _checked(path: str, value: Any, name: str) -> Any:
    declared = declaration(DescriptorParameters, path)
    checked = declared.check(value, name)
    return declared.usual if checked == AUTO else checked


def _index_pairs(given: ArrayLike, name: str, ends: tuple[int, ...]) -> Ints:
    pairs = np.asarray(given)
    is_table = pairs.dtype.kind in "iu" and pairs.ndim == 2 and pairs.shape[1] == 2 and len(pairs)
    if not is_table or (pairs < 0).any() or (pairs >= ends).any():
        raise InputError(f"{name} must be (n, 2) whole numbers, from 0 and below {ends}.")
    return pairs.astype(np.intp)


@lru_cache(16)
def _with_values(attribute: PixelAttribute, gamma: float, eps: float) -> PixelAttribute:
    """The same copy each time, so that its decomposition is reused."""
    return replace(attribute, gamma=gamma, eps=eps)


def _set_of(
    images: Sequence[Floats], banks: list[FilterBank], stride: int, index: int
) -> DescriptorSet:
    image = enlarge(images[index], max(bank.patch_size for bank in banks))
    return describe_set(image, banks, stride)

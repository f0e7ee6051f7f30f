"""Kernel descriptors as a scikit-learn transformer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import as_image, as_images, enlarge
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
from kdviewer.features.attributes import KINDS
from kdviewer.features.descriptors import ATTRIBUTES
from kdviewer.features.params import DescriptorParams
from kdviewer.pages.settings import DEFAULTS
from kdviewer.params.declare import AUTO, declaration


@dataclass(frozen=True)
class _Plan:
    kpca: Kpca
    banks: list[FilterBank]  # One for each patch size
    stride: int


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
        patch_size: int | Sequence[int] = DEFAULTS.or_usual("patch.size"),
        stride: int = DEFAULTS.or_usual("patch.stride"),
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

    def fit(self, images: Iterable[ArrayLike] | None = None, y: Any = None) -> Self:
        self.eigenvalues_ = self._plan().kpca.spectrum
        return self

    def describe(self, image: ArrayLike) -> Floats:
        """The descriptors of one image at its own size, as (rows, cols, n_components).

        Several patch sizes share their centres, and their descriptors lie side by side.
        """
        plan = self._plan()
        return describe_concentric(as_image(image), plan.banks, plan.stride)

    def describe_at(self, image: ArrayLike, corners: ArrayLike) -> Floats:
        """The descriptors of the patches whose top left pixels are the (row, col) `corners`."""
        return describe_patches(self._patches(image, corners), self._plan().banks[0])

    def exact_kernel(self, image: ArrayLike, corners: ArrayLike, pairs: ArrayLike) -> Floats:
        """The match kernel, summed pixel by pixel, for pairs of indices into `corners`."""
        basis = self._plan().kpca.basis
        patches = self._patches(image, corners)
        checked = _index_pairs(pairs, "pairs", np.shape(corners)[:1])
        return match_kernel(patches, checked, basis.attribute, basis.gamma_p)

    def transform(self, images: Iterable[ArrayLike]) -> Sequence[DescriptorSet]:
        """Each image's set of descriptors, computed when it is read.

        Several patch sizes go into one set. An image smaller than a patch is enlarged.
        """
        checked = as_images(images)
        return LazyList(partial(_set_of, checked, self._plan()), range(len(checked)))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _patches(self, image: ArrayLike, corners: ArrayLike) -> Pixels:
        bank, *others = self._plan().banks
        if others:
            raise InputError(f"Chosen patches need one patch_size, not {self.patch_size}.")
        checked = as_image(image)
        room = grid_shape(checked.shape, bank.patch_size, 1)
        places = _index_pairs(corners, "corners", room)
        return bank.attribute.measure(checked).patches(places, bank.patch_size)

    def _plan(self) -> _Plan:
        given: Any = self.patch_size
        sizes = given if isinstance(given, list | tuple | np.ndarray) and len(given) else [given]
        own = self.kind, self.gamma, self.grid, self.eps
        shared = self.gamma_p, self.grid_p, self.n_components, self.centred, self.stride
        try:
            return _planned(*own, *shared, *sizes)
        except TypeError:  # Something cannot be hashed. The checks will say what.
            return _planned.__wrapped__(*own, *shared, *sizes)


@lru_cache(16, typed=True)  # On a thumbnail, checking would take a fifth of the time.
def _planned(
    kind: Any,
    gamma: Any,
    grid: Any,
    eps: Any,
    gamma_p: Any,
    grid_p: Any,
    n_components: Any,
    centred: Any,
    stride: Any,
    *sizes: Any,
) -> _Plan:
    basis = JointBasis(
        _attribute(kind, {"gamma": gamma, "grid": grid, "eps": eps}),
        _checked("position.gamma", gamma_p, "gamma_p"),
        _checked("position.grid", grid_p, "grid_p"),
    )
    count = _checked("kpca.n_components", n_components, "n_components")
    kpca = solve_kpca(basis, count, _checked("kpca.centred", centred, "centred"))
    banks = [kpca.filters(_checked("patch.size", size, "patch_size")) for size in sizes]
    return _Plan(kpca, banks, _checked("patch.stride", stride, "stride"))


def _attribute(kind: Any, given: dict[str, Any]) -> Attribute:
    """The kind's attribute, with those of the given values that are not None."""
    make: Callable[..., Attribute]
    if isinstance(kind, PixelAttribute):
        make, own = partial(replace, kind), {"gamma": kind.gamma, "eps": kind.eps}
    elif kind in ("hard", "soft"):
        make, own = (
            partial(_histogram, kind == "soft"),
            {"grid": BINS, "eps": DEFAULTS.get("gradient.eps")},
        )
    elif kind in KINDS:
        make, own = ATTRIBUTES[kind], DEFAULTS.get(kind).flat()
    else:
        raise InputError(
            f"kind must be {', '.join(KINDS)}, hard, soft or a PixelAttribute, not {kind!r}."
        )
    values = own | {name: value for name, value in given.items() if value is not None}
    if foreign := values.keys() - own.keys():
        raise InputError(f"This kind of descriptor has no {min(foreign)}; leave it as None.")
    group = "color" if kind == "color" else "gradient"
    return make(
        **{name: _checked(f"{group}.{name}", value, name) for name, value in values.items()}
    )


def _histogram(soft: bool, grid: int, eps: float) -> Histogram:
    return Histogram(Binning(grid, soft), eps)


def _checked(path: str, value: Any, name: str) -> Any:
    declared = declaration(DescriptorParams, path)
    checked = declared.check(value, name)
    return declared.usual if checked == AUTO else checked


def _index_pairs(given: ArrayLike, name: str, ends: tuple[int, ...]) -> Ints:
    pairs = np.asarray(given)
    is_table = pairs.dtype.kind in "iu" and pairs.ndim == 2 and pairs.shape[1] == 2 and len(pairs)
    if not is_table or (pairs < 0).any() or (pairs >= ends).any():
        raise InputError(f"{name} must be (n, 2) whole numbers, from 0 and below {ends}.")
    return pairs.astype(np.intp)


def _set_of(images: Sequence[Floats], plan: _Plan, index: int) -> DescriptorSet:
    image = enlarge(images[index], max(bank.patch_size for bank in plan.banks))
    return describe_set(image, plan.banks, plan.stride)

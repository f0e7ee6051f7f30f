"""Kernel descriptors as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.image import as_image, as_image_or_bytes, as_images
from kdviewer.core.kdes.attributes import Attribute, Histogram, PixelAttribute
from kdviewer.core.kdes.dense import describe_patches, grid_shape
from kdviewer.core.kdes.exact import match_kernel
from kdviewer.core.kdes.histograms import BINS
from kdviewer.core.kdes.kernels import Binning
from kdviewer.core.kdes.pixels import Pixels
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.errors import InputError
from kdviewer.estimators.base import DEFAULTS, ImageEstimator, facts_of, params_from
from kdviewer.features.attributes import KINDS
from kdviewer.features.auto import resolve_auto
from kdviewer.features.descriptors import DescriptorSpec, attribute_of
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import AUTO, Auto, declaration

_PATHS = "patch.size", "patch.stride", "position", "kpca"


class KernelDescriptor(ImageEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Dense kernel descriptors, whose inner products approximate a match kernel on patches.

    The basis is a fixed grid, so nothing is learned, and only "auto" needs a call to `fit`.

    Parameters
    ----------
    kind : str or PixelAttribute, default="gradient"
        "gradient", "color" or "shape"; "hard" or "soft" for histograms of orientations.
    gamma : float or None, default=None
        The attribute kernel's γ. None takes the kind's own, as for `grid` and `eps`.
    gamma_p : float, default=3.0
        The position kernel's γ.
    n_components : int, default=200
        The descriptor's length. Components past the numerical rank are zero.
    patch_size : int, sequence of int or "auto", default=16
        The side of a patch in pixels, or several sides. "auto" follows the training images.
    stride : int or "auto", default=8
        Pixels from one patch to the next.
    grid : int or None, default=None
        The attribute's basis angles, or levels of each colour.
    grid_p : int, default=5
        Basis positions along each side of a patch.
    eps : float or None, default=None
        Added to a patch's energy before normalising, so that faint patches stay faint.
    centred : bool, default=False
        Centre the basis before KPCA, as the papers do.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (rank,)
        The spectrum of the basis, largest first.
    patch_size_, stride_ : int
        What "auto" stands for, or else the given values.

    References
    ----------
    Bo, Ren and Fox, "Kernel Descriptors for Visual Recognition", NIPS 2010.

    Examples
    --------
    >>> import kdviewer as kd
    >>> kd.KernelDescriptor("gradient").describe(kd.read_image(kd.photo_path("camera"))).shape
    (63, 63, 200)
    """

    def __init__(
        self,
        kind: str | PixelAttribute = "gradient",
        *,
        gamma: float | None = None,
        gamma_p: float = DEFAULTS.position.gamma,
        n_components: int = DEFAULTS.kpca.n_components,
        patch_size: int | Sequence[int] | Auto = 16,
        stride: int | Auto = 8,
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

    def fit(self, X: Iterable[ArrayLike] | None = None, y: Any = None) -> Self:
        """Check the arguments, and resolve any "auto" from the images and the number of classes."""
        self.patch_size_, self.stride_ = self.patch_size, self.stride
        if not self._needs_no_fit():
            if X is None:
                raise InputError('"auto" follows the training images, so `fit` needs them.')
            suited = resolve_auto(DEFAULTS, facts_of(as_images(X), y), _PATHS[:2]).patch
            self.patch_size_ = suited.size if _is_auto(self.patch_size) else self.patch_size
            self.stride_ = suited.stride if _is_auto(self.stride) else self.stride
        self.eigenvalues_ = self._spec().kpca.spectrum
        return self

    def describe(self, image: ArrayLike) -> Floats:
        """The descriptors of one image at its own size, as (rows, cols, n_components).

        Several patch sizes share their centres, and their descriptors lie side by side.
        """
        return self._spec().describe(as_image_or_bytes(image))

    def describe_at(self, image: ArrayLike, corners: ArrayLike) -> Floats:
        """The descriptors of the patches whose top left pixels are the (row, col) `corners`."""
        return describe_patches(self._patches(image, corners), self._spec().banks[0])

    def exact_kernel(self, image: ArrayLike, corners: ArrayLike, pairs: ArrayLike) -> Floats:
        """The match kernel, summed pixel by pixel, for pairs of indices into `corners`."""
        basis = self._spec().basis
        patches = self._patches(image, corners)
        checked = _index_pairs(pairs, "pairs", np.shape(corners)[:1])
        return match_kernel(patches, checked, basis.attribute, basis.gamma_p)

    def transform(self, X: Iterable[ArrayLike]) -> Sequence[DescriptorSet]:
        """Each image's set of descriptors, computed when it is read.

        Several patch sizes go into one set. An image smaller than a patch is enlarged.
        Iterating is quicker than indexing, since small images are then described together.
        """
        return self._spec().sets(as_images(X, as_image_or_bytes))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Sets of descriptors are no table, so only a pipeline's later steps follow this."""
        return self

    @property
    def _n_features_out(self) -> int:
        return self.n_components

    def __sklearn_is_fitted__(self) -> bool:
        return self._needs_no_fit() or hasattr(self, "eigenvalues_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.transformer_tags.preserves_dtype = not self._needs_no_fit(), []
        return tags

    def _needs_no_fit(self) -> bool:
        return not (_is_auto(self.patch_size) or _is_auto(self.stride))

    def _patches(self, image: ArrayLike, corners: ArrayLike) -> Pixels:
        bank, *others = self._spec().banks
        if others:
            raise InputError(f"Chosen patches need one patch_size, not {self.patch_size}.")
        checked = as_image(image)
        room = grid_shape(checked.shape, bank.patch_size, 1)
        places = _index_pairs(corners, "corners", room)
        return bank.attribute.measure(checked).patches(places, bank.patch_size)

    def _spec(self) -> DescriptorSpec:
        size: Any = (
            getattr(self, "patch_size_", AUTO) if _is_auto(self.patch_size) else self.patch_size
        )
        stride = getattr(self, "stride_", AUTO) if _is_auto(self.stride) else self.stride
        sizes = size if isinstance(size, list | tuple | np.ndarray) and len(size) else [size]
        own = self.kind, self.gamma, self.grid, self.eps
        shared = self.gamma_p, self.grid_p, self.n_components, self.centred, stride
        try:
            return _spec_of(*own, *shared, *sizes)
        except TypeError:  # Something cannot be hashed. The checks will say what.
            return _spec_of.__wrapped__(*own, *shared, *sizes)


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == AUTO


@lru_cache(16, typed=True)  # On a thumbnail, checking would take longer than describing.
def _spec_of(kind: Any, *values: Any) -> DescriptorSpec:
    names = "gamma", "grid", "eps", "gamma_p", "grid_p", "n_components", "centred", "stride"
    given, sizes = dict(zip(names, values, strict=False)), values[len(names) :]
    if any(map(_is_auto, (given["stride"], *sizes))):
        raise NotFittedError('"auto" follows the training images, so call `fit` first.')
    attribute = _attribute(kind, {name: given[name] for name in names[:3]})
    each = [params_from(given | {"patch_size": size}, _PATHS) for size in sizes]
    spec = DescriptorSpec.of(attribute, each[0])
    spec = replace(spec, sizes=tuple(params.get("patch.size") for params in each))
    spec.check()
    return spec


def _attribute(kind: Any, given: dict[str, Any]) -> Attribute:
    """The kind's attribute, with those of the given values that are not None."""

    def laid_over(own: dict[str, Any], group: str = "gradient") -> dict[str, Any]:
        values = own | {name: value for name, value in given.items() if value is not None}
        if foreign := values.keys() - own.keys():
            raise InputError(f"This kind of descriptor has no {min(foreign)}; leave it as None.")
        return {n: declaration(MethodParams, f"{group}.{n}").check(values[n], n) for n in values}

    if isinstance(kind, PixelAttribute):
        return replace(kind, **laid_over({"gamma": kind.gamma, "eps": kind.eps}))
    if kind in ("hard", "soft"):
        grid, eps = laid_over({"grid": BINS, "eps": DEFAULTS.get("gradient.eps")}).values()
        return Histogram(Binning(grid, kind == "soft"), eps)
    if kind in tuple(KINDS):
        return attribute_of(kind, KINDS[kind].params(**laid_over(DEFAULTS.get(kind).flat(), kind)))
    raise InputError(
        f"kind must be {', '.join(KINDS)}, hard, soft or a PixelAttribute, not {kind!r}."
    )


def _index_pairs(given: ArrayLike, name: str, ends: tuple[int, ...]) -> Ints:
    pairs = np.asarray(given)
    is_table = pairs.dtype.kind in "iu" and pairs.ndim == 2 and pairs.shape[1] == 2 and len(pairs)
    if not is_table or (pairs < 0).any() or (pairs >= ends).any():
        raise InputError(f"{name} must be (n, 2) whole numbers, from 0 and below {ends}.")
    return pairs.astype(np.intp)

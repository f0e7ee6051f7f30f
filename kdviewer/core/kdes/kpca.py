"""Kernel PCA over the joint basis of attribute and position ([KDES] Eq. 11).

The joint matrix is K_a ⊗ K_y ⊗ K_x, so its eigenpairs are products of the factors' and it is
never formed. Each component is then one channel of the attribute under one separable filter.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.dense import FilterBank, Mixing, filter_bank
from kdviewer.core.kdes.factors import (
    Factor,
    descending_order,
    leading_products,
    line_factor,
    tie_groups,
)
from kdviewer.errors import InputError


@dataclass(frozen=True)
class JointBasis:
    """An attribute's basis times a square grid of positions."""

    attribute: Attribute
    gamma_p: float
    grid_p: int

    @property
    def position(self) -> Factor:
        """The position kernel along one side of a patch."""
        return line_factor(self.grid_p, self.gamma_p)

    @property
    def size(self) -> int:
        return len(self.attribute.factor.points) * self.grid_p**2


@dataclass(frozen=True, eq=False)
class Kpca:
    basis: JointBasis
    n_components: int
    spectrum: Floats  # (rank,): every eigenvalue above rounding error, descending
    products: Ints  # Each component's channel, row filter and column filter
    mixing: Mixing | None  # The components that are more than that one product

    @property
    def rank(self) -> int:
        return len(self.spectrum)

    def terms(self, component: int) -> tuple[Ints, Floats]:
        """The products that one component is the sum of, and their amounts."""
        if self.mixing and component in self.mixing.components:
            column = np.searchsorted(self.mixing.components, component)
            return self.mixing.products, self.mixing.amounts[:, column]
        return self.products[None, component], np.ones(1)

    def taps(self, patch_size: int) -> Floats:
        """The position features along one side of a patch, as (filters, patch_size)."""
        return self.basis.position.features(np.linspace(0, 1, patch_size)[:, None]).T

    @lru_cache(16)  # noqa: B019  (holding a few small objects is the point)
    def filters(self, patch_size: int) -> FilterBank:
        attribute, mixing, products = self.basis.attribute, self.mixing, self.products
        channels = np.union1d(
            np.append(products[:, 0], 0), mixing.products[:, 0] if mixing else [0]
        )

        def renumbered(rows: Ints) -> Ints:
            return np.column_stack([np.searchsorted(channels, rows[:, 0]), rows[:, 1:]])

        mixing = mixing and replace(mixing, products=renumbered(mixing.products))
        lookup, taps = attribute.lookup(channels), self.taps(patch_size)
        return filter_bank(attribute, lookup, taps, renumbered(products), self.n_components, mixing)


@lru_cache(32)
def solve_kpca(basis: JointBasis, n_components: int, centred: bool) -> Kpca:
    """The leading components. Those past the numerical rank are zero."""
    if n_components > basis.size:
        raise InputError(
            f"{n_components} dimensions were asked for, but the basis holds only {basis.size} "
            f"({len(basis.attribute.factor.points)} attribute points × {basis.grid_p}×"
            f"{basis.grid_p} positions). Lower the dimension or enlarge a grid."
        )
    factors = (basis.attribute.factor, basis.position, basis.position)
    values, products = leading_products([factor.values for factor in factors])
    if not centred:
        return Kpca(basis, n_components, values, products[:n_components], None)
    sums = [f.vectors.sum(axis=0)[chosen] for f, chosen in zip(factors, products.T, strict=True)]
    overlaps = np.prod(sums, axis=0) / np.sqrt(basis.size)
    return Kpca(basis, n_components, *_centre(values, products, overlaps, n_components))


def _centre(
    values: Floats, products: Ints, overlaps: Floats, count: int
) -> tuple[Floats, Ints, Mixing]:
    """Solve HKH, given K's eigenpairs and their vectors' overlaps with the constant vector.

    In K's eigenbasis, centring subtracts s sᵀ from diag(λ), with s = √λ · overlap. By symmetry s
    is mostly zero, and those components stay as they are.
    """
    moved = np.flatnonzero(np.abs(overlaps) > 1e-9)
    spectrum, vectors = values.copy(), np.eye(len(moved))
    mean = np.sqrt(values[moved]) * overlaps[moved]
    # Turn each tied block so that one vector alone meets the mean. No ties then reach the solver.
    _, firsts, sizes = np.unique(tie_groups(values[moved]), return_index=True, return_counts=True)
    for first, size in zip(firsts, sizes, strict=True):
        block = slice(first, first + size)
        vectors[block, block] = np.linalg.qr(mean[block, None], mode="complete")[0]
    mean = mean @ vectors[:, firsts]
    lowered, turn = np.linalg.eigh(np.diag(values[moved[firsts]]) - np.outer(mean, mean))
    spectrum[moved[firsts]] = lowered[::-1]
    vectors[:, firsts] = vectors[:, firsts] @ turn[:, ::-1]
    uneven = np.sqrt(np.arange(2, len(moved) + 2))
    vectors *= np.where(uneven @ vectors < 0, -1, 1)

    # Rank is judged against K's own scale: centring can leave nothing but rounding error.
    order = descending_order(np.append(values[0], spectrum))[1:] - 1
    chosen = order[:count]
    mixed = np.flatnonzero(np.isin(chosen, moved))
    amounts = vectors[:, np.searchsorted(moved, chosen[mixed])]
    # A product's size is about √λ. Those that float32 would lose in the sum need no filtering.
    felt = np.abs(amounts) * np.sqrt(values[moved, None] / spectrum[chosen[mixed]]) > 1e-7
    needed = felt.any(axis=1)
    mixing = Mixing(mixed, products[moved[needed]], (amounts * felt)[needed].astype(np.float32))
    return spectrum[order], products[chosen], mixing

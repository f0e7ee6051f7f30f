"""Tree OMP (Reubold, Algorithm 1): find the best group of atoms, then the best atom in it."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.sparse.omp import Codes, Pursuit, unit_rows
from kdviewer.core.sparse.omp_loops import Fit, tree_omp

_ITERATIONS = 8


@dataclass(frozen=True)
class Tree:
    """Atoms in groups, none empty. A centre is the unit mean of its atoms, signs aligned."""

    centres: Floats  # (n_groups, d)
    groups: Ints  # Each atom's group, (n_atoms,).


def usual_group_count(n_atoms: int) -> int:
    """Centres are searched faster than atoms, so there are more groups than atoms in a group."""
    return min(n_atoms, 4 * isqrt(n_atoms))


def grow_tree(atoms: Floats, n_groups: int) -> Tree:
    """Cluster unit atoms by k-means on |cosine|, since an atom and its negative code alike."""
    if n_groups >= len(atoms):
        return Tree(atoms, np.arange(len(atoms)))
    from scipy.sparse import csr_array

    everyone = np.arange(len(atoms))
    centres = atoms[np.random.default_rng(0).choice(len(atoms), n_groups, replace=False)]
    for _ in range(_ITERATIONS):
        cosines = atoms @ centres.T
        nearest = np.abs(cosines).argmax(axis=1)
        signs = np.copysign(np.float32(1), cosines[everyone, nearest])
        groups = np.unique(nearest, return_inverse=True)[1]
        centres = unit_rows(csr_array((signs, (groups, everyone))) @ atoms)
    return Tree(centres, groups)


class TreeOmp(Pursuit):
    """Approximate OMP that needs no Gram matrix. With a group for each atom it is exact."""

    def __init__(self, atoms: Floats, n_groups: int) -> None:
        self.tree = grow_tree(atoms, n_groups)
        super().__init__(atoms, probes=self.tree.centres)
        self._members = np.argsort(self.tree.groups, kind="stable")
        self._starts = np.concatenate([[0], np.bincount(self.tree.groups).cumsum()])

    def _pursue(
        self, signals: Floats, correlations: Floats, excess: Floats | None, codes: Codes, fit: Fit
    ) -> None:
        dictionary = (self._table, self.atoms, self._members, self._starts)
        scratch = (fit, np.empty_like(self.atoms[0]))
        tree_omp(signals, correlations, *dictionary, codes.indices, codes.values, *scratch, excess)

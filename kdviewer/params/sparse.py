"""Parameters of dictionary learning, matching pursuit and hierarchical matching pursuit."""

from typing import Literal

from kdviewer.params.declare import Group, parameter

MAX_ATOMS = 16_384  # Their Gram matrix takes 1 GiB.
MAX_NONZERO = 1024


class Dictionary(Group):
    n_atoms: int = parameter(
        256, "Atoms", "Size of the dictionary.", 1, MAX_ATOMS, log=True, slider_high=1024
    )
    patch_size: int = parameter(
        8, "Atom size", "Side of an atom, in pixels.", 2, 32, slider_high=16
    )
    n_nonzero: int = parameter(
        5,
        "Training sparsity",
        "Most atoms that a training patch may use.",
        1,
        MAX_NONZERO,
        slider_high=16,
    )
    iterations: int = parameter(
        20, "Iterations", "Rounds of coding and updating the atoms.", 0, 10_000, slider_high=50
    )
    update: Literal["approximate", "exact"] = parameter(
        "approximate",
        "Atom update",
        "Refit each atom by one power step, or by a full SVD.",
        paper="exact",
    )
    init: Literal["dct", "sampled"] = parameter(
        "dct", "Start", "Start from cosine waves, or from random training patches."
    )
    color: bool = parameter(False, "Colour atoms", "Learn from RGB patches, not grey ones.")
    n_patches: int = parameter(
        20_000, "Training patches", "Patches drawn to learn from.", 10, 200_000, log=True
    )
    seed: int = parameter(
        0, "Seed", "Decides which patches are drawn.", 0, 2**31 - 1, slider_high=20
    )


class Pursuit(Group):
    n_nonzero: int = parameter(
        8, "Sparsity K", "Most atoms that a patch may use.", 1, 64, slider_high=20
    )
    noise: float = parameter(
        0.0,
        "Noise",
        "Standard deviation of Gaussian noise added to the image before it is coded.",
        0,
        1,
        slider_high=0.3,
    )
    groups: int = parameter(
        16,
        "Tree groups",
        "Groups of atoms that tree OMP chooses among; with one for each atom it is exact.",
        1,
        MAX_ATOMS,
        log=True,
        slider_high=256,
    )

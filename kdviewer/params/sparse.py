"""Parameters of dictionary learning, matching pursuit and hierarchical matching pursuit."""

from typing import Literal

from kdviewer.params.declare import AUTO, Auto, Group, parameter

MAX_ATOMS = 16_384  # Their Gram matrix takes 1 GiB.
MAX_POOLED_ATOMS = 2048  # In a layer whose cells the next one reduces by PCA.
MAX_NONZERO = 1024


class DictionaryParams(Group):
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


class PursuitParams(Group):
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


class DenoiseParams(Group):
    noise: Literal["added", "own"] = parameter(
        "added", "Noise", "Add noise to a clean photo, or estimate and remove the photo's own."
    )
    sigma: float = parameter(
        0.1, "Noise σ", "Standard deviation of the added noise; white is 1.", 0, 1, slider_high=0.3
    )
    strength: float = parameter(
        1.0, "Strength", "The denoisers assume this many times σ.", 0, 10, slider_high=3
    )
    color: bool = parameter(False, "Colour", "Denoise in RGB, not in grey.")


class HmpParams(Group):
    layers: int = parameter(2, "Layers", "Rounds of coding before the final pyramid.", 1, 3)
    color: Literal["auto", "grey", "rgb", "both"] = parameter(
        AUTO,
        "Colour",
        "Code brightness, RGB, or brightness with a lighter RGB network beside it. "
        "Auto takes both if the training images have colour.",
        usual="grey",
    )
    patch_size: int | Auto = parameter(
        AUTO,
        "Layer 1 patch",
        "Side of the first layer's patches, in pixels. Auto follows the images' size.",
        2,
        32,
        slider_high=16,
        paper=5,
        usual=8,
    )
    patch_atoms: int = parameter(
        100,
        "Layer 1 atoms",
        "Size of the first dictionary.",
        1,
        MAX_POOLED_ATOMS,
        log=True,
        slider_high=300,
        paper=75,
    )
    patch_nonzero: int = parameter(
        4, "Layer 1 sparsity", "Most atoms that a patch may use.", 1, 32, slider_high=10
    )
    cell_size: int | Auto = parameter(
        AUTO,
        "Cell spacing",
        "Pixels from one pooling cell to the next. Auto follows the images' size.",
        1,
        64,
        slider_high=8,
        usual=4,
    )
    overlap: int = parameter(
        2,
        "Cell side",
        "Side of a pooling cell, in spacings; above 1, cells overlap.",
        1,
        4,
        paper=1,
    )
    window: int = parameter(4, "Window", "Side of the second layer's windows, in cells.", 1, 8)
    n_components: int = parameter(
        128,
        "Window dimension",
        "Principal components of a window that are kept and coded.",
        1,
        1024,
        log=True,
    )
    whitening: float = parameter(
        0.25,
        "Whitening",
        "Each component is divided by its energy to this power; 0.5 makes them all equal.",
        0,
        0.5,
        paper=0.0,
    )
    normalization: Literal["l2", "l1", "none"] = parameter(
        "l2", "Contrast normalisation", "The norm that windows are divided by before coding."
    )
    eps: float = parameter(
        0.5,
        "Contrast ε",
        "Added to a window's squared norm, as a share of the mean one: faint windows stay faint.",
        0,
        100,
        log=True,
    )
    n_atoms: int = parameter(
        1000,
        "Upper atoms",
        "Size of each dictionary after the first.",
        1,
        8192,
        log=True,
        slider_high=2000,
    )
    n_nonzero: int = parameter(
        4, "Upper sparsity", "Most atoms that a window may use.", 1, 64, slider_high=20, paper=10
    )
    search: Literal["batch", "tree"] = parameter(
        "batch", "Search", "Code the last layer by exact batch OMP, or by the quicker tree OMP."
    )
    levels: int = parameter(
        3, "Pyramid levels", "The final pooling uses 1×1, 2×2, 4×4, … cells: this many grids.", 1, 4
    )
    n_patches: int = parameter(
        100_000, "Training signals", "Signals drawn to learn each layer.", 100, 1_000_000, log=True
    )
    iterations: int = parameter(
        8, "K-SVD iterations", "Rounds of learning for each layer.", 0, 1000, slider_high=30
    )
    seed: int = parameter(
        0, "Seed", "Decides which signals are drawn.", 0, 2**31 - 1, slider_high=20
    )

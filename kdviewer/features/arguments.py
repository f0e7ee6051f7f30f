"""Parameters under the names that scikit-learn's users expect of an estimator's arguments."""

from collections.abc import Collection
from typing import Any

from kdviewer.features.params import MethodParams
from kdviewer.params.declare import Group, paths_in

_RENAMED = {
    "position.gamma": "gamma_p",
    "position.grid": "grid_p",
    "patch.size": "patch_size",
    "words.count": "n_words",
    "words.samples": "samples_per_word",
    "words.dimensions": "word_dimensions",
    "words.seed": "random_state",
    "fisher.components": "n_gaussians",
    "hmp.iterations": "max_iter",
    "hmp.seed": "random_state",
}


def argument_names(names: Collection[str]) -> dict[str, str]:
    """For each path of the named parameters and groups, the name of its argument."""
    return {p: _RENAMED.get(p, p.split(".")[1]) for p in paths_in(MethodParams, names)}


def arguments_of(params: Group, *names: str) -> dict[str, Any]:
    return {argument: params.get(path) for path, argument in argument_names(names).items()}

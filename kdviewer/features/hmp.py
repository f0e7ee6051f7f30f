"""HMP from its parameters: one network, or a grey and an RGB one side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from math import ceil
from typing import Self

import numpy as np

from kdviewer.core.arrays import Arrays, Floats
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.omitting import Masks, kept_at
from kdviewer.core.image import enlarge, to_grey, to_rgb
from kdviewer.core.lazy import mapped
from kdviewer.core.sparse.hmp import Architecture, Encoding, Network
from kdviewer.core.sparse.hmp_training import training_steps
from kdviewer.core.sparse.inputs import Whitener, WindowPlan
from kdviewer.core.sparse.omp import unit_rows
from kdviewer.errors import InputError
from kdviewer.features.extractor import FeatureExtractor, Memo, Omit, Omitter, Transform
from kdviewer.params.sparse import MAX_POOLED_ATOMS, HmpParams
from kdviewer.progress import Steps

_COLOR_WEIGHT = 0.4  # Of the RGB network in inner products, where the grey one counts 1.
_MAX_TRAINING_VALUES = 2**29


@dataclass(frozen=True, eq=False)
class HmpModel:
    params: HmpParams  # With nothing left on `auto`.
    networks: tuple[Network, ...]

    def features(self, image: Floats) -> Floats:
        """One row of unit length, or of zeros for a flat image."""
        parts = [encode(network, image).feature for network in self.networks]
        return np.asarray(unit_rows(_side_by_side(parts)[None])[0])

    def omit(self, image: Floats) -> Omit:
        """A code of the last layer is left out of the max if its square's centre is masked."""
        pools = [each.top_pool(prepare(each.architecture, image)) for each in self.networks]

        def omit(masks: Masks) -> Floats:
            parts = [pool(kept_at(masks, centres)) for centres, pool in pools]
            return parts[0] if len(parts) == 1 else power_normalize(_side_by_side(parts), 1)

        return omit

    @property
    def n_features(self) -> int:
        return sum(network.architecture.n_features for network in self.networks)

    def arrays(self) -> dict[str, Floats]:
        """All that was learned, as named float32 arrays."""
        arrays = {}
        for index, network in enumerate(self.networks):
            for layer, atoms in enumerate(network.dictionaries):
                arrays[f"{index}.{layer}.atoms"] = atoms
            for layer, whitener in enumerate(network.whiteners, 1):
                arrays |= {f"{index}.{layer}.{name}": one for name, one in vars(whitener).items()}
        return arrays

    @classmethod
    def from_arrays(cls, params: HmpParams, arrays: Mapping[str, Floats]) -> Self:
        """The model whose `params` and `arrays()` these are."""
        networks = []
        for index, architecture in enumerate(architectures(params)):
            layers = [f"{index}.{layer}." for layer in range(params.layers)]
            whiteners = tuple(
                Whitener(*(arrays[layer + field.name] for field in fields(Whitener)))
                for layer in layers[1:]
            )
            atoms = tuple(arrays[layer + "atoms"] for layer in layers)
            networks.append(Network(architecture, atoms, whiteners))
        return cls(params, tuple(networks))


@dataclass(frozen=True)
class HmpFeatures(FeatureExtractor):
    name = title = "HMP"
    paths = ("hmp",)
    weight_paths = ("svm.hmp_weight",)

    @property
    def has_pyramid(self) -> bool:
        return self.params.hmp.levels > 1

    @property
    def spacing(self) -> int:
        network = architectures(self.params.hmp)[0]
        return network.field(len(network.windows))[1]

    def first_cell(self, features: Floats) -> Floats:
        networks = architectures(self.params.hmp)
        starts = np.cumsum([0, *(network.n_features for network in networks[:-1])])
        length = self.n_features(whole=True) // len(networks)
        return np.hstack([features[:, start : start + length] for start in starts])

    def n_features(self, whole: bool = False) -> int:
        networks = architectures(self.params.hmp)
        return sum((replace(each, levels=1) if whole else each).n_features for each in networks)

    def check(self) -> None:
        architectures(self.params.hmp)

    def fit(self, images: Sequence[Floats], memo: Memo) -> Steps[Arrays]:
        return (yield from model_steps(images, self.params.hmp)).arrays()

    def transformer(self, learned: Arrays) -> Transform:
        model = HmpModel.from_arrays(self.params.hmp, learned)
        return lambda images: np.stack([model.features(image) for image in images])

    def omitter(self, learned: Arrays) -> Omitter:
        return HmpModel.from_arrays(self.params.hmp, learned).omit


def architectures(params: HmpParams) -> tuple[Architecture, ...]:
    """The networks that the parameters describe. Refuses those too large to train."""
    _check_size(params)
    cell, patch_size = params.get("cell_size"), params.get("patch_size")
    # Two patches from one cell to the next are enough, where the spacing divides so.
    stride = max(step for step in range(1, max(2, cell // 2 + 1)) if cell % step == 0)
    second = WindowPlan(
        cell // stride,
        params.overlap,
        params.window,
        params.n_components,
        params.whitening,
        params.normalization,
        params.eps,
    )
    upper = params.layers - 1
    grey = Architecture(
        channels=1,
        patch_size=patch_size,
        patch_stride=stride,
        windows=(second, replace(second, step=2, size=2))[:upper],
        n_atoms=(params.patch_atoms, *[params.n_atoms] * upper),
        n_nonzero=(params.patch_nonzero, *[params.n_nonzero] * upper),
        tree=params.search == "tree",
        levels=params.levels,
    )
    rgb = replace(grey, channels=3)
    networks = {"grey": (grey,), "rgb": (rgb,), "both": (grey, _lighter(rgb))}
    return networks[params.get("color")]


def _check_size(params: HmpParams) -> None:
    if params.layers == 3 and params.n_atoms > MAX_POOLED_ATOMS:
        raise InputError(
            f"With three layers, the upper dictionaries have at most {MAX_POOLED_ATOMS:,} atoms, "
            f"not {params.n_atoms:,}."
        )
    longest = 3 * max(params.n_components, params.get("patch_size") ** 2)
    if params.n_patches * longest > _MAX_TRAINING_VALUES:
        raise InputError(
            f"{params.n_patches:,} training signals of up to {longest:,} values would take over "
            "2 GiB. Use fewer signals, or a smaller window dimension."
        )


def model_steps(images: Sequence[Floats], params: HmpParams) -> Steps[HmpModel]:
    """Train on images of any sizes, grey or RGB, reading each only when it is drawn from."""
    networks = []
    for architecture in architectures(params):
        prepared = mapped(partial(prepare, architecture), images)
        steps = training_steps(
            prepared, architecture, params.n_patches, params.iterations, params.seed
        )
        networks.append((yield from steps))
    return HmpModel(params, tuple(networks))


def prepare(architecture: Architecture, image: Floats) -> Floats:
    """The image with the network's channels, enlarged if it is too small for one window."""
    image = to_rgb(image) if architecture.channels == 3 else to_grey(image)
    return enlarge(image, architecture.least_side)


def encode(network: Network, image: Floats) -> Encoding:
    return network.encode(prepare(network.architecture, image))


def _side_by_side(parts: list[Floats]) -> Floats:
    return np.concatenate([parts[0], *(part * _COLOR_WEIGHT**0.5 for part in parts[1:])], axis=-1)


def _lighter(full: Architecture) -> Architecture:
    """A cheap network that errs differently: smaller patches, and cells that do not overlap."""
    second = [replace(plan, step=plan.step * plan.overlap, overlap=1) for plan in full.windows[:1]]
    size = ceil(full.patch_size * 5 / 8)
    return replace(full, patch_size=size, windows=(*second, *full.windows[1:]))

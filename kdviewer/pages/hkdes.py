"""What does a second layer add?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.encoding.hierarchy import Layer, exact_layer_kernel, patch_weights
from kdviewer.core.image import shrink
from kdviewer.errors import InputError
from kdviewer.features.arguments import arguments_of
from kdviewer.features.encoders.hierarchy import layer_of, whitened
from kdviewer.figures.elements import Axis, Figure, Pictures, Plot, Scale, Series, Tile, Values
from kdviewer.figures.mosaic import mosaic
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.codebook import (
    CodebookSpec,
    Described,
    codebook_remark,
    described,
    nearest_pictures,
    sets_code,
)
from kdviewer.pages.shared.descriptors import kind_controls
from kdviewer.pages.wording import reubold
from kdviewer.params.recognition import HkdesParams
from kdviewer.progress import Progress

_ACROSS = 20
_WORDS_SHOWN = 64
_MOST_WORDS = 2000  # Their eigenvectors take one call, of cubic cost, that cannot be stopped.


@dataclass(frozen=True, eq=False)
class Second:
    """The image, then the other samples, through the second layer at its full rank."""

    codebook_spec: CodebookSpec
    images: tuple[Described, ...]
    layer: Layer
    descriptors: Values
    pairs: Values
    exact: Values  # The kernel of each pair


@dataclass(frozen=True)
class LayerTraining:
    codebook_spec: CodebookSpec
    working: ImageRef
    params: HkdesParams

    def steps(self) -> Iterator[tuple[Progress, Second | None]]:
        yield from (examples := self.codebook_spec.examples).steps()
        others = (each for each in examples.images() if each.photo.path != self.working.photo.path)
        images = tuple(
            described(each, self.codebook_spec.spec, _ACROSS) for each in (self.working, *others)
        )
        codebook, params = self.codebook_spec.codebook(), self.params
        layer = layer_of(codebook, params, params.n_components)
        descriptors = layer.encode(image.patches for image in images)[:, : len(layer.spectrum)]
        pairs, exact = list(combinations_with_replacement(range(len(images)), 2)), []
        kernel = codebook.gamma(params.gamma), params.gamma_p, params.weighted
        for i, j in pairs:
            exact.append(exact_layer_kernel(images[i].patches, images[j].patches, *kernel))
            if j == len(images) - 1 and i in (0, j):
                known = np.array(pairs[: len(exact)]), np.array(exact)
                progress = Progress("Exact kernels", len(exact), len(pairs))
                yield progress, Second(self.codebook_spec, images, layer, descriptors, *known)


def training(inputs: PageInputs) -> LayerTraining:
    if (count := inputs.params.get("words.count")) > _MOST_WORDS:
        raise InputError(
            f"This page takes at most {_MOST_WORDS:,} words, not {count:,}. Lower Words. "
            "The Lab and the commands take more."
        )
    longest = inputs.settings.hkdes.updated({"n_components": 20_000, "layers": 2, "whitening": 0})
    return LayerTraining(CodebookSpec.of(inputs), inputs.working(), longest)


def draw(inputs: PageInputs, second: Second) -> Iterator[Frame]:
    kind, own = inputs.settings.view.kind, second.images[0]
    descriptors = second.descriptors[:, : inputs.settings.hkdes.n_components]
    length = descriptors.shape[1]
    products = (descriptors @ descriptors.T)[tuple(second.pairs.T)]
    unit = whitened(descriptors, second.layer, inputs.settings.hkdes.whitening)
    similarities = unit[1:] @ unit[0]
    weights = patch_weights(own.patches, weighted=True)[: len(own.vectors)].reshape(own.shape)
    ranked = (
        Tile(
            _thumbnail(second.images[at + 1].working),
            f"{second.images[at + 1].working.photo.name}\n{similarities[at]:.2f}",
        )
        for at in np.argsort(-similarities)
    )
    diagonal, shown = np.array([0, second.exact.max() or 1]), min(length, 300)
    figures: dict[str, Figure] = {
        "weights": Pictures(
            "1. Each patch gets a weight",
            (
                Tile(own.working.pixels, "Image", scaled=False, scene="photo"),
                Tile(
                    weights,
                    "Weights" if second.layer.weighted else "Weights, switched off",
                    scene="photo",
                ),
            ),
            Scale(0, float(weights.max()) or 1),
        ),
        "basis": _basis(second.codebook_spec),
        "descriptor": Plot(
            "3. One descriptor for the image",
            Axis("Component", (1, max(shown, 2)), log=True),
            Axis("Value"),
            (Series("", np.arange(1, shown + 1), descriptors[0, :shown], kind, weight=0.7),),
        ),
        "spectrum": _spectrum(second.layer, length),
        "agreement": Plot(
            f"Pairs of images, at {length:,} dimensions",
            Axis("Exact second-layer kernel"),
            Axis("Inner product"),
            (
                Series("", diagonal, diagonal, "muted", weight=0.5),
                Series("", second.exact, products, kind, "points", weight=0.8),
            ),
        ),
        "ranking": Pictures("Other images, most alike first", tuple(ranked), columns=4),
    }
    error = np.linalg.norm(products - second.exact) / (np.linalg.norm(second.exact) or 1)
    numbers = (
        Number("error", "Relative error", float(error), "{:.2g}"),
        Number("nearest", "Most alike", float(similarities.max()), "{:.2f}"),
        Number("rank", "Dimensions available", len(second.layer.spectrum), "{:,}"),
    )
    remark = inputs.override_remark({"hkdes.layers": 2}) + codebook_remark(inputs, own)
    yield Frame(figures, numbers, remark=remark)


@cached
def _thumbnail(working: ImageRef) -> Values:
    side = min(working.pixels.shape[:2])
    top, left = (np.array(working.pixels.shape[:2]) - side) // 2
    return shrink(working.pixels[top : top + side, left : left + side], 160)


@cached
def _basis(codebook_spec: CodebookSpec) -> Pictures:
    words = codebook_spec.codebook().words
    pictures = nearest_pictures(codebook_spec.samples(), words[:_WORDS_SHOWN], 1)[:, 0]
    title = f"2. Patches are compared with words: {len(pictures)} of {len(words):,}"
    return Pictures(title, (Tile(mosaic(pictures).image),))


def _spectrum(layer: Layer, length: int) -> Plot:
    def curve(values: Values) -> tuple[Values, Values]:
        ranks = np.unique(np.geomspace(1, len(values), 120).round().astype(int))
        return ranks, values[ranks - 1]

    series = (
        Series("Both together", *curve(layer.spectrum), link="product"),
        Series("Words", *curve(layer.word_spectrum), "2", "dash", link="words"),
        Series("Places", *curve(layer.position.values), "3", "dot", link="places"),
    )
    most = max(min(len(layer.spectrum), 20_000), 2)
    return Plot(
        "How much each dimension carries",
        Axis("Component", (1, most), log=True),
        Axis("Eigenvalue", log=True),
        series,
        guide=length,
        pointer=lambda x, _: {"hkdes.n_components": round(min(max(x, 1), most))},
    )


def controls(inputs: PageInputs) -> Controls:
    return Controls(
        ("view.kind", "hkdes.n_components", "hkdes.gamma", "hkdes.gamma_p", "hkdes.weighted"),
        (
            "words.count",
            "hkdes.grid_p",
            "hkdes.whitening",
            kind_controls(inputs.settings.view.kind)[0],
            "kpca.n_components",
            "patch.size",
        ),
        autos={"words.count": inputs.params.get("words.count")},
    )


def explain(settings: AppSettings) -> Explanation:
    return Explanation(
        reubold("Eq. 17"),
        (
            Term(r"K = \sum_{A, A'}", "A", "a patch of an image", "weights"),
            Term(r"\tilde{W}_A \tilde{W}_{A'}", "W̃", "its weight", "hkdes.weighted"),
            Term(r"\exp({-}"),
            Term(f"{settings.hkdes.gamma:g}", "γ", "how alike descriptors must be", "hkdes.gamma"),
            Term(
                r"\|F_A - F_{A'}\|^2 / s)",
                "F",
                "its descriptor; s their mean squared distance",
                "words",
            ),
            Term(r"\exp({-}"),
            Term(f"{settings.hkdes.gamma_p:g}", "γₚ", "how near", "hkdes.gamma_p"),
            Term(r"\|C_A - C_{A'}\|^2)", "C", "its centre", "places"),
        ),
        "This is the patch kernel again, one level up: patches stand where pixels stood. "
        "Descriptors have too many dimensions for a grid, so learned words are the basis.",
        "Lower the place γ to 0.01: where a patch lies then stops counting.",
        ("KPCA",),
    )


def script(inputs: PageInputs, second: Second) -> str:
    params = arguments_of(inputs.params, "hkdes", "words") | {"layers": 2}
    params["n_components"] = min(params["n_components"], len(second.layer.spectrum))
    return scripts.script(
        """
        {sets}

        hierarchy = {hierarchy}
        own, *others = hierarchy.fit(training).transform(sets)
        print("nearest", np.max(others @ own))
        """,
        sets=sets_code(inputs, second.images),
        hierarchy=scripts.call("kd.HierarchicalDescriptor", **params),
    )


PAGE = Page(
    (*["weights:7 ranking:5"] * 6, *["basis|descriptor|spectrum|agreement:12"] * 5),
    controls,
    draw,
    explain,
    script,
    training,
    method=lambda _: "hkdes",
    tabs={"basis": "Words", "spectrum": "Eigenvalues", "agreement": "Pairs"},
)

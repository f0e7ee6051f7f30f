"""Why not just count visual words?"""

from collections.abc import Iterator
from math import comb

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.encoding.codebook import nearest_words
from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.encoding.pyramid import Pyramid
from kdviewer.core.image import shrink, to_grey
from kdviewer.features.arguments import arguments_of
from kdviewer.figures.elements import (
    Axis,
    Box,
    Changes,
    Figure,
    Note,
    Pictures,
    Plot,
    Scale,
    Series,
    Style,
    Tile,
    Values,
)
from kdviewer.figures.mosaic import distinct_colors
from kdviewer.io.image.sources import sample_photo
from kdviewer.pages.emk.set_kernels import SIZES, Comparison, SetTraining
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.codebook import (
    CodebookSpec,
    Described,
    codebook_remark,
    nearest_pictures,
    sets_code,
)
from kdviewer.pages.shared.descriptors import kind_controls, kind_method

_LOOKS: dict[str, tuple[str, str, Style]] = {
    "bow": ("Bag", "2", "dot"),
    "fourier": ("Fourier", "3", "dashdot"),
    "kmeans": ("k-means", "4", "dash"),
    "cksvd": ("CKSVD", "1", "solid"),
}
_EXAMPLES = 16
_MOST_BOXES = 60


def training(inputs: PageInputs) -> SetTraining:
    usual = sample_photo("coffee" if inputs.photo.name == "camera" else "camera")
    second = inputs.second_photo or (None if inputs.followed else usual)
    emk = inputs.settings.emk
    return SetTraining(
        CodebookSpec.of(inputs),
        inputs.working(),
        inputs.working(second) if second else None,
        emk.gamma,
        emk.iterations,
    )


def draw(inputs: PageInputs, found: Comparison) -> Iterator[Frame]:
    codebook_spec, emk = found.codebook_spec, inputs.settings.emk
    words = _words_by_use(codebook_spec, found.images[0])
    chosen = min(inputs.settings.view.word, len(words)) - 1
    pool = [
        *found.images,
        *(s for s in codebook_spec.samples() if s.working not in [i.working for i in found.images]),
    ]
    examples = nearest_pictures(pool, words[None, chosen], _EXAMPLES)[0]
    figures: dict[str, Figure] = {
        "maps": Pictures(
            "Each patch tinted by its nearest word: click one",
            tuple(
                _word_map(codebook_spec, found.images[0], image, chosen) for image in found.images
            ),
        ),
        "examples": Pictures(f"Patches most like word {chosen + 1}", tuple(map(Tile, examples))),
        "cells": _cells(found, emk.encoder, inputs.params.get("emk.pyramid")),
        "similarity": _similarities(found),
        "errors": _errors(found),
        "objective": _objective(found, emk.iterations),
    }
    numbers = (
        Number("exact", "Exact similarity", found.exact, "{:.3f}"),
        Number("emk", "EMK", found.similarities["kmeans"], "{:.3f}"),
        Number("bow", "Bag of words", found.similarities["bow"], "{:.3f}"),
        Number("words", "Words", len(words), "{:,}"),
    )
    yield Frame(figures, numbers, remark=codebook_remark(inputs, found.images[0]))


@cached
def _words_by_use(codebook_spec: CodebookSpec, image: Described) -> Values:
    words = codebook_spec.codebook().words
    counts = np.bincount(nearest_words(image.vectors, words), minlength=len(words))
    return words[np.argsort(-counts, kind="stable")]


@cached
def _tinted(
    codebook_spec: CodebookSpec, first: Described, image: Described
) -> tuple[Values, Values, float]:
    """The image tinted by word, each patch's word, and the picture's scale."""
    labels = nearest_words(image.vectors, _words_by_use(codebook_spec, first)).reshape(image.shape)
    grey = shrink(to_grey(image.working.pixels), 300)
    zoom = len(grey) / len(image.working.pixels)
    rows, cols = (_patch_at(image, np.arange(n) / zoom, axis) for axis, n in enumerate(grey.shape))
    tints = distinct_colors(labels).astype(np.float32)[rows][:, cols]
    return 0.45 * tints + 0.6 * grey[..., None] - 0.03, labels, zoom


def _patch_at(image: Described, pixel: Values | float, axis: int) -> Values:
    return np.clip(
        np.rint((pixel - image.size / 2) / image.stride), 0, image.shape[axis] - 1
    ).astype(int)


def _word_map(codebook_spec: CodebookSpec, first: Described, image: Described, chosen: int) -> Tile:
    picture, labels, zoom = _tinted(codebook_spec, first, image)
    side, inset = image.stride * zoom, (image.size - image.stride) / 2
    places = (np.argwhere(labels == chosen)[:_MOST_BOXES] * image.stride + inset) * zoom

    def choose(row: float, col: float) -> Changes:
        return {
            "view.word": int(
                labels[_patch_at(image, row / zoom, 0), _patch_at(image, col / zoom, 1)]
            )
            + 1
        }

    boxes = tuple(Box(top, left, side, side, "ink") for top, left in places)
    return Tile(picture, image.working.photo.name, boxes, pointer=choose)


@cached
def _cells(found: Comparison, encoder: str, finest: int) -> Pictures:
    pyramid = Pyramid(finest)
    a, b = power_normalize(
        found.encoders[encoder].encode([i.patches for i in found.images], pyramid), 1
    )
    grids = np.split(np.vecdot(a, b), np.cumsum(np.square(pyramid.levels))[:-1])
    tiles = (
        Tile(grid.reshape(n, n), f"{n}×{n}") for grid, n in zip(grids, pyramid.levels, strict=True)
    )
    return Pictures("Similarity by pyramid cell", tuple(tiles), Scale(0, 1))


def _similarities(found: Comparison) -> Plot:
    names = ["Exact", *(look[0] for look in _LOOKS.values())]
    values = np.array([found.exact, *map(found.similarities.get, _LOOKS)])
    colors = ["muted", *(look[1] for look in _LOOKS.values())]
    bars = [
        Series("", np.array([at]), values[None, at], color, "bars")
        for at, color in enumerate(colors)
    ]
    level = Series("", np.array([-0.5, 4.5]), values[[0, 0]], "ink", "dash", weight=0.5)
    return Plot(
        "How alike are they? k-means and CKSVD are EMK",
        Axis("Measure", (-0.5, 4.5), ticks=tuple(enumerate(names))),
        Axis("Cosine", (min(0, values.min()), 1.2)),
        (*bars, level),
        notes=tuple(Note(at, max(value, 0), f"{value:.2f}") for at, value in enumerate(values)),
    )


def _errors(found: Comparison) -> Plot:
    series = []
    for name, (label, color, style) in _LOOKS.items():
        errors = np.array(found.errors.get(name, ()))
        series.append(Series(label, np.array(SIZES[: len(errors)]), errors, color, style))
    x = Axis("Basis size", (SIZES[0], SIZES[-1]), True, tuple((size, str(size)) for size in SIZES))
    pairs = comb(len(found.codebook_spec.examples.images()) + 2, 2)
    return Plot(f"Error over {pairs} pairs of images", x, Axis("RMSE", log=True), tuple(series))


def _objective(found: Comparison, iterations: int) -> Plot:
    series = Series("", np.arange(len(found.objectives)), np.array(found.objectives), "1")
    return Plot(
        "CKSVD moves the words",
        Axis("Step", (0, iterations)),
        Axis("Share that the words miss"),
        (series,),
    )


def controls(inputs: PageInputs) -> Controls:
    return Controls(
        ("view.kind", "emk.gamma", "words.count", "emk.pyramid"),
        (
            "emk.encoder",
            "emk.iterations",
            "view.word",
            kind_controls(inputs.settings.view.kind)[0],
            "kpca.n_components",
            "patch.size",
            "words.seed",
        ),
        ends={"view.word": inputs.params.get("words.count")},
        autos={"words.count": inputs.params.get("words.count")},
    )


def explain(settings: AppSettings) -> Explanation:
    return Explanation(
        "Reubold, Eqs. 2 and 6",
        (
            Term("K(X, Y) =", "K", "the sum match kernel", "similarity"),
            Term(r"\frac{1}{|X||Y|} \sum_{x, y}", "X, Y", "two sets of descriptors", "maps"),
            Term("k(x, y),"),
            Term(r"\quad k = \exp({-}"),
            Term(f"{settings.emk.gamma:g}", "γ", "its sharpness", "emk.gamma"),
            Term(r"\|x - y\|^2 / s)", "s", "the mean squared distance", "view.kind"),
            Term(r"\approx k_Z(x)^\top K_{ZZ}^{-1} k_Z(y)", "Z", "the words", "words.count"),
        ),
        "A bag of words scores two patches 1 if they share a word and 0 if not, however close. "
        "EMK keeps the degree of likeness, so more words bring it nearer the exact kernel.",
        "Raise the number of words: EMK settles on the exact value while the bag drifts away.",
    )


def script(inputs: PageInputs, found: Comparison) -> str:
    arguments = arguments_of(inputs.params, "words", "emk.gamma") | {"pyramid": 1, "power": 1}
    return scripts.script(
        """
        {sets}

        emk = {emk}
        for name, encoder in [("emk", "kmeans"), ("bow", "bow")]:
            a, b = emk.set_params(encoder=encoder).fit(training).transform(sets)
            print(name, a @ b)
        """,
        sets=sets_code(inputs, found.images),
        emk=scripts.call("kd.EMK", **arguments),
    )


PAGE = Page(
    ("maps:6 examples:3 cells:3", "similarity:5 errors:4 objective:3"),
    controls,
    draw,
    explain,
    script,
    training,
    method=kind_method,
)

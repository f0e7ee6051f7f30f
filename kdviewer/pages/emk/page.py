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
    Changes,
    Figure,
    Lines,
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
from kdviewer.pages.wording import reubold

_LOOKS: dict[str, tuple[str, str, Style]] = {
    "bow": ("Bag", "2", "dot"),
    "fourier": ("Fourier", "3", "dashdot"),
    "kmeans": ("EMK", "4", "dash"),
    "cksvd": ("EMK, CKSVD", "1", "solid"),
}
_EXAMPLES = 16
_MOST_COUNTED = 24
_SQUARE = np.array([(0, 0, 0, 1), (0, 1, 1, 1), (1, 1, 1, 0), (1, 0, 0, 0)])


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
            "Each patch, tinted by its nearest word",
            tuple(
                _word_map(codebook_spec, found.images[0], image, chosen) for image in found.images
            ),
            hint="Click a patch",
        ),
        "examples": Pictures(f"Patches most like word {chosen + 1}", tuple(map(Tile, examples))),
        "counts": _counts(found),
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
    places = (np.argwhere(labels == chosen) * image.stride + inset) * zoom

    def choose(row: float, col: float) -> Changes:
        return {
            "view.word": int(
                labels[_patch_at(image, row / zoom, 0), _patch_at(image, col / zoom, 1)]
            )
            + 1
        }

    ends = (np.tile(places, 2)[:, None] + side * _SQUARE).reshape(-1, 4)
    outlines = Lines(ends, "surface", weight=3), Lines(ends, "ink", weight=1.4)
    name, scene = image.working.photo.name, "photo" if image is first else "second"
    return Tile(picture, name, lines=outlines, pointer=choose, scene=scene)


def _counts(found: Comparison) -> Plot:
    """The bag of words. With many words, only those that the first image uses most."""
    spec, first, series = found.codebook_spec, found.images[0], []
    count = min(total := len(spec.codebook().words), _MOST_COUNTED)
    for image, shift, color in zip(found.images, (-0.19, 0.19), "ab", strict=True):
        labels = _tinted(spec, first, image)[1]
        shares = 100 * np.bincount(labels.ravel(), minlength=count)[:count] / labels.size
        x = np.arange(1, count + 1) + shift
        series.append(Series(image.working.photo.name, x, shares, color, "bars", 0.5))
    return Plot(
        "The bag of words: a histogram" + f", here of {count} of {total:,}" * (count < total),
        Axis("Word", (0.4, count + 0.6), ticks=tuple((k, str(k)) for k in range(1, count + 1))),
        Axis("Patches, %"),
        tuple(series),
        pointer=lambda x, _: {"view.word": min(max(round(x), 1), count)},
    )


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
    return Pictures("How alike the images are, region by region", tuple(tiles), Scale(0, 1))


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
        "How alike the images are, by five measures",
        Axis("Measure", (-0.5, 4.5), ticks=tuple(enumerate(names))),
        Axis("Similarity", (min(0, values.min()), 1.2)),
        (*bars, level),
        notes=tuple(Note(at, max(value, 0), f"{value:.2f}") for at, value in enumerate(values)),
    )


def _errors(found: Comparison) -> Plot:
    series = []
    for name, (label, color, style) in _LOOKS.items():
        errors = np.array(found.errors.get(name, ()))
        series.append(Series(label, np.array(SIZES[: len(errors)]), errors, color, style))
    x = Axis("Words", (SIZES[0], SIZES[-1]), True, tuple((size, str(size)) for size in SIZES))
    pairs = comb(len(found.codebook_spec.examples.images()) + 2, 2)
    return Plot(
        f"Error of each measure, over {pairs} pairs of images",
        x,
        Axis("RMSE", log=True),
        tuple(series),
    )


def _objective(found: Comparison, iterations: int) -> Plot:
    series = Series("", np.arange(len(found.objectives)), np.array(found.objectives), "1")
    return Plot(
        "CKSVD moves the words to fit the patches better",
        Axis("Step", (0, iterations)),
        Axis("Share not represented"),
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
        reubold("Eqs. 2 and 6"),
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
        ("EMK", "CKSVD", "RMSE", "KPCA"),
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
    (*["maps:8 examples:4"] * 6, *["counts|similarity|cells|errors|objective:12"] * 5),
    controls,
    draw,
    explain,
    script,
    training,
    method=kind_method,
    tabs={"counts": "Histogram", "cells": "Pyramid", "objective": "CKSVD", "errors": "Error"},
)

"""What does a descriptor see?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kdviewer import cache
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.dense import describe_patches
from kdviewer.core.kdes.exact import match_kernel
from kdviewer.core.kdes.histograms import histogram_filters
from kdviewer.core.kdes.pixels import Pixels
from kdviewer.features.attributes import KINDS, Kind
from kdviewer.features.descriptors import DescriptorSpec, attribute_of
from kdviewer.figures.elements import (
    Axis,
    Figure,
    Lines,
    Note,
    Pictures,
    Plot,
    Scale,
    Series,
    Tile,
    Values,
)
from kdviewer.pages.descriptors import robustness
from kdviewer.pages.descriptors.robustness import cosines
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import DEFAULTS, AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.descriptors import (
    dense,
    descriptor_code,
    descriptor_remark,
    false_colors,
    kind_controls,
    kind_method,
    measured_at,
    patch_descriptor,
)
from kdviewer.pages.wording import bo_ren_fox
from kdviewer.progress import Progress

_HEAT_CELLS = 75  # Along the longer side
_QUICK_COST = 2 * 300**2 * 200 * 16 / 8  # Twice that of the defaults
_BINS = 8
_PAIRS = np.array([[0, 0], [0, 1], [1, 1]])


def draw(inputs: PageInputs, _: None) -> Iterator[Frame]:
    settings, working, kind = inputs.settings, inputs.working(), inputs.settings.view.kind
    spec = patch_descriptor(inputs, kind)
    (size,), attributes = spec.sizes, tuple(attribute_of(k, settings.get(k)) for k in KINDS)
    corners = inputs.corner("a", size), inputs.corner("b", size)
    patches = measured_at(working, spec.basis.attribute, corners, size)
    a, b = describe_patches(patches, spec.banks[0])
    bank = histogram_filters(size, soft=False)
    hog = describe_patches(measured_at(working, bank.attribute, corners, size), bank)
    exact = match_kernel(patches, _PAIRS, spec.basis.attribute, spec.basis.gamma_p)
    similarities = {
        "Exact": exact[1] / (np.sqrt(exact[0] * exact[2]) or 1),
        "Full basis": float(cosines(*_grid_features(patches, spec))),
        "KPCA": float(cosines(a, b)),
        "HOG": float(cosines(*hog)),
    }
    boxes = inputs.box("a", size), inputs.box("b", size)
    components = np.arange(1, len(a) + 1)
    figures: dict[str, Figure] = {
        "image": Pictures(
            "Two patches, A and B",
            (Tile(working.pixels, boxes=boxes, scene="photo"),),
            hint="Drag them",
        ),
        "histogram": _histograms(working, corners, size),
        "attributes": _attributes(working, attributes, corners, size, kind),
        "vectors": Plot(
            "The descriptors of A and B",
            Axis("Component", (1, max(len(a), 2)), log=True),
            Axis("Value"),
            (
                Series("Patch A", components, a, "a", weight=0.7),
                Series("Patch B", components, b, "b", "dash", weight=0.7),
            ),
        ),
        "similarity": _similarity_bars(similarities, kind),
        "robustness": _robustness(working, corners[0], spec, kind, settings.view.change),
    }
    numbers = (
        Number("exact_kernel", "Exact kernel", exact[1], "{:.4g}"),
        Number("inner_product", "Inner product", float(a @ b), "{:.4g}"),
        Number("similarity", "Similarity", similarities["KPCA"], "{:.2f}"),
        Number("hog_similarity", "By HOG", similarities["HOG"], "{:.2f}"),
    )
    flat = "" if exact[0] and exact[2] else "A flat patch has no weight, so it is like nothing."
    remark, stride = descriptor_remark(inputs, spec) + flat, inputs.params.get("patch.stride")
    cost = (
        working.pixels.shape[0]
        * working.pixels.shape[1]
        * spec.n_components
        * size
        / min(stride, 8)
    )
    if cost > _QUICK_COST and not cache.holds(_false_colors, working, spec, stride):
        yield Frame(figures, numbers, Progress("Describing the whole image"), remark)
    maps = {"heat": _heat(inputs, spec, a), "colors": _false_colors(working, spec, stride)}
    yield Frame(figures | maps, numbers, remark=remark)


def _grid_features(patches: Pixels, spec: DescriptorSpec) -> Values:
    """Both patches on the whole joint basis, before KPCA drops any of it."""
    (size,) = spec.sizes
    attribute, taps = spec.basis.attribute, spec.kpca.taps(size)
    values = attribute.vectors(patches.readings.reshape(patches.weights.size, -1))
    channels = attribute.factor.features(values) * patches.weights.reshape(-1, 1)
    return (np.kron(taps, taps) @ channels.reshape(2, size**2, -1)).reshape(2, -1)


@cache.cached
def _attributes(
    working: ImageRef,
    attributes: tuple[Attribute, ...],
    corners: tuple[tuple[int, int], ...],
    size: int,
    chosen: Kind,
) -> Pictures:
    tiles = []
    for (kind, known), attribute in zip(KINDS.items(), attributes, strict=True):
        for name, (top, left) in zip("ab", corners, strict=True):
            pixels = measured_at(working, attribute, [(top, left)], size)
            picture, lines = known.tile(
                pixels, working.pixels[top : top + size, left : left + size]
            )
            drawn = () if lines is None else (Lines(lines),)
            caption = f"{name.upper()} · {known.label}"
            tiles.append(Tile(picture, caption, lines=drawn, outline=name * (kind == chosen)))
    return Pictures(
        "What is measured at each pixel",
        tuple(sorted(tiles, key=lambda tile: tile.caption[0])),
        columns=len(KINDS),
    )


@cache.cached
def _histograms(working: ImageRef, corners: tuple[tuple[int, int], ...], size: int) -> Plot:
    """What HOG keeps of a region: each pixel's gradient magnitude goes to its direction's bin."""
    pixels = measured_at(working, attribute_of("gradient", DEFAULTS.get("gradient")), corners, size)
    turns, weights = pixels.readings.reshape(2, -1) % 1, pixels.weights.reshape(2, -1)
    series = []
    for name, shift, own, weight in zip("ab", (-0.19, 0.19), turns, weights, strict=True):
        votes = np.histogram(own, _BINS, (0, 1), weights=weight)[0]
        shares, x = 100 * votes / (votes.sum() or 1), np.arange(_BINS) + 0.5 + shift
        series.append(Series(f"Patch {name.upper()}", x, shares, name, "bars", 0.5))
    ticks = tuple((k, f"{360 * k // _BINS}°") for k in range(_BINS + 1))
    x_axis = Axis("Gradient direction", (0, _BINS), ticks=ticks)
    return Plot("Histograms of gradient directions", x_axis, Axis("Share, %"), tuple(series))


def _heat(inputs: PageInputs, spec: DescriptorSpec, reference: Values) -> Pictures:
    working, (size,) = inputs.working(inputs.second_photo), spec.sizes
    stride = -(-max(working.pixels.shape[:2]) // _HEAT_CELLS)
    similarity = cosines(dense(working, spec, stride), reference)
    box, boxes = inputs.box("a", size), []
    if inputs.second_photo is None and (move := box.move):
        # A cell of the map stands for the patch whose corner lies `stride` times as far.
        side = min(size / stride, *similarity.shape)
        offset = (side - 1) / 2
        boxes.append(
            replace(
                box,
                top=box.top / stride - offset,
                left=box.left / stride - offset,
                height=side,
                width=side,
                move=lambda top, left: move((top + offset) * stride, (left + offset) * stride),
            )
        )
    title = f"How like A each patch {f'of {working.photo.name} ' * bool(inputs.second_photo)}is"
    scene = "second" if inputs.second_photo else "photo"
    return Pictures(
        title, (Tile(similarity, boxes=tuple(boxes), scene=scene),), Scale(0, 1, "magma")
    )


@cache.cached
def _false_colors(working: ImageRef, spec: DescriptorSpec, stride: int) -> Pictures:
    colors = false_colors(dense(working, spec, stride))
    return Pictures("Alike descriptors get alike colours", (Tile(colors, scene="photo"),))


def _similarity_bars(similarities: dict[str, float], kind: Kind) -> Plot:
    x, y = np.arange(4), np.array(list(similarities.values()))
    return Plot(
        "How alike A and B are, by four measures",
        Axis("Measure", (-0.6, 3.6), ticks=tuple(enumerate(similarities))),
        Axis("Similarity", (-1.0 if y.min() < -0.05 else 0, 1.2)),
        (Series("", x[:3], y[:3], kind, "bars"), Series("", x[3:], y[3:], "muted", "bars")),
        notes=tuple(Note(at, max(value, 0), f"{value:.2f}") for at, value in enumerate(y)),
    )


@cache.cached
def _robustness(
    working: ImageRef, corner: tuple[int, int], spec: DescriptorSpec, kind: Kind, change: str
) -> Plot:
    (size,) = spec.sizes
    axis, tried, _ = robustness.amounts(change, size)
    stack = robustness.altered_patches(working, corner, size, change)
    ours = robustness.similarity_to_original(stack, spec.banks[0])
    hog = robustness.similarity_to_original(stack, histogram_filters(size, soft=False))
    series = (
        Series(KINDS[kind].label, tried, ours, kind),
        Series("HOG", tried, hog, "muted", "dash"),
    )
    limits = (-1.0 if ours.min() < -0.05 else 0, 1.05)
    return Plot(f"How like itself A stays under {change}", axis, Axis("Similarity", limits), series)


def controls(inputs: PageInputs) -> Controls:
    gamma, *rest = kind_controls(inputs.settings.view.kind)
    return Controls(
        ("view.kind", gamma, "kpca.n_components", "patch.size", "view.change"),
        (*rest, "position.gamma", "position.grid", "patch.stride", "kpca.centred"),
    )


def explain(settings: AppSettings) -> Explanation:
    kind = settings.view.kind
    attribute, weight = KINDS[kind].value_text, KINDS[kind].weight_text
    return Explanation(
        bo_ren_fox(KINDS[kind].source),
        (
            Term("K(A, B) =", "K", "the match kernel", "similarity"),
            Term(r"\sum_{z \in A} \sum_{z' \in B}", "z", "a pixel's position", "image"),
            Term(r"\tilde{w}(z) \tilde{w}(z')", "w̃", f"{weight}, normalised", f"{kind}.eps"),
            Term(r"\exp({-}"),
            Term(
                f"{settings.get(kind).gamma:g}", "γ", "how exact a match must be", f"{kind}.gamma"
            ),
            Term(r"\|a(z) - a(z')\|^2)", "a", f"the pixel's {attribute}", "attributes"),
            Term(r"\exp({-}"),
            Term(f"{settings.position.gamma:g}", "γₚ", "how near it must lie", "position.gamma"),
            Term(r"\|z - z'\|^2)"),
        ),
        "Every pixel of A meets every pixel of B, so a small turn or shift costs little. "
        "HOG compares only pixels that share a cell and a bin, and falls off faster.",
        "Put A on an edge and raise γ: the bright parts of the map narrow to edges like it.",
        ("HOG", "KPCA"),
    )


def script(inputs: PageInputs, _: None) -> str:
    spec = patch_descriptor(inputs)
    return scripts.script(
        """
        image = {image}
        kdes = {kdes}

        corners = {corners}
        a, b = kdes.describe_at(image, corners)
        print("exact_kernel", kdes.exact_kernel(image, corners, [(0, 1)])[0])
        print("inner_product", a @ b)
        print("similarity", a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
        """,
        image=scripts.image_code(inputs.working()),
        kdes=descriptor_code(inputs, spec),
        corners=[inputs.corner("a", *spec.sizes), inputs.corner("b", *spec.sizes)],
    )


PAGE = Page(
    (*["image heat"] * 6, *["attributes|similarity|robustness|vectors|histogram|colors:2"] * 5),
    controls,
    draw,
    explain,
    script,
    method=kind_method,
    tabs={"attributes": "Pixels", "colors": "All patches", "vectors": "Descriptors"},
)

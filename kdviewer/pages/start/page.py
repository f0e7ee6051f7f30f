"""How does a photo become a label?"""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from kdviewer.cache import cached
from kdviewer.core.image import to_rgb
from kdviewer.figures.elements import Box, Pictures, Tile, Values
from kdviewer.figures.mosaic import mosaic
from kdviewer.io.image.sources import preview_image
from kdviewer.io.samples import set_path
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.start.stops import STOPS
from kdviewer.progress import Progress

_PATCHES_ACROSS = 4
_EXAMPLE_SIDE = 96


def draw(inputs: PageInputs, _: None) -> Iterator[Frame]:
    pixels = inputs.working().pixels
    patches, frame = _patches(inputs)
    figures: dict[str, Pictures] = {}
    numbers = [Number("pixels", "Pixels", prod(pixels.shape[:2]), "{:,}")]

    def show(key: str, *tiles: Tile) -> None:
        opening = (replace(tile, pointer=lambda *_: {"stage": key}) for tile in tiles)
        figures[key] = Pictures(STOPS[key].title, tuple(opening))

    def so_far(progress: Progress | None) -> Frame:
        return Frame(dict(figures), tuple(numbers), progress, "Click a stage to look inside it.")

    show("pixels", Tile(pixels, boxes=(frame,)))
    show("patches", Tile(patches))
    yield so_far(Progress("Reading the examples"))
    show("class", *map(Tile, _examples()))
    yield so_far(Progress("Describing the patches (the first time also compiles)"))

    from kdviewer.pages.start import thumbnails  # It imports numba, which is slow to load.

    for step in thumbnails.steps(inputs):
        if isinstance(step, Progress):
            yield so_far(step)
        else:
            show(step.key, Tile(step.picture))
            numbers += step.numbers
    yield so_far(None)


def _patches(inputs: PageInputs) -> tuple[Values, Box]:
    """Patches that lie side by side around patch A, and a box around them all."""
    working, size = inputs.working(), inputs.params.get("patch.size")
    working.require_patch(size)
    count = min(_PATCHES_ACROSS, min(working.pixels.shape[:2]) // size)
    top, left = inputs.corner("a", side := count * size)
    region = to_rgb(working.pixels[top : top + side, left : left + side])
    patches = region.reshape(count, size, count, size, 3).swapaxes(1, 2)
    return mosaic(patches.reshape(-1, size, size, 3)).image, Box(top, left, side, side, "marker")


@cached
def _examples() -> list[Values]:
    """One image from each of four classes of the bundled road signs."""
    folders = (set_path("signs") / name for name in ("stop", "give-way", "turn-right", "priority"))
    return [preview_image(min(folder.iterdir()), _EXAMPLE_SIDE) for folder in folders]


def explain(settings: AppSettings) -> Explanation:
    return Explanation(
        "Both routes in one line",
        (
            Term(r"\text{class} = \arg\max_c"),
            Term(r"\; w_c \cdot", "w", "what a class looks like", "class"),
            Term(r"\text{pool}\,(", "pool", "sum up by region", "emk"),
            Term("f(", "f", "describe or code", "descriptors"),
            Term(r"P_1), \ldots, f(P_n))", "P", "a patch", "patches"),
        ),
        "Both routes turn patches into numbers, then gather those into one long list, the image "
        "feature. One compares pixels by a formula; the other learns its shapes from photos.",
        "Drop a photo of your own on the window, and watch it travel along both routes.",
    )


def script(inputs: PageInputs, _: None) -> str:
    from kdviewer.pages.shared.descriptors import descriptor_code
    from kdviewer.pages.start.thumbnails import map_descriptor, map_inputs

    spec = map_descriptor(inputs)
    return scripts.script(
        """
        image = {image}
        kdes = {kdes}

        descriptors = kdes.set_params(stride={stride}).describe(image)
        print("pixels", image.shape[0] * image.shape[1])
        print("patches", descriptors.shape[0] * descriptors.shape[1])
        print("dimensions", descriptors.shape[2])
        """,
        image=scripts.image_code(inputs.working()),
        kdes=descriptor_code(map_inputs(inputs), spec),
        stride=spec.stride,
    )


PAGE = Page(
    ("pixels patches descriptors emk class", "pixels patches codes hmp class"),
    lambda _: Controls(("patch.size", "gradient.gamma")),
    draw,
    explain,
    script,
)

"""What does K-SVD learn?"""

from collections.abc import Iterator

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.image import to_grey
from kdviewer.core.sparse.ksvd import coherence
from kdviewer.core.sparse.omp import Codes
from kdviewer.core.sparse.patches import extract_patches, windows
from kdviewer.figures.elements import (
    Axis,
    Changes,
    Figure,
    Pictures,
    Plot,
    Series,
    Tile,
    Values,
)
from kdviewer.figures.mosaic import atom_pictures
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Playback, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.dictionary import Atoms, Learned, dictionary_training, learning_code
from kdviewer.pages.wording import reubold

_MAP_CELLS = 75  # Along the longer side


def draw(inputs: PageInputs, learned: Learned) -> Iterator[Frame]:
    atoms = learned.on_show(inputs)
    record, sheet = atoms.record, atoms.mosaic()
    chosen = min(inputs.settings.view.atom, sheet.count) - 1
    scale = atoms.scale(inputs.settings)
    tile = Tile(
        sheet.image,
        boxes=(sheet.box(chosen, "accent"),),
        pointer=lambda row, col: {"view.atom": sheet.index_at(row, col) + 1},
    )
    enlarged = atom_pictures(record.atoms[None, chosen], atoms.size)[0]
    figures: dict[str, Figure] = {
        "atoms": Pictures(
            f"{sheet.count} atoms at iteration {atoms.iteration}", (tile,), scale, hint="Click one"
        ),
        "error": _error(inputs, learned, atoms),
        "usage": _usage(atoms, chosen),
        "atom": Pictures(f"Atom {chosen + 1}", (Tile(enlarged),), scale),
        "firing": _firing(inputs.working(), atoms, learned.n_nonzero, chosen),
    }
    numbers = (
        Number("error", "RMS error", record.error),
        Number("dct_error", "With the DCT", learned.dct_error),
        Number("unused", "Unused atoms", int(np.sum(record.usage == 0)), "{:,}"),
        Number("coherence", "Likeness of the closest two", _coherences(atoms).max(), "{:.2f}"),
    )
    remark = f"{learned.skipped} images were unreadable or too small." if learned.skipped else ""
    yield Frame(figures, numbers, remark=remark)


def _error(inputs: PageInputs, learned: Learned, atoms: Atoms) -> Plot:
    errors = np.array([each.record.error for each in learned.history])
    last = last_iteration(inputs)
    ends = np.array([0, max(last, 1)])
    series = [
        Series("K-SVD", np.arange(len(errors)), errors, link="ksvd"),
        Series("DCT", ends, np.full(2, learned.dct_error), "muted", "dash"),
        Series("", np.array([atoms.iteration]), errors[None, atoms.iteration], style="points"),
    ]
    if learned.kmeans_error is not None:
        series.append(Series("k-means", ends, np.full(2, learned.kmeans_error), "2", "dot"))
    return Plot(
        "Error on the training patches",
        Axis("Iteration", (0, ends[1])),
        Axis("RMS error"),
        tuple(series),
        pointer=lambda x, _: {"view.iteration": min(max(round(x), 0), last)},
    )


@cached
def _coherences(atoms: Atoms) -> Values:
    return coherence(atoms.record.atoms)


def _usage(atoms: Atoms, chosen: int) -> Plot:
    usage, likeness = np.maximum(atoms.record.usage, 1), _coherences(atoms)

    def nearest(x: float, y: float) -> Changes:
        return {"view.atom": int(np.argmin(np.hypot(np.log10(usage / x) / 4, likeness - y))) + 1}

    series = (
        Series("", usage, likeness, "muted", "points", weight=0.5),
        Series("", usage[None, chosen], likeness[None, chosen], "accent", "rings", weight=1.4),
    )
    x = Axis("Patches that use the atom", log=True)
    return Plot(
        "Each atom's use, and its likeness to others",
        x,
        Axis("Highest likeness", (0, 1.05)),
        series,
        pointer=nearest,
    )


@cached
def _coded(working: ImageRef, atoms: Atoms, n_nonzero: int) -> tuple[Codes, Values]:
    """The codes of a grid of patches, and the grey at their centres."""
    working.require_patch(atoms.size)
    stride = -(-max(working.pixels.shape[:2]) // _MAP_CELLS)
    patches = extract_patches(atoms.prepared(working.pixels), atoms.size, stride)
    centres = windows(to_grey(working.pixels), atoms.size, stride)[
        :, :, atoms.size // 2, atoms.size // 2, 0
    ]
    return atoms.pursuit(None).encode(patches.signals, n_nonzero), centres.copy()


def _firing(working: ImageRef, atoms: Atoms, n_nonzero: int, chosen: int) -> Pictures:
    codes, grey = _coded(working, atoms, n_nonzero)
    strength = np.abs(codes.of_atom(chosen)).reshape(*grey.shape, 1)
    opacity = (strength > 0) * (0.45 + 0.55 * np.sqrt(strength / (strength.max() or 1)))
    image = 0.55 * grey[..., None] * (1 - opacity) + np.array([1, 0.85, 0.1]) * opacity
    return Pictures(f"Where atom {chosen + 1} is used, in yellow", (Tile(image, scene="photo"),))


def last_iteration(inputs: PageInputs) -> int:
    return 0 if inputs.dictionary.is_fixed else inputs.settings.dictionary.iterations


def controls(inputs: PageInputs) -> Controls:
    if inputs.dictionary.is_fixed:
        return Controls(
            ("dictionary.n_nonzero", "view.atom"), ("dictionary.n_patches",), {"view.atom": 1024}
        )
    main = (
        f"dictionary.{name}" for name in ("n_atoms", "patch_size", "n_nonzero", "init", "color")
    )
    more = (f"dictionary.{name}" for name in ("iterations", "update", "n_patches", "seed"))
    return Controls(
        tuple(main),
        (*more, "view.atom", *["view.signed_atoms"] * (not inputs.settings.dictionary.color)),
        {"view.atom": inputs.settings.dictionary.n_atoms},
    )


def explain(settings: AppSettings) -> Explanation:
    return Explanation(
        reubold("Eq. 21"),
        (
            Term(r"\min_{D, X} \|", "min", "the error that falls", "ksvd"),
            Term("Y", "Y", "the training patches, less their means", "dictionary.n_patches"),
            Term("-"),
            Term("D", "D", "the atoms", "atoms"),
            Term("X", "X", "the codes, one xᵢ per patch", "firing"),
            Term(r"\|_F^2 \quad \text{with} \quad \|x_i\|_0 \le"),
            Term(
                str(settings.dictionary.n_nonzero),
                "K",
                "the most atoms in a code",
                "dictionary.n_nonzero",
            ),
        ),
        "Each round codes all patches with OMP, then refits each atom to those that use it. "
        "Atoms start as waves, and turn into this image's edges and bars. For comparison, "
        "k-means replaces each patch with its nearest centre.",
        "Press play, then open the brick sample and see the atoms line up with its joints.",
        ("K-SVD", "OMP", "DCT", "RMS"),
    )


def script(inputs: PageInputs, learned: Learned) -> str:
    return scripts.script(
        """
        {learning}

        codes = kd.omp(patches, atoms, n_nonzero={n_nonzero})
        print("error", np.sqrt(np.mean((patches - codes @ atoms) ** 2)))
        """,
        learning=learning_code(inputs, learned, learned.on_show(inputs)),
        n_nonzero=learned.n_nonzero,
    )


PAGE = Page(
    ("atoms:7 error|firing|usage|atom:5",),
    controls,
    draw,
    explain,
    script,
    dictionary_training,
    Playback("view.iteration", last_iteration, 250),
    tabs={"usage": "Use", "firing": "Where used"},
)

"""How do sparse codes become an image feature?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kdviewer.core.sparse.omp import Codes
from kdviewer.features.arguments import arguments_of
from kdviewer.features.params import MethodParams
from kdviewer.figures.elements import (
    Axis,
    Figure,
    Note,
    Pictures,
    Plot,
    Scale,
    Series,
    Tile,
    Values,
    signed,
)
from kdviewer.figures.mosaic import atom_pictures
from kdviewer.pages.hmp.training import HmpTrace, HmpTraining
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.examples import Examples
from kdviewer.pages.wording import reubold

_ATOMS_SHOWN = 4
_REGIONS_SHOWN = 5


def _overrides(inputs: PageInputs) -> dict[str, Any]:
    """The page follows one network of two layers."""
    return {"hmp.layers": 2, "hmp.color": "rgb" if inputs.settings.hmp.color == "rgb" else "grey"}


def training(inputs: PageInputs) -> HmpTraining:
    params = inputs.params.updated(_overrides(inputs)).hmp
    return HmpTraining(params, inputs.working(), Examples.of(inputs))


def draw(inputs: PageInputs, stages: HmpTrace) -> Iterator[Frame]:
    architecture, upper = stages.trained.network.architecture, stages.encoding.layers[1]
    side, spacing = architecture.field(1)
    place = np.rint(np.array(inputs.corner("a", side)) / spacing).astype(int)
    row, col = np.minimum(place, np.array(upper.shape) - 1)
    values, indices = (
        part[row * upper.shape[1] + col] for part in (upper.codes.values, upper.codes.indices)
    )
    strongest = np.argsort(-np.abs(values))
    figures: dict[str, Figure] = {
        "image": Pictures(
            "One region of the image",
            (Tile(stages.image, boxes=(inputs.box("a", side),), scene="photo"),),
            hint="Drag it",
        ),
        **_first_layer(stages, row, col),
        "contrast": _contrast(stages),
        "atoms": _upper_atoms(stages, indices[strongest], values[strongest]),
        "pyramid": _pyramid(stages, indices[strongest[0]]),
        "time": _times(stages),
    }
    feature = stages.encoding.feature
    numbers = (
        Number("length", "Feature length", len(feature), "{:,}"),
        Number("nonzero", "Not zero", 100 * np.count_nonzero(feature) / len(feature), "{:.0f}%"),
        Number("contrast", "Strongest window ÷ median", _spread(stages.lengths[1]), "{:.1f}×"),
        Number("time", "Time", 1000 * sum(stages.encoding.seconds.values()), "{:.0f} ms"),
    )
    origin = Examples.of(inputs).remark("atoms", stages.trained.is_models_own)
    remark = inputs.override_remark(_overrides(inputs)) + origin
    yield Frame(figures, numbers, remark=remark)


def _spread(lengths: Values) -> float:
    return float(lengths.max() / (np.median(lengths) or lengths.max() or 1))


def _first_layer(stages: HmpTrace, row: int, col: int) -> dict[str, Pictures]:
    """The atoms that the region uses most: their codes, and those codes pooled."""
    network, (lower, upper) = stages.trained.network, stages.encoding.layers
    plan, atoms = network.architecture.windows[0], network.dictionaries[0]
    rows, cols = (start * plan.step + np.arange(plan.reach) for start in (row, col))
    inside = (rows[:, None] * lower.shape[1] + cols).ravel()
    codes = Codes(lower.codes.indices[inside], lower.codes.values[inside])
    used = np.argsort(-np.bincount(codes.indices.ravel(), codes.values.ravel() ** 2, len(atoms)))[
        :_ATOMS_SHOWN
    ]
    used.sort()  # So that they keep their places as the region moves
    maps = np.array([codes.of_atom(atom).reshape(plan.reach, -1) for atom in used])
    limit = float(np.abs(maps).max()) or 1
    pictures = atom_pictures(atoms[used], network.architecture.patch_size)
    pictures = 0.5 + 0.5 * pictures if pictures.ndim == 3 else pictures
    assert upper.cells is not None
    pooled = plan.windows(upper.cells)[row, col] ** 2
    pooled = pooled.reshape(plan.size, plan.size, -1, 2).max(axis=3)
    pairs = [
        (Tile(picture, f"Atom {atom + 1}", scaled=False), Tile(code, "Its codes"))
        for atom, picture, code in zip(used, pictures, maps, strict=True)
    ]
    return {
        "codes": Pictures(
            "1. The atoms that the region uses most, and where",
            tuple(pair[k] for k in (0, 1) for pair in pairs),
            signed(limit),
            4,
        ),
        "pooling": Pictures(
            "2. Each cell keeps an atom's largest code",
            tuple(Tile(pooled[..., atom], f"Atom {atom + 1}") for atom in used),
            Scale(0, limit),
            _ATOMS_SHOWN,
        ),
    }


def _contrast(stages: HmpTrace) -> Pictures:
    captions = "Before", "Unchanged" if stages.params.normalization == "none" else "After"
    tiles = (
        Tile(lengths / (lengths.max() or 1), caption, scene="photo")
        for lengths, caption in zip(stages.lengths, captions, strict=True)
    )
    return Pictures(
        "3. Faint and strong windows are evened out", tuple(tiles), Scale(0, 1, "magma")
    )


def _upper_atoms(stages: HmpTrace, atoms: Values, values: Values) -> Pictures:
    side = stages.trained.network.architecture.field(1)[0]
    tiles = []
    for atom, value in zip(atoms[:_ATOMS_SHOWN], values, strict=False):
        strip = np.full((side, _REGIONS_SHOWN * (side + 2) - 2, *stages.image.shape[2:]), np.nan)
        for number, region in enumerate(
            stages.trained.exciting_regions(atom, value < 0, _REGIONS_SHOWN) if value else ()
        ):
            strip[:, number * (side + 2) :][:, :side] = region
        tiles.append(Tile(strip, f"Atom {atom + 1}: {value:+.2f}" if value else "None needed"))
    return Pictures("4. Second-layer atoms, and regions like them", tuple(tiles))


def _pyramid(stages: HmpTrace, atom: int) -> Pictures:
    grids = [level[..., 2 * atom : 2 * atom + 2].max(axis=2) for level in stages.encoding.pyramid]
    tiles = tuple(Tile(grid, f"{len(grid)}×{len(grid)}") for grid in grids)
    return Pictures(
        f"5. The largest code of atom {atom + 1}, by region",
        tiles,
        Scale(0, float(grids[0].max()) or 1),
    )


def _times(stages: HmpTrace) -> Plot:
    ours = 1000 * np.array(list(stages.encoding.seconds.values()))
    theirs = 1000 * np.array(list(stages.kdes_seconds.values()))
    names = ("Code 1", "Pool", "Code 2", "Final", *stages.kdes_seconds)
    series = (
        Series("HMP", np.arange(4), ours, style="bars"),
        Series("KDES patches", np.arange(4, len(names)), theirs, "muted", "bars"),
    )
    notes = (Note(at, value, f"{value:.1f}") for at, value in enumerate([*ours, *theirs]))
    x = Axis("Stage", (-0.5, len(names) - 0.5), ticks=tuple(enumerate(names)))
    return Plot("Time for this image", x, Axis("Milliseconds"), series, notes=tuple(notes))


def controls(inputs: PageInputs) -> Controls:
    main = "normalization", "patch_nonzero", "cell_size", "n_atoms", "n_nonzero"
    more = ["patch_size", "patch_atoms", "window", "levels", "search"]
    if inputs.settings.hmp.normalization != "none":
        more.insert(0, "eps")
    return Controls(tuple(f"hmp.{name}" for name in main), tuple(f"hmp.{name}" for name in more))


def explain(settings: AppSettings) -> Explanation:
    hmp = settings.hmp
    normalised = (
        Term(r", \quad \bar{F} = F / (", "F̄", "the window, normalised", "contrast"),
        Term(r"\|F\|_1^2 +" if hmp.normalization == "l1" else r"\|F\|^2 +"),
        Term(f"{hmp.eps:g}", "ε", "keeps faint windows faint", "hmp.eps"),
        Term("m)^{1/2}", "m", "the mean squared norm", "contrast"),
    )
    return Explanation(
        reubold("Eqs. 25 and 27"),
        (
            Term("F_i =", "F", "a window's pooled codes", "pooling"),
            Term(r"\max_{j \in P}", "P", "a cell", "hmp.cell_size"),
            Term(r"|x_{ji}|, \quad \|x_j\|_0 \le", "x", "atom i's code in patch j", "codes"),
            Term(str(hmp.patch_nonzero), "K", "the sparsity", "hmp.patch_nonzero"),
            *(() if hmp.normalization == "none" else normalised),
        ),
        "A maximum says that an atom is in a cell, but not where, so a small shift changes little. "
        "The second layer codes whole windows of cells, so its atoms are parts and textures.",
        "Switch the normalisation to None: busy regions then outweigh the quiet ones.",
        ("HMP", "KDES"),
    )


def script(inputs: PageInputs, stages: HmpTrace) -> str:
    return scripts.script(
        """
        {samples}
        hmp = {hmp}.fit(samples)

        feature = hmp.transform([{image}])[0]
        print("length", len(feature))
        print("nonzero", 100 * np.count_nonzero(feature) / len(feature))
        """,
        samples=Examples.of(inputs).code(),
        hmp=scripts.call("kd.HMP", **arguments_of(MethodParams(hmp=stages.params), "hmp")),
        image=scripts.image_code(inputs.working()),
    )


PAGE = Page(
    ("image:5 codes:7", "pooling|contrast|atoms|pyramid|time:12"),
    controls,
    draw,
    explain,
    script,
    training,
    method=lambda _: "hmp",
    tabs={"atoms": "Second layer"},
)

"""Which atoms does OMP choose, and why?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kdviewer import cache
from kdviewer.core.sparse.omp import PursuitStep
from kdviewer.core.sparse.patches import extract_patches
from kdviewer.core.sparse.tree import TreeOmp
from kdviewer.figures.elements import Axis, Figure, Pictures, Plot, Series, Tile, Values
from kdviewer.figures.mosaic import Mosaic, atom_pictures, distinct_colors, mosaic
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Playback, Term
from kdviewer.pages.pursuit.rebuilding import (
    fine_stride,
    microseconds_per_patch,
    noisy_image,
    rebuilt,
)
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.dictionary import Atoms, Learned, learning_code, noisy_training
from kdviewer.pages.wording import reubold
from kdviewer.progress import Progress


@dataclass(frozen=True)
class _Run:
    """One patch's pursuit, exact and by tree, and how far it has been played."""

    signal: Values
    exact: tuple[PursuitStep, ...]
    tree: tuple[PursuitStep, ...]
    shown: int
    n_nonzero: int

    @property
    def step(self) -> PursuitStep | None:
        return self.exact[self.shown - 1] if self.shown else None

    @property
    def residual(self) -> Values:
        return self.step.residual if self.step else self.signal


def draw(inputs: PageInputs, learned: Learned) -> Iterator[Frame]:
    atoms, params, working = learned.history[-1], inputs.settings.pursuit, inputs.working()
    top, left = inputs.corner("a", atoms.size)
    noisy = noisy_image(working, atoms, params.noise)
    signal = extract_patches(
        noisy[top : top + atoms.size, left : left + atoms.size], atoms.size
    ).signals[0]
    exact, tree = (
        atoms.pursuit(groups).trace(signal, params.n_nonzero) for groups in (None, params.groups)
    )
    run = _Run(
        signal,
        exact,
        tree,
        min(inputs.settings.or_usual("view.step"), len(exact)),
        params.n_nonzero,
    )
    figures: dict[str, Figure] = {
        "image": Pictures(
            "The patch",
            (Tile(noisy, boxes=(inputs.box("a", atoms.size),), scene="photo"),),
            hint="Drag it",
        ),
        "correlations": _correlations(run, len(atoms.record.atoms)),
        "atoms": _chosen_atoms(run, atoms, inputs.settings),
        "tree": _tree(run, atoms, params.groups),
        "sum": _sum(run, atoms, inputs.settings),
        "coefficients": _coefficients(run),
        "residual": _residual_norms(run),
    }
    job, stride = (working, atoms, params.noise, params.n_nonzero), fine_stride(working, atoms)
    residual = Number("residual", "Residual", float(np.linalg.norm(run.residual)))
    remark = "" if exact else "This patch is flat: there is nothing to code."
    if not cache.holds(rebuilt, *job, params.groups, stride):
        rough = rebuilt(*job, None, atoms.size)
        figures["rebuilt"] = Pictures(
            "Rebuilt, patch by patch", (Tile(rough.image, scene="photo"),)
        )
        yield Frame(figures, (residual,), Progress("Rebuilding the image"), remark)
    best, by_tree = rebuilt(*job, None, stride), rebuilt(*job, params.groups, stride)
    times = [
        microseconds_per_patch(working, atoms, params.n_nonzero, groups)
        for groups in (None, params.groups)
    ]
    numbers = (
        residual,
        Number("psnr", "PSNR", best.psnr, "{:.1f} dB"),
        Number("tree_psnr", "Tree PSNR", by_tree.psnr, "{:.1f} dB"),
        Number("time", "Time per patch", times[0], "{:.2g} µs"),
        Number("tree_time", "Tree time", times[1], "{:.2g} µs"),
    )
    title = f"Rebuilt from {params.n_nonzero} atoms per patch: {best.psnr:.1f} dB"
    yield Frame(
        figures | {"rebuilt": Pictures(title, (Tile(best.image, scene="photo"),))},
        numbers,
        remark=remark,
    )


def _correlations(run: _Run, n_atoms: int) -> Plot:
    first = run.exact[0].correlations if run.exact else np.zeros(n_atoms)
    values, numbers = (
        np.abs(run.step.correlations if run.step else first),
        np.arange(1, n_atoms + 1),
    )
    series = [Series("", numbers, values, "muted", "bars", weight=1.4, link="correlations")]
    if run.step:
        best = [run.step.winner]
        series.append(
            Series(f"Atom {best[0] + 1} wins", numbers[best], values[best], "a", "points")
        )
    limit = 1.08 * float(np.linalg.norm(run.signal)) or 1
    return Plot(
        "How well each atom fits the residual",
        Axis("Atom", (-0.03 * n_atoms, 1.03 * n_atoms + 1)),
        Axis("|Correlation|", (0, limit)),
        tuple(series),
    )


def _chosen_atoms(run: _Run, atoms: Atoms, settings: AppSettings) -> Pictures:
    sheet = atoms.mosaic()
    boxes = [sheet.box(step.winner, "accent") for step in run.exact[: run.shown][:-1]]
    if run.step:
        boxes.append(sheet.box(run.step.winner, "a", str(run.shown)))
    scale = atoms.scale(settings)
    return Pictures("Atoms chosen so far", (Tile(sheet.image, boxes=tuple(boxes)),), scale)


@cache.cached
def _grouped(atoms: Atoms, groups: int) -> tuple[Mosaic, Values]:
    """The atoms sorted and tinted by group, and each atom's place among them."""
    pursuit = atoms.pursuit(groups)
    assert isinstance(pursuit, TreeOmp)
    order = np.argsort(pursuit.tree.groups, kind="stable")
    tints = distinct_colors(pursuit.tree.groups[order])
    pictures = atom_pictures(atoms.record.atoms[order], atoms.size)
    if not atoms.color:
        pictures = (0.7 + 0.45 * pictures[..., None]) * tints[:, None, None]
    return mosaic(pictures, tints), np.argsort(order)


def _tree(run: _Run, atoms: Atoms, groups: int) -> Pictures:
    sheet, places = _grouped(atoms, groups)
    exact = [step.winner for step in run.exact[: run.shown]]
    chosen = [step.winner for step in run.tree[: run.shown]]
    boxes = tuple(sheet.box(places[atom], "ink" if atom in exact else "danger") for atom in chosen)
    title = f"Tree OMP chooses {len(set(chosen) - set(exact))} of {len(chosen)} differently (red)"
    return Pictures(title, (Tile(sheet.image, "", boxes),))


def _sum(run: _Run, atoms: Atoms, settings: AppSettings) -> Pictures:
    """All on the patch's own scale, but for the atoms, whose weights are written beneath."""
    limit = float(np.abs(run.signal).max())
    parts = np.stack([run.signal, run.signal - run.residual, run.residual])
    patch, fit, residual = atom_pictures(parts, atoms.size, limit)
    tiles = [Tile(patch, "Patch"), Tile(fit, "Sum"), Tile(residual, "Residual")]
    if step := run.step:
        pictures = atom_pictures(atoms.record.atoms[step.chosen], atoms.size)
        for count, (picture, weight) in enumerate(zip(pictures, step.coefficients, strict=True), 1):
            tiles.append(Tile(picture, f"{weight:+.2f}", outline="a" * (count == run.shown)))
    blank = Tile(np.full_like(patch, np.nan))  # Keeps the layout still.
    tiles += [blank] * (len(run.exact) - run.shown)
    return Pictures("The patch as a sum of atoms", tuple(tiles), atoms.scale(settings))


def _coefficients(run: _Run) -> Plot:
    def after(count: int) -> tuple[Values, Values]:
        values = run.exact[count - 1].coefficients if count > 0 else np.zeros(0)
        return np.arange(1, len(values) + 1), values

    series = (
        Series("Now", *after(run.shown), style="bars", link="x"),
        Series("A step ago", *after(run.shown - 1), "ink", "rings", link="x"),
    )
    every = np.concatenate([[0], *(step.coefficients for step in run.exact)])
    margin = 0.1 * np.ptp(every) or 1
    ticks = tuple((order, str(order)) for order in range(1, run.n_nonzero + 1))
    x = Axis("Order chosen", (0.4, run.n_nonzero + 0.6), ticks=ticks)
    y = Axis("Coefficient", (every.min() - margin, every.max() + margin))
    return Plot("The chosen atoms' coefficients", x, y, series)


def _residual_norms(run: _Run) -> Plot:
    def norms(steps: tuple[PursuitStep, ...]) -> tuple[Values, Values]:
        left = [run.signal, *(step.residual for step in steps[: run.shown])]
        return np.arange(len(left)), np.linalg.norm(left, axis=1)

    counts, lengths = norms(run.exact)
    series = (
        Series("Exact", counts, lengths, link="r"),
        Series("Tree", *norms(run.tree), "2", "dash"),
        Series("", counts[-1:], lengths[-1:], style="points"),
    )
    return Plot(
        "What is left to explain",
        Axis("Atoms", (0, run.n_nonzero)),
        Axis("Residual norm", (0, 1.08 * float(lengths[0]) or 1)),
        series,
        pointer=lambda x, _: {"view.step": min(max(round(x), 0), run.n_nonzero)},
    )


def controls(inputs: PageInputs) -> Controls:
    learning = (f"dictionary.{name}" for name in ("n_atoms", "patch_size", "color", "iterations"))
    more = () if inputs.dictionary.is_fixed else tuple(learning)
    more += ("view.signed_atoms",) * (not inputs.settings.dictionary.color)
    return Controls(("pursuit.n_nonzero", "pursuit.noise", "pursuit.groups"), more)


def explain(settings: AppSettings) -> Explanation:
    return Explanation(
        reubold("Algorithm 1 and Eq. 24"),
        (
            Term(r"k = \arg\max_j", "k", "the atom that joins the chosen set I", "atoms"),
            Term(r"|d_j^\top r|,", "dⱼ", "an atom", "correlations"),
            Term(r"\quad x_I = (D_I^\top D_I)^{-1} D_I^\top y,", "x", "the coefficients", "x"),
            Term(r"\quad r =", "r", "the residual", "r"),
            Term("y", "y", "the patch, less its mean", "image"),
            Term(r"- D_I x_I, \quad |I| \le"),
            Term(str(settings.pursuit.n_nonzero), "K", "the sparsity", "pursuit.n_nonzero"),
        ),
        "After each choice all coefficients are fitted anew, so the residual is orthogonal to "
        "every chosen atom. Tree OMP searches only the best group: it can miss the best atom, "
        "and saves time only with thousands of atoms.",
        "Add noise of 0.1 and lower K: few atoms cannot express noise, so the PSNR rises.",
        ("OMP", "PSNR"),
    )


def script(inputs: PageInputs, learned: Learned) -> str:
    atoms, params = learned.history[-1], inputs.settings.pursuit
    top, left = inputs.corner("a", atoms.size)
    return scripts.script(
        """
        {learning}

        image = kd.{convert}({image})
        noise = np.random.default_rng(0).standard_normal(image.shape, np.float32)
        image = image + {noise!r} * noise
        patch = image[{top}:{bottom}, {left}:{right}].reshape(1, -1)
        patch = patch - patch.mean()
        fit = {fit}
        print("residual", np.linalg.norm(patch - fit))
        """,
        learning=learning_code(inputs, learned, atoms),
        convert="to_rgb" if atoms.color else "to_grey",
        image=scripts.image_code(inputs.working()),
        noise=params.noise,
        top=top,
        bottom=top + atoms.size,
        left=left,
        right=left + atoms.size,
        fit=f"kd.omp(patch, atoms, n_nonzero={steps}) @ atoms"
        if (steps := min(inputs.settings.or_usual("view.step"), params.n_nonzero))
        else 0,
    )


PAGE = Page(
    ("atoms:7 image|rebuilt|tree:5", "atoms:7 sum|correlations|residual|coefficients:5"),
    controls,
    draw,
    explain,
    script,
    noisy_training,
    Playback("view.step", lambda inputs: inputs.settings.pursuit.n_nonzero, 700),
    tabs={"image": "Patch", "correlations": "Fit", "tree": "Tree OMP"},
)

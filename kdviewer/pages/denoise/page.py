"""What is a learned dictionary good for?"""

import time
from collections.abc import Iterator

import numpy as np

from kdviewer.core.image import to_grey
from kdviewer.core.sparse.denoising import ROUNDS, SIZE, tolerance
from kdviewer.figures.elements import Axis, Figure, Pictures, Plot, Scale, Series, Tile
from kdviewer.figures.mosaic import atom_pictures, mosaic
from kdviewer.pages.denoise.comparison import DenoiserResults, Restored, compare, has_color
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts

_SCENE = "photo"
_BOUND = f"{tolerance(1, 1):.0f} in grey, {tolerance(1, 3):.0f} in colour"
_REMOVED_RANGE = 3  # In σ, from mid grey to black or white
_LEAST_SIGMA = 1 / 255
_REPEAT_AFTER = 0.03  # Seconds. Work can be cancelled only at a frame, so frames are repeated.


def draw(inputs: PageInputs, learned: None) -> Iterator[Frame]:
    params = inputs.settings.denoise
    has_truth = params.noise == "added"
    shown, due = None, 0.0
    for progress, state in compare(inputs.working(), params):
        if state is not shown:
            figures: dict[str, Figure] = {
                "results": _results(state, has_truth),
                "removed": _removed(state),
                "used": _used(state),
                "atoms": _atoms(state),
                "curve": _curve(state, has_truth),
            }
        elif progress and time.monotonic() < due:
            continue
        yield Frame(figures, _numbers(state, has_truth), progress, _remark(inputs, has_truth))
        shown, due = state, time.monotonic() + _REPEAT_AFTER


def _named(state: DenoiserResults) -> dict[str, tuple[str, Restored]]:
    return {
        "noisy_psnr": ("Noisy", state.noisy),
        "dct_psnr": ("DCT", state.dct),
        "psnr": ("K-SVD", state.ksvd),
        "non_local_psnr": ("Non-local means", state.non_local),
    }


def _numbers(state: DenoiserResults, has_truth: bool) -> tuple[Number, ...]:
    numbers = [Number("sigma", "Added σ" if has_truth else "Estimated σ", state.sigma)]
    for name, (label, result) in _named(state).items():
        if result.psnr is not None:
            numbers.append(Number(name, label, result.psnr, "{:.2f} dB"))
    if not state.ksvd.is_draft:
        numbers.append(Number("n_used", "Atoms a patch", float(state.n_used.mean()), "{:.2f}"))
    return tuple(numbers)


def _remark(inputs: PageInputs, has_truth: bool) -> str:
    loaded = inputs.working().load()
    if has_truth or loaded.pixels.shape[:2] == loaded.full_size:
        return ""
    return "Shrinking has averaged some noise away. Raise the working size to see it all."


def _results(state: DenoiserResults, has_truth: bool) -> Pictures:
    def caption(label: str, result: Restored) -> str:
        if result.psnr is not None:
            return f"{label}: {result.psnr:.1f} dB, SSIM {result.ssim:.2f}"
        return f"{label}: updating…" if result.is_draft and result is not state.noisy else label

    tiles = tuple(
        Tile(result.image, caption(label, result), scene=_SCENE)
        for label, result in _named(state).values()
    )
    title = "Fixed atoms (DCT) and learned ones (K-SVD)"
    return Pictures(title, tiles, hint="Higher is better" if has_truth else "")


def _removed(state: DenoiserResults) -> Pictures:
    removed = state.noisy.image - state.ksvd.image
    picture = 0.5 + removed / (2 * _REMOVED_RANGE * max(state.sigma, _LEAST_SIGMA))

    def reading(row: int, col: int) -> str:
        return f"({row}, {col}): {to_grey(removed)[row, col]:+.3f} removed"

    tile = Tile(picture, reading=reading, scene=_SCENE)
    return Pictures("What K-SVD removed", (tile,), hint="Ideally no trace of the photo")


def _used(state: DenoiserResults) -> Pictures:
    """Each pixel shows the patch that is centred nearest to it."""
    rows, cols = (
        np.rint(np.interp(np.arange(side), (SIZE / 2, side - SIZE / 2), (0, count - 1))).astype(int)
        for side, count in zip(state.noisy.image.shape[:2], state.n_used.shape, strict=True)
    )
    counts = state.n_used[rows][:, cols].astype(np.float32)
    scale = Scale(0, max(1, int(np.percentile(state.n_used, 99.5))), "magma")
    return Pictures("Atoms used at each place", (Tile(counts, scene=_SCENE),), scale)


def _atoms(state: DenoiserResults) -> Pictures:
    atoms = state.atoms.reshape(len(state.atoms), -1, SIZE**2).transpose(0, 2, 1)
    pictures = atom_pictures(atoms.reshape(len(atoms), -1), SIZE)
    sheet = mosaic(0.5 + 0.5 * pictures if pictures.ndim == 3 else pictures)
    return Pictures("Atoms learned from the noisy image", (Tile(sheet.image),))


def _curve(state: DenoiserResults, has_truth: bool) -> Plot:
    values, ends = np.array(state.curve), np.array([0, ROUNDS])
    series = [Series("K-SVD", np.arange(len(values)), values, link="ksvd")]
    if state.curve:
        series.append(Series("DCT", ends, values[[0, 0]], "muted", "dash"))
    if state.non_local.psnr is not None:
        series.append(Series("Non-local", ends, np.full(2, state.non_local.psnr), "2", "dot"))
    title, label = (
        ("Quality as the atoms are learned", "PSNR, dB")
        if has_truth
        else ("Atoms needed as they are learned", "Atoms a patch")
    )
    return Plot(title, Axis("Iteration", (0, ROUNDS)), Axis(label), tuple(series))


def controls(inputs: PageInputs) -> Controls:
    sigma = ("denoise.sigma",) if inputs.settings.denoise.noise == "added" else ()
    return Controls(("denoise.noise", *sigma, "denoise.strength", "denoise.color"))


def explain(settings: AppSettings) -> Explanation:
    params = settings.denoise
    added = params.noise == "added"
    return Explanation(
        "Elad and Aharon, Image Denoising via Sparse and Redundant Representations over Learned "
        "Dictionaries (IEEE Transactions on Image Processing, 2006)",
        (
            Term(r"\min \|x\|_0", "x", "a patch's code, with the fewest atoms", "used"),
            Term(r"\quad \mathrm{such\ that} \quad"),
            Term(r"\|y", "y", "a noisy 8×8 patch, less its mean", "results"),
            Term(r"- Dx\|^2", "D", "the atoms", "atoms"),
            Term(r"\le \tau", "τ", _BOUND, "removed"),
            Term("("),
            Term(f"{params.strength:g}", "s", "the strength", "denoise.strength"),
            Term(r"\cdot"),
            Term(f"{params.sigma:g}", "σ", "the noise added", "denoise.sigma")
            if added
            else Term(r"\sigma", "σ", "the noise, as estimated", "removed"),
            Term(")^2"),
        ),
        "A few atoms can express an edge but not noise, so a patch takes atoms only until the rest "
        "could be noise. K-SVD learns them from the noisy photo; the clean one only gives the "
        "scores. Non-local means averages similar patches instead.",
        "Raise the strength to 2: edges appear in what was removed.",
        ("DCT", "K-SVD", "PSNR", "SSIM"),
    )


def script(inputs: PageInputs, learned: None) -> str:
    params, working = inputs.settings.denoise, inputs.working()
    image = scripts.image_code(working)
    if not has_color(working, params.color):
        image = f"kd.to_grey({image})"
    if params.noise == "own":
        body = """
            noisy = {image}
            sigma = kd.estimate_noise(noisy)
            denoised = kd.denoise(noisy, {strength!r} * sigma)
            print("sigma", sigma)
            """
    else:
        body = """
            clean = {image}
            sigma = {sigma!r}
            noise = np.random.default_rng(0).standard_normal(clean.shape, np.float32)
            denoised = kd.denoise(clean + sigma * noise, {strength!r} * sigma)
            print("psnr", -10 * np.log10(max(np.mean((denoised - clean) ** 2), 1e-14)))
            """
    return scripts.script(body, image=image, sigma=params.sigma, strength=params.strength)


PAGE = Page(
    ("results:3 removed|used:2", "results:3 atoms|curve:2"),
    controls,
    draw,
    explain,
    script,
    tabs={"removed": "Removed", "used": "Atoms used", "atoms": "Atoms", "curve": "Learning"},
)

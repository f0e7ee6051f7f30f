"""How few basis vectors reproduce a kernel? ([KDES] Fig. 2, left.)"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kdviewer.cache import cached
from kdviewer.core.kdes.finite import KernelName, finite_kernel, worst_error
from kdviewer.core.kdes.kernels import Binning, directions
from kdviewer.features.attributes import KINDS
from kdviewer.figures.elements import LINE_STYLES, Axis, Plot, Series, Values
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.wording import bo_ren_fox

_GROUPS = {"orientation": "gradient", "position": "position", "color": "color", "pattern": "shape"}
_COMPARED = {"orientation": "angles", "position": "steps", "color": "steps", "pattern": "patterns"}
_SIZES = {
    "angles": range(2, 65),
    "steps": range(2, 11),
    "patterns": (1, 9, 37, 93, 163, 219, 247, 255, 256),
}
_FLOOR = 1e-12  # Errors below this are rounding.
_ON_A_GRID = (
    "The error vanishes when either input lies on a basis point and peaks halfway between two. "
    "Hard bins, as in HOG, call two close values unrelated once a bin's edge parts them.",
    "Drag the line onto a basis point, then halfway to the next. There, raise γ.",
)
_ON_PATTERNS = (
    "All 256 patterns are in the basis, so the kernel is exact until components are dropped. "
    "A histogram of patterns would count only perfect matches.",
    "Lower γ: the eigenvalues fall faster, so fewer components are enough.",
)


class _Slice:
    """A line through a kernel's inputs, and the reference point on it."""

    def __init__(self, settings: AppSettings) -> None:
        view = settings.kernels
        self.name: KernelName = view.shown
        self.group = _GROUPS[self.name]
        self.gamma: float = settings.get(f"{self.group}.gamma")
        self.color = "accent" if self.name == "position" else self.group
        self.size: int = 256 if self.name == "pattern" else settings.get(f"{self.group}.grid")
        self.compared_paths = [f"kernels.{_COMPARED[self.name]}_{which}" for which in "abc"]
        self.compared: list[int] = [settings.get(path) for path in self.compared_paths]
        if self.name == "orientation":
            ticks = tuple((angle, f"{angle}°") for angle in range(0, 361, 90))
            self.axis, self.x = (
                Axis("Orientation θ", (0, 360), ticks=ticks),
                np.linspace(0, 360, 181),
            )
            self.path, self.reference = "kernels.angle", view.angle
        elif self.name == "pattern":
            self.axis, self.x = Axis("Bits that differ", (0, 8)), np.arange(9.0)
            self.path, self.reference = "", 0.0
        else:
            label = "Grey level" if self.name == "color" else "Position along the diagonal"
            self.axis, self.x = Axis(label, (0, 1)), np.linspace(0, 1, 101)
            self.path, self.reference = "kernels.level", view.level
        self.x = np.union1d(self.x, [self.reference])

    def points(self, x: Values | float) -> Values:
        x = np.atleast_1d(x)
        if self.name == "orientation":
            return directions(x / 360)
        if self.name == "pattern":
            return (np.arange(8) < x[:, None]).astype(float)
        return np.repeat(x[:, None], 3 if self.name == "color" else 2, axis=1)

    def exact(self) -> Values:
        kernel = finite_kernel(self.name, self.gamma, self.size).kernel
        return kernel(self.points(self.x), self.points(self.reference))[:, 0]

    def finite(self, size: int) -> Values:
        factor = finite_kernel(self.name, self.gamma, size)
        return factor.approximate(self.points(self.x), self.points(self.reference))[:, 0]

    def label(self, size: int) -> str:
        sides = {"position": 2, "color": 3}.get(self.name)
        return "×".join([str(size)] * sides) if sides else f"{size} vectors"

    def plot(self, title: str, y: Axis, *series: Series) -> Plot:
        if not self.path:
            return Plot(title, self.axis, y, series)
        return Plot(
            title,
            self.axis,
            y,
            series,
            self.reference,
            pointer=lambda x, _: self.move(x),
            hint="Drag the line",
        )

    def move(self, x: float) -> dict[str, float]:
        end = self.x[-1]
        return {self.path: round(min(max(x, 0), end), 0 if end > 1 else 2)}


def draw(inputs: PageInputs, _: None) -> Iterator[Frame]:
    line = _Slice(inputs.settings)
    exact = Series("Exact", line.x, line.exact(), "muted", weight=2.2, link="exact")
    finite = [
        Series(line.label(size), line.x, line.finite(size), str(index), LINE_STYLES[index])
        for index, size in enumerate(line.compared, start=1)
        if size != line.size  # It would lie under the one in use.
    ]
    label = f"{line.label(line.size)} (in use)"
    finite.append(Series(label, line.x, line.finite(line.size), line.color, link="finite"))
    gaps = [replace(curve, label="", y=np.round(curve.y - exact.y, 12)) for curve in finite]
    value = Axis("Kernel value", (-0.15, 1.05))
    figures = {
        "curves": line.plot(
            "The kernel, and its copies from a few basis vectors", value, exact, *finite
        ),
        "basis": _basis(line),
        "gaps": line.plot("Each copy minus the exact kernel", Axis("Error"), *gaps),
        "worst": _worst(line),
        "binning": line.plot(
            "A histogram is a kernel too",
            value,
            exact,
            *_binned(line, inputs.settings.kernels.bins),
        ),
    }
    factor = finite_kernel(line.name, line.gamma, line.size)
    yield Frame(
        figures,
        (
            Number(
                "worst_error",
                "Worst error",
                worst_error(line.name, line.gamma, line.size),
                "{:.2g}",
            ),
            Number("error_here", "Worst at this reference", np.abs(gaps[-1].y).max(), "{:.2g}"),
            Number("basis_size", "Basis vectors", len(factor.points), "{:,}"),
            Number("rank", "Linearly independent", len(factor.values), "{:,}"),
        ),
    )


def _binned(line: _Slice, bins: int) -> list[Series]:
    if line.name == "pattern":
        return [Series("One bin for each pattern", line.x, (line.x == 0) * 1.0, "1", "dash")]
    x = np.append(line.x, line.reference)
    if line.name == "orientation":
        hard, soft = (Binning(bins, soft).votes(line.points(x)) for soft in (False, True))
        axes = 1
    else:
        place = np.minimum(x * bins, bins - 1e-9)[:, None] - np.arange(bins)
        hard, soft = (np.floor(place) == 0) * 1.0, np.maximum(1 - np.abs(place - 0.5), 0)
        axes = line.points(0).shape[1]
    soft /= np.maximum(np.linalg.norm(soft, axis=1, keepdims=True), 1e-12)
    return [
        Series("Hard bins", line.x, (hard[:-1] @ hard[-1]) ** axes, "1", "dash"),
        Series("Soft bins", line.x, (soft[:-1] @ soft[-1]) ** axes, "2", "dot"),
    ]


def _basis(line: _Slice) -> Plot:
    factor = finite_kernel(line.name, line.gamma, line.size)
    if line.name == "pattern":
        spectrum = Series("", np.arange(1, len(factor.values) + 1), factor.values, line.color)
        return Plot("Eigenvalues of the basis", Axis("Component"), Axis("Eigenvalue"), (spectrum,))
    here = line.points(line.reference)
    if line.name == "orientation":
        title, limits = "The basis angles, on a circle", (-1.15, 1.15)
        outline, nodes, here = (p[:, ::-1] for p in (line.points(line.x), factor.points, here))
        ray = np.vstack([[0, 0], here])
    else:
        title = "The basis in a patch" if line.name == "position" else "The basis in red and green"
        limits, nodes = (-0.08, 1.08), np.unique(factor.points[:, :2], axis=0)
        outline, ray = (
            np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]),
            np.array([[0, 0], [1, 1]]),
        )

    def move(x: float, y: float) -> dict[str, float]:
        angle = float(np.degrees(np.arctan2(y, x)) % 360)
        return line.move(angle if line.name == "orientation" else (x + y) / 2)

    series = (
        Series("", outline[:, 0], outline[:, 1], "muted", weight=0.5),
        Series("", ray[:, 0], ray[:, 1], "muted", "dash", weight=0.5),
        Series("Basis", nodes[:, 0], nodes[:, 1], line.color, "points", link="basis"),
        Series("Reference", here[:, 0], here[:, 1], "ink", "rings", weight=1.8),
    )
    return Plot(title, Axis("x", limits), Axis("y", limits), series, pointer=move, diagram=True)


@cached
def _worst_errors(name: KernelName, gamma: float, sizes: tuple[int, ...]) -> Values:
    return np.maximum([worst_error(name, gamma, size) for size in sizes], _FLOOR)


def _worst(line: _Slice) -> Plot:
    sizes = tuple(_SIZES[_COMPARED[line.name]])
    marked = zip([*line.compared, line.size], ["1", "2", "3", line.color], strict=True)
    series = [Series("", np.array(sizes), _worst_errors(line.name, line.gamma, sizes), "muted")]
    for size, color in marked:
        error = _worst_errors(line.name, line.gamma, (size,))
        series.append(Series("", np.array([size]), error, color, "points", weight=1.3))

    def resize(x: float, _: float) -> dict[str, int]:
        return {f"{line.group}.grid": min(max(round(x), sizes[0]), sizes[-1])}

    return Plot(
        "The worst error, for each size of basis",
        Axis("Components kept" if line.name == "pattern" else "Grid size", (0, sizes[-1] + 1)),
        Axis("Error", (_FLOOR, 1), log=True),
        tuple(series),
        pointer=None if line.name == "pattern" else resize,
    )


def controls(inputs: PageInputs) -> Controls:
    line = _Slice(inputs.settings)
    main = ("kernels.shown", f"{line.group}.gamma")
    if line.name == "pattern":
        return Controls((*main, *line.compared_paths))
    return Controls(
        (*main, f"{line.group}.grid", line.path), (*line.compared_paths, "kernels.bins")
    )


def explain(settings: AppSettings) -> Explanation:
    line = _Slice(settings)
    count = len(finite_kernel(line.name, line.gamma, line.size).points)
    return Explanation(
        bo_ren_fox("Eq. 10"),
        (
            Term("k(a, b)", "k", "the exact kernel", "exact"),
            Term(r"= \exp({-}"),
            Term(f"{line.gamma:g}", "γ", "its sharpness", f"{line.group}.gamma"),
            Term(r"\|a - b\|^2) \approx"),
            Term(r"\tilde{k}(a, b)", "k̃", "its copy", "finite"),
            Term("="),
            Term(r"k(a, X)^\top", "X", f"the {count} basis points", "basis"),
            Term("K_{XX}^{-1}", "Kₓₓ", "the kernel among them", f"{line.group}.grid"),
            Term("k(b, X)", "a, b", f"two {line.name}s".replace("color", "colour"), line.path),
        ),
        *(_ON_A_GRID if line.path else _ON_PATTERNS),
        ("HOG",) if line.path else (),
    )


def script(inputs: PageInputs, _: None) -> str:
    line = _Slice(inputs.settings)
    return scripts.script(
        """
        finite = kd.finite_kernel({name!r}, gamma={gamma!r}, size={size})
        print("rank", np.size(finite.values))
        print("worst_error", kd.worst_error({name!r}, gamma={gamma!r}, size={size}))
        """,
        **vars(line),
    )


def method(inputs: PageInputs) -> str:
    """Every descriptor has the position kernel, so there the one chosen on other pages serves."""
    settings = inputs.settings
    return KINDS.get(_GROUPS[settings.kernels.shown], KINDS[settings.view.kind]).method


PAGE = Page(
    ("curves:7 basis|worst|binning|gaps:5",),
    controls,
    draw,
    explain,
    script,
    tabs={"binning": "Histogram", "worst": "Worst case", "gaps": "Error"},
    method=method,
)

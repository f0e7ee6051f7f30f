"""All that the window's controls set: the methods' parameters, and what each page shows."""

from typing import Any, Literal

from kdviewer.features.attributes import Kind
from kdviewer.features.params import MethodParams
from kdviewer.params import sparse
from kdviewer.params.declare import AUTO, Auto, Group, parameter, parameters_of
from kdviewer.params.image import READING_PATHS


def _compared(default: int, label: str, low: int, high: int) -> Any:
    return parameter(default, label, "A basis size to draw for comparison.", low, high)


def _place(default: float, label: str) -> Any:
    return parameter(default, label, "A patch's centre, as a fraction of the image.", 0, 1)


def _method_name(value: Any) -> str:
    """It is looked up only when it is used, which keeps the methods out of the start-up."""
    if not isinstance(value, str):
        raise ValueError("a method's name")
    return "".join(value.lower().split())


class KernelsParams(Group):
    shown: Literal["orientation", "position", "color", "pattern"] = parameter(
        "orientation", "Kernel", "Which of the four kernels to make finite."
    )
    angle: float = parameter(
        194.0, "Reference angle", "The orientation θ′ that others are compared with.", 0, 360
    )
    level: float = parameter(
        0.4, "Reference point", "The position or grey level that others are compared with.", 0, 1
    )
    bins: int = parameter(8, "Histogram bins", "Bins of the hard and soft histograms.", 2, 32)
    angles_a: int = _compared(10, "First grid", 2, 64)
    angles_b: int = _compared(14, "Second grid", 2, 64)
    angles_c: int = _compared(16, "Third grid", 2, 64)
    steps_a: int = _compared(2, "First grid", 2, 10)
    steps_b: int = _compared(3, "Second grid", 2, 10)
    steps_c: int = _compared(4, "Third grid", 2, 10)
    patterns_a: int = _compared(37, "First size", 1, 256)
    patterns_b: int = _compared(93, "Second size", 1, 256)
    patterns_c: int = _compared(163, "Third size", 1, 256)


class PatchPlaces(Group):
    a_row: float = _place(0.2, "Patch A, row")
    a_col: float = _place(0.4, "Patch A, column")
    b_row: float = _place(0.205, "Patch B, row")
    b_col: float = _place(0.485, "Patch B, column")


class ViewParams(Group):
    kind: Kind = parameter("gradient", "Descriptor", "The pixel attribute that is compared.")
    relative: bool = parameter(
        True, "Relative error", "Divide the RMSE by the root mean square of the exact kernel."
    )
    log_error: bool = parameter(True, "Logarithmic error", "Plot errors on a logarithmic axis.")
    change: Literal["rotation", "shift", "brightness", "noise"] = parameter(
        "rotation", "Change to patch A", "How the patch is altered before it is compared."
    )
    iteration: int | Auto = parameter(
        AUTO,
        "Iteration",
        "The K-SVD iteration on show; auto is the latest.",
        0,
        10_000,
        usual=10_000,
    )
    step: int | Auto = parameter(
        AUTO, "Step", "How many atoms OMP has chosen; auto is all.", 0, 1000, usual=1000
    )
    signed_atoms: bool = parameter(
        False, "Atoms in red and blue", "Draw positive values red and negative ones blue, not grey."
    )
    atom: int = parameter(1, "Atom", "The atom shown enlarged, counted from 1.", 1, 100_000)
    word: int = parameter(4, "Word", "The word on show, counted from the most used.", 1, 100_000)


class MatchParams(Group):
    change: Literal["angle", "zoom", "dimming", "noise"] = parameter(
        "angle", "Change to the copy", "How the copy differs from the photo."
    )
    angle: float = parameter(
        15.0, "Angle, degrees", "How far the copy is turned.", 0, 180, slider_high=45
    )
    zoom: float = parameter(1.3, "Zoom factor", "How much the copy is enlarged.", 1, 2)
    dimming: float = parameter(50.0, "Dimming, %", "How much light the copy loses.", 0, 99)
    noise: float = parameter(
        0.1, "Noise σ", "The standard deviation of the copy's noise, where white is 1.", 0, 0.45
    )


class ClassifyParams(Group):
    method: str = parameter(
        "kdes-a", "Method", "The method that is trained, unless a model is open.", text=_method_name
    )
    label: int | Auto = parameter(
        AUTO,
        "Class",
        "The class whose evidence is shown, counted from 1; auto is the predicted one.",
        1,
        100_000,
        usual=1,
    )
    brush: int = parameter(16, "Brush size", "Its width, as a percentage of the image.", 2, 50)
    tiles: bool = parameter(False, "Tiles", "Label a large frame tile by tile.")
    page: int = parameter(1, "Page of images", "Which ten of a folder's images show.", 1, 10**6)


class AppSettings(MethodParams):
    dictionary: sparse.DictionaryParams = sparse.DictionaryParams()
    pursuit: sparse.PursuitParams = sparse.PursuitParams()
    denoise: sparse.DenoiseParams = sparse.DenoiseParams()
    view: ViewParams = ViewParams()
    patches: PatchPlaces = PatchPlaces()
    kernels: KernelsParams = KernelsParams()
    match: MatchParams = MatchParams()
    classify: ClassifyParams = ClassifyParams()


DEFAULTS = AppSettings()


def paper_values() -> dict[str, Any]:
    """The papers' value of every method's parameter. What the pages show is left alone."""
    return {
        path: declared.default if declared.paper is None else declared.paper
        for path, declared in parameters_of(AppSettings).items()
        if type(DEFAULTS.get(path.split(".")[0])).__module__ != __name__
        and path not in READING_PATHS
    }

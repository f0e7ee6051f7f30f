"""Ready-made experiments. Each is some panels of curves, whose points are settings to score."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.io.user_folders import cache_folder
from kdviewer.params.declare import declaration
from kdviewer.progress import finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.experiments import synthetic
from kdviewer.tuning.trials import Candidate, Trial, Update
from kdviewer.tuning.tuner import Tuner, Updates

_TIME = "Milliseconds to label an image"


@dataclass(frozen=True)
class Point:
    x: Any
    setting: Candidate
    n_features: int | None = None  # Of the generated set that it is scored on, if any


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    scale: Literal["log", "names", "time"]  # "time" places each point by its time per image.
    curves: Mapping[str, list[Point]]


@dataclass(frozen=True)
class Experiment:
    title: str
    summary: str
    panels: Callable[[MethodParams, Data], list[Panel]]


@dataclass(frozen=True)
class Findings(Update):
    results: Mapping[Point, Trial] = field(default_factory=dict)


def points_of(panels: Iterable[Panel]) -> list[Point]:
    return [point for panel in panels for curve in panel.curves.values() for point in curve]


def experiment_steps(tuner: Tuner, panels: Iterable[Panel]) -> Updates:
    """Score every point on validation images. Each update is a `Findings`."""
    points = points_of(panels)
    total = len({(point.setting, point.n_features) for point in points})
    results: dict[Point, Trial] = {}
    earlier: tuple[Trial, ...] = ()
    for n_features in dict.fromkeys(point.n_features for point in points):
        own = [point for point in points if point.n_features == n_features]
        used = _generated(tuner, n_features) if n_features else tuner
        try:
            with closing(used.score([point.setting for point in own])) as updates:
                for update in updates:
                    ended = {trial.setting: trial for trial in update.trials}
                    results |= {p: ended[p.setting] for p in own if p.setting in ended}
                    yield Findings(update.stage, earlier + update.trials, total, dict(results))
        finally:
            if used is not tuner:
                used.close()
        earlier += update.trials


def tabulate(
    panels: Iterable[Panel], results: Mapping[Point, Trial]
) -> tuple[list[Trial], list[dict[str, Any]]]:
    """The trials so far, and where in the figures each of them belongs."""
    placed = [
        (results[point], {"panel": panel.title, "curve": label, "x": point.x})
        for panel in panels
        for label, curve in panel.curves.items()
        for point in curve
        if point in results
    ]
    return [trial for trial, _ in placed], [place for _, place in placed]


def experiment_named(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment {name!r}. Choose from {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]


def _generated(tuner: Tuner, n_features: int) -> Tuner:
    root = cache_folder() / "waves" / str(n_features)
    synthetic.write_waves(root, n_features)
    holdout = tuner.data.holdout.updated({"groups": "none"})  # A user's pattern is for their paths.
    return Tuner.open(finish(Data.steps(root, holdout)), tuner.executor)


def _curve(method: str, params: MethodParams, path: str, values: Iterable[Any]) -> list[Point]:
    base, declared = Candidate.of(method, params), declaration(MethodParams, path)
    return [Point(value, base.with_values({path: declared.check(value, path)})) for value in values]


def _kernel_parameters(params: MethodParams, data: Data) -> list[Panel]:
    def panel(title: str, x_label: str, path: str, values: list[float]) -> Panel:
        kinds = {"kdes-g": "gradient", "kdes-s": "shape"}
        curves = {m: _curve(m, params, path.format(kind), values) for m, kind in kinds.items()}
        return Panel(title, x_label, "log", curves)

    return [
        panel(
            "Accuracy against dimension", "Dimensions", "kpca.n_components", [10, 25, 50, 200, 400]
        ),
        panel("Against ε", "ε", "{}.eps", [0.05, 0.2, 0.8, 3.2, 12.8]),
        panel("Against γ", "γ", "{}.gamma", [0.2, 0.8, 2, 5, 20]),
    ]


def _classifiers(params: MethodParams, data: Data) -> list[Panel]:
    def bars(kernel: str) -> list[Point]:
        methods = "sift", "kdes-c", "kdes-g", "kdes-s", "kdes-a"
        return [
            Point(m, Candidate.of(m, params).with_values({"svm.kernel": kernel})) for m in methods
        ]

    curves = {"Linear SVM": bars("linear"), "Laplacian SVM": bars("laplacian")}
    return [Panel("Accuracy by descriptor and classifier", "Method", "names", curves)]


def _speed(params: MethodParams, data: Data) -> list[Panel]:
    curves = {m: [Point(m, Candidate.of(m, params))] for m in ("kdes-g", "kdes-a", "hkdes", "hmp")}
    return [Panel("Accuracy against time", _TIME, "time", curves)]


def _image_size(params: MethodParams, data: Data) -> list[Panel]:
    least = declaration(MethodParams, "image.max_size").low
    most = np.clip(np.median(data.folder.sizes.max(axis=1)), least, params.image.max_size)
    sizes = sorted({round(size) for size in np.geomspace(max(least, most / 8), most, 4)})
    curves = {m: _curve(m, params, "image.max_size", sizes) for m in ("kdes-g", "kdes-s", "hmp")}
    return [Panel("Accuracy against image size", "Longer side, in pixels", "log", curves)]


def _pursuit(params: MethodParams, data: Data) -> list[Panel]:
    def panel(title: str, path: str, values: Iterable[Any] = ()) -> Panel:
        declared = declaration(MethodParams, path)
        curve = _curve("hmp", params, path, values or declared.choices)
        return Panel(title, declared.label, "names", {"hmp": curve})

    searches = {way: _curve("hmp", params, "hmp.search", [way]) for way in ("batch", "tree")}
    return [
        panel("Layers", "hmp.layers", [1, 2, 3]),
        panel("Sparsity", "hmp.n_nonzero", [1, 2, 4, 10, 20]),
        panel("Contrast normalisation", "hmp.normalization"),
        Panel("Batch and tree OMP", _TIME, "time", searches),
    ]


def _many_features(params: MethodParams, data: Data) -> list[Panel]:
    curves = {
        method: [
            Point(count, Candidate.of(method, params), count) for count in synthetic.FEATURE_COUNTS
        ]
        for method in ("hmp", "kdes-g", "kdes-a")
    }
    return [Panel("Accuracy on generated images", "Features that mark a class", "log", curves)]


EXPERIMENTS = {
    "kernels": Experiment(
        "Dimension, ε and γ",
        "The KDES paper's Fig. 3: how the gradient and shape descriptors depend on their settings.",
        _kernel_parameters,
    ),
    "classifiers": Experiment(
        "Linear or Laplacian",
        "The KDES paper's table: SIFT and the four kernel descriptors, under both SVMs.",
        _classifiers,
    ),
    "speed": Experiment(
        "Accuracy against time",
        "KDES, hierarchical KDES and HMP: what each gains for the time that an image takes.",
        _speed,
    ),
    "size": Experiment(
        "Image size", "How far the images can shrink before accuracy falls.", _image_size
    ),
    "hmp": Experiment(
        "Inside HMP",
        "HMP's layers, sparsity, contrast normalisation and tree search, one at a time.",
        _pursuit,
    ),
    "features": Experiment(
        "Few features or many",
        "The survey expects HMP to fail when many features mark a class together. This generates "
        "equally hard sets of wave images in which that number varies.",
        _many_features,
    ),
}

"""Live accuracy: the time for a new value, and how its ranking agrees with the Lab's.

`python -m benchmarks.live [FOLDER ...]` measures both, on the bundled sets if no folder is given.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np
from PIL import Image
from scipy.stats import spearmanr

import kdviewer as kd
from benchmarks.timing import Row
from kdviewer.features.params import MethodParams
from kdviewer.io.samples import PHOTOS, SETS, photo_path, set_path
from kdviewer.lab.disk_cache import DiskCache
from kdviewer.lab.evaluation import evaluation_steps
from kdviewer.params.tuning import Holdout
from kdviewer.progress import finish
from kdviewer.tuning.data import Data
from kdviewer.tuning.live.curves import LiveCurve, LiveSet

_METHOD = "kdes-g"
_VALUES: dict[str, tuple[float, ...]] = {
    "gradient.gamma": (0.01, 0.1, 0.316, 1, 3.16, 10, 31.6, 100),
    "position.grid": (3, 4, 6, 7, 8),
    "kpca.n_components": (2, 4, 7, 13, 25, 48, 91, 173),
    "emk.gamma": (0.01, 0.063, 0.4, 1, 2.5, 6.3, 16, 100),
}
_RANKED = "gradient.gamma", "kpca.n_components", "emk.gamma"


def _first_curve(live: LiveSet, path: str, value: float) -> LiveCurve:
    steps = live.follow(_METHOD, MethodParams().updated({path: value}), [path])
    return next(step for step in steps if isinstance(step, LiveCurve))


def _times(root: Path) -> dict[str, float]:
    """For each parameter, the median seconds for a new value."""
    live, medians = LiveSet(root, Holdout()), {}
    for path, values in _VALUES.items():
        _first_curve(live, path, MethodParams().get(path))
        times = [timeit(partial(_first_curve, live, path, value), number=1) for value in values]
        medians[path] = float(np.median(times))
    return medians


def _write_crops(root: Path) -> Path:
    """240 images of 200×200, each photo a class. Noise keeps them from counting as copies."""
    random = np.random.default_rng(0)
    for name in PHOTOS:
        (root / name).mkdir()
        photo = np.asarray(Image.open(photo_path(name)).convert("RGB").resize((900, 900)))
        for index, (top, left) in enumerate(random.integers(0, 700, (240 // len(PHOTOS), 2))):
            crop = photo[top : top + 200, left : left + 200] + random.normal(0, 8, (200, 200, 1))
            Image.fromarray(crop.clip(0, 255).astype(np.uint8)).save(root / name / f"{index}.jpg")
    return root


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, TemporaryDirectory() as empty:
        sets = {"signs": set_path("signs"), "240 images of 200×200": _write_crops(Path(folder))}
        for name, root in sets.items():
            data, times = finish(Data.steps(root, Holdout())), _times(root)
            trial = data.folder, _METHOD, MethodParams(), data.validation, DiskCache(Path(empty))
            full = finish(evaluation_steps(*trial)).seconds
            work, note = f"Live accuracy on {name}", f"the slowest of {len(times)} parameters"
            yield Row(work, max(times.values()), full, "a trial in the Lab", note)


def agreement(root: Path, path: str) -> str:
    """Spearman's correlation, and the points that the live winner loses in the Lab."""
    live, values = LiveSet(root, Holdout()), _VALUES[path]
    quick = [s.accuracy for value in values if (s := _first_curve(live, path, value).score)]
    trials = kd.sweep(root, _METHOD, {path: values})
    by_value = {t.setting.values[path]: s.balanced_accuracy for t in trials if (s := t.validation)}
    full = [by_value[value] for value in values]
    loss, span = max(full) - full[np.argmax(quick)], max(full) - min(full)
    cells = f"{spearmanr(quick, full).statistic:.2f}", f"{100 * loss:.1f}", f"{100 * span:.1f}"
    return f"| {root.name} | {path} | {' | '.join(cells)} | {max(quick):.1%}, {max(full):.1%} |"


if __name__ == "__main__":
    folders = [*map(Path, sys.argv[1:])] or [*map(set_path, SETS)]
    for folder in folders:
        print(folder.name, {path: f"{1000 * each:.0f} ms" for path, each in _times(folder).items()})
    print("| Set | Parameter | Correlation | Loss | The Lab's span | Best live, and in the Lab |")
    for folder in folders:
        for varied in _RANKED:
            print(agreement(folder, varied), flush=True)

"""Live accuracy: the time for a new value, and how its ranking agrees with the Lab's.

`python -m benchmarks.live [FOLDER ...]` measures both, on the bundled sets if no folder is given.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy.stats import spearmanr

import kdviewer as kd
from benchmarks.timing import Row
from kdviewer.features.params import MethodParams
from kdviewer.io.samples import PHOTOS, SETS, photo_path, set_path
from kdviewer.params.tuning import Holdout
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


def _time_rows(name: str, root: Path, allowed: float) -> Iterator[Row]:
    live = LiveSet(root, Holdout())
    for path, values in _VALUES.items():
        _first_curve(live, path, MethodParams().get(path))
        times = []
        for value in values:
            start = time.perf_counter()
            _first_curve(live, path, value)
            times.append(time.perf_counter() - start)
        work, note = f"live accuracy on {name}: {path}", f"slowest {1000 * max(times):.0f} ms"
        yield Row(work, float(np.median(times)), allowed, f"{1000 * allowed:.0f} ms", 1, note)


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
    for name in SETS:
        yield from _time_rows(name, set_path(name), 0.15)
    with TemporaryDirectory() as folder:
        yield from _time_rows("240 images of 200×200", _write_crops(Path(folder)), 0.4)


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
    folders = list(map(Path, sys.argv[1:]))
    for row in (r for f in folders for r in _time_rows(f.name, f, 0.4)) if folders else rows():
        print(f"{row.work}: {1000 * row.ours:.0f} ms, {row.note}", flush=True)
    print("| Set | Parameter | Correlation | Loss | The Lab's span | Best live, and in the Lab |")
    for folder in folders or map(set_path, SETS):
        for varied in _RANKED:
            print(agreement(folder, varied), flush=True)

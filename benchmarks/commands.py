"""Commands from start to exit, with an empty cache, beside an earlier kdviewer or one thread."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

import kdviewer
import sample_data
from benchmarks.timing import Row, best_time
from kdviewer.lab.evidence.maps import read_evidence
from kdviewer.lab.model_file import load_model

_OURS = Path(kdviewer.__file__).parents[1]
_SAMPLES = Path(sample_data.__file__).parent
_SIZE = 300, 225
_REPEATS = 2
_WORDS = 1000  # As `auto` gives a large set


# {in} is the folder of inputs, and {out} each runner's own.
_COMMANDS = {
    "`sweep`, 24 values of γ on 300 thumbnails": (
        "sweep {in}/thumbnails --method kdes-g --vary gradient.gamma=0.1:100:24:log"
    ),
    "`evaluate` with `kdes-a`, 240 images of 300 px": "evaluate {in}/large",
    "`train`, the same images": "train {in}/large --out {out}/model.npz",
    "`predict`, the same images": "predict {out}/model.npz {in}/large",
    "`describe`, the same images": "describe {in}/large --out {out}/patches.npz",
}


class _Runner(NamedTuple):
    name: str
    checkout: Path = _OURS
    one_thread: bool = False


def rows(earlier: Path | None = None) -> Iterator[Row]:
    """`earlier` is a checkout of kdviewer, which runs with this one's Python and libraries."""
    ours = _Runner("ours")
    peer = _Runner("earlier", earlier.resolve()) if earlier else _Runner("one thread", _OURS, True)
    with tempfile.TemporaryDirectory() as name:
        _write_inputs(root := Path(name))
        for runner in ours, peer:
            (root / runner.name).mkdir()
            _seconds(runner, "evaluate {in}/few", root)  # Compiles the kernels.
        for work, line in _COMMANDS.items():
            runs = [[_seconds(each, line, root) for each in (ours, peer)] for _ in range(_REPEATS)]
            yield Row(work, *map(min, zip(*runs, strict=True)), peer.name)
        _seconds(ours, f"train {{in}}/large --out {{out}}/many.npz --words.count {_WORDS}", root)
        yield _evidence_row(root / ours.name / "many.npz", min(root.glob("large/*/*")))


def _write_inputs(root: Path) -> None:
    for folder in (_SAMPLES / "fashion").glob("*/"):
        for name, count in ("thumbnails", 30), ("few", 4):
            (copies := root / name / folder.name).mkdir(parents=True)
            for path in sorted(folder.iterdir())[:count]:
                shutil.copy(path, copies)
    for path in (_SAMPLES / "textures").glob("*/*"):
        (folder := root / "large" / path.parent.name).mkdir(parents=True, exist_ok=True)
        with Image.open(path) as image:
            image.convert("RGB").resize(_SIZE).save(folder / f"{path.stem}.jpg", quality=90)


def _seconds(runner: _Runner, line: str, root: Path) -> float:
    arguments = [word.format_map({"in": root, "out": root / runner.name}) for word in line.split()]
    with tempfile.TemporaryDirectory() as empty:
        private = dict.fromkeys(("KDVIEWER_CACHE", "KDVIEWER_STATE", "XDG_STATE_HOME"), empty)
        private |= {"OMP_NUM_THREADS": "1"} if runner.one_thread else {}
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "kdviewer", *arguments],
            cwd=runner.checkout,
            env=os.environ | private | {"PYTHONPATH": str(runner.checkout)},
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start


def _evidence_row(model_path: Path, image: Path) -> Row:
    model = load_model(model_path)
    seconds = best_time(lambda: read_evidence(model, image)[0].map(0))
    work = "An evidence map under `kdes-a`, 300×225"
    label = best_time(lambda: model.predict([image]))
    return Row(work, seconds, label, "the label alone", f"{_WORDS:,} words")

"""Commands from start to exit, with an empty cache, beside an earlier kdviewer or a budget."""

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
from kdviewer.lab.evidence import read_evidence
from kdviewer.lab.model import load_model

_OURS = Path(kdviewer.__file__).parents[1]
_SAMPLES = Path(sample_data.__file__).parent
_SIZE = 300, 225
_MOST_WORDS = 1000  # As `auto` gives a large set


class _Command(NamedTuple):
    work: str
    line: str  # {in} is the folder of inputs, and {out} each checkout's own.
    budget: float  # Seconds
    gain: float = 1  # The least wanted over the earlier checkout


_COMMANDS = (
    _Command(
        "`sweep`, 24 values of γ on 300 thumbnails",
        "sweep {in}/thumbnails --method kdes-g --vary gradient.gamma=0.1:100:24:log",
        budget=8,
        gain=2.5,
    ),
    _Command("`evaluate` with kdes-a, 240 images of 300 px", "evaluate {in}/large", 5),
    _Command("`train` with kdes-a, the same images", "train {in}/large --out {out}/model.npz", 5),
    _Command("`predict`, the same images", "predict {out}/model.npz {in}/large", 3),
    _Command("`describe`, the same images", "describe {in}/large --out {out}/patches.npz", 2),
)


def rows(earlier: Path | None = None) -> Iterator[Row]:
    """`earlier` is a checkout of kdviewer, which runs with this one's Python and libraries."""
    checkouts = {"ours": _OURS} | ({"earlier": earlier.resolve()} if earlier else {})
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        _write_inputs(root)
        for own, checkout in checkouts.items():
            (root / own).mkdir()
            _seconds(checkout, "evaluate {in}/few", root, root / own)  # Compiles the kernels.
        for work, line, budget, gain in _COMMANDS:
            times = [_seconds(each, line, root, root / own) for own, each in checkouts.items()]
            (ours, busy), (peer, peer_busy) = times[0], times[-1]
            note = f"processor time {busy:.1f} s"
            if earlier:
                yield Row(
                    work, ours, peer, "earlier kdviewer", gain, f"{note}, beside {peer_busy:.1f} s"
                )
            else:
                yield Row(work, ours, budget, f"{budget:g} s", 1, note)
        yield _evidence_row(root)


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


def _seconds(checkout: Path, line: str, inputs: Path, out: Path) -> tuple[float, float]:
    """By the clock, and of the processor."""
    arguments = [word.format_map({"in": inputs, "out": out}) for word in line.split()]
    with tempfile.TemporaryDirectory() as empty:
        private = dict.fromkeys(("KDVIEWER_CACHE", "KDVIEWER_STATE", "XDG_STATE_HOME"), empty)
        before, start = os.times(), time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "kdviewer", *arguments],
            cwd=checkout,
            env=os.environ | private | {"PYTHONPATH": str(checkout)},
            check=True,
            capture_output=True,
        )
        seconds, after = time.perf_counter() - start, os.times()
    busy = after.children_user + after.children_system
    return seconds, busy - before.children_user - before.children_system


def _evidence_row(root: Path) -> Row:
    line = f"train {{in}}/large --out {{out}}/words.npz --words.count {_MOST_WORDS}"
    _seconds(_OURS, line, root, root)
    model, path = load_model(root / "words.npz"), min(root.glob("large/*/*"))
    seconds = best_time(lambda: read_evidence(model, path)[0].map(0))
    work = "An evidence map under kdes-a, 300×225"
    return Row(work, seconds, 0.1, "0.1 s", 1, f"{_MOST_WORDS:,} words")

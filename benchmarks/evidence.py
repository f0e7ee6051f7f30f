"""Whether evidence points at the right place, beside chance, and what it costs."""

import time
import timeit
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import cyclopts
import numpy as np
from PIL import Image

from kdviewer.core.arrays import Floats
from kdviewer.core.image import to_rgb
from kdviewer.features.methods import METHODS
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.folder import folder_steps
from kdviewer.io.image.reader import Reader
from kdviewer.lab.evidence.maps import Evidence, read_evidence
from kdviewer.lab.model import Model
from kdviewer.lab.training import training_steps
from kdviewer.params.declare import AUTO
from kdviewer.progress import finish

app = cyclopts.App(help=__doc__)


def trained(
    dataset: Dataset, method: str, per_class: int = 60, pyramid: int | str = AUTO
) -> tuple[Model, list[int]]:
    """A model of every other group of each class, and the images of the remaining groups."""
    params, random = MethodParams().updated({"emk.pyramid": pyramid}), np.random.default_rng(0)
    groups, labels = dataset.groups.blocks, dataset.labels
    classes = range(len(dataset.classes))
    taught = np.isin(groups, np.hstack([np.unique(groups[labels == k])[::2] for k in classes]))
    train = [
        random.permutation(np.flatnonzero(taught & (labels == k)))[:per_class] for k in classes
    ]
    model = finish(training_steps(dataset, method, params, np.sort(np.hstack(train))))
    return model, random.permutation(np.flatnonzero(~taught)).tolist()


def peak_of(evidence: Floats) -> tuple[int, ...]:
    """The middle of the highest pixels, as a map is level along the image's edges."""
    return tuple(np.argwhere(evidence >= evidence.max() - 1e-6).mean(axis=0).astype(int))


def marked(dataset: Dataset, indices: list[int], masks: Path) -> Iterator[tuple[int, Floats]]:
    files = {path.stem: path for path in masks.rglob("*.png")}
    for index in indices:
        mask = np.asarray(Image.open(files[dataset.paths[index].stem]).convert("L")) > 127
        if mask.any():
            yield index, mask


@app.command
def defects(
    folder: Path,
    masks: Path,
    methods: Sequence[str] = ("kdes-a",),
    groups: str = AUTO,
    pyramid: int = 0,
) -> None:
    """How often the true class's peak lies in the defect. Masks are PNGs named as the images."""
    from scipy.ndimage import distance_transform_edt

    print(
        "| Method | Class | Images | Inside | Chance | Within 16 px | Chance |\n" + "|---" * 7 + "|"
    )
    dataset = replace(finish(folder_steps(folder)), grouping=groups)
    for method in methods:
        model, held = trained(dataset, method, pyramid=pyramid or AUTO)
        labels, is_right, rows = [], [], []
        for index, mask in marked(dataset, held, masks):
            found, size = read_evidence(model, dataset.paths[index])
            labels.append(dataset.labels[index])
            is_right.append(found.predicted == labels[-1])
            peak = peak_of(found.map(labels[-1], size))
            near = distance_transform_edt(mask == 0) * len(found.image) / size[0] <= 16
            rows.append([mask[peak], mask.mean(), near[peak], near.mean()])
        named = {dataset.classes[k]: np.equal(labels, k) for k in np.unique(labels)}
        named |= {"All": np.ones(len(rows), bool), "Labelled right": np.array(is_right)}
        for name, own in named.items():
            shares = " | ".join(f"{share:.1%}" for share in np.array(rows)[own].mean(axis=0))
            print(f"| `{method}` | {name} | {own.sum()} | {shares} |", flush=True)


@app.command
def halves(folder: Path, methods: Sequence[str] = tuple(METHODS)) -> None:
    """How often a class's map favours its own half, for every two classes in both orders."""
    print("| Method | Maps | On the left | On the right | Peak in its half |\n" + "|---" * 5 + "|")
    dataset = finish(folder_steps(folder))
    for method in methods:
        model, held = trained(dataset, method)
        reader, random = Reader(dataset.sources, model.reading), np.random.default_rng(0)
        means, peaks = [], []
        for pair in combinations(range(len(dataset.classes)), 2):
            picks = [random.choice([i for i in held if dataset.labels[i] == k]) for k in pair]
            for order in picks, picks[::-1]:
                found = Evidence(model, np.hstack([to_rgb(reader.read(i)) for i in order]))
                for side, index in enumerate(order):
                    sides = np.array_split(found.map(dataset.labels[index]), 2, axis=1)
                    means.append(sides[side].mean() > sides[1 - side].mean())
                    peaks.append(sides[side].max() > sides[1 - side].max())
        shares = " | ".join(f"{np.mean(each):.0%}" for each in (means[::2], means[1::2], peaks))
        print(f"| `{method}` | {len(means)} | {shares} |", flush=True)


@app.command
def speed(folder: Path, methods: Sequence[str] = ("kdes-a",), per_class: int = 2) -> None:
    """The processor time for one image of the folder."""
    print("| Method | Image | Scores | And a map | Another map | Brushing |\n" + "|---" * 6 + "|")
    dataset = finish(folder_steps(folder))
    for method in methods:
        model, held = trained(dataset, method, per_class)
        found = read_evidence(model, dataset.paths[held[0]])[0]
        mask = np.zeros(found.image.shape[:2], bool)
        mask[: len(mask) // 2, : len(mask) // 2] = True

        def first_map(model: Model = model, image: Floats = found.image) -> None:
            Evidence(model, image).map(0)

        scores = partial(Evidence, model, found.image)
        works = scores, first_map, partial(found.map, 1), partial(found.without, mask)
        seconds = [
            min(timeit.repeat(work, timer=time.process_time, repeat=2, number=1)) for work in works
        ]
        times = " | ".join(f"{1000 * each:,.1f} ms" for each in seconds)
        print(f"| `{method}` | {mask.shape[1]}×{len(mask)} | {times} |", *model.notes, flush=True)


if __name__ == "__main__":
    app()

"""Confidence and flags on new images: python -m benchmarks.familiar FOLDER FOLDER...

Each folder is split as `kdviewer evaluate` splits it. The others supply the other subjects, cut to
the test images' shapes and given their brightness and contrast, so that only the subject differs.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from cyclopts import run

from kdviewer.core.arrays import Floats
from kdviewer.core.image import resize, to_grey, to_rgb
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.folder import folder_steps
from kdviewer.io.dataset.layout import find_images
from kdviewer.io.image.picture import read_image
from kdviewer.lab.confidence import image_weights
from kdviewer.lab.model import Model
from kdviewer.lab.splits import draw_splits
from kdviewer.lab.training import training_steps
from kdviewer.lab.verdicts import judge, verdicts_on
from kdviewer.params.declare import AUTO
from kdviewer.params.recognition import Splitting
from kdviewer.progress import finish

N_CHANGED = 30


def zoomed(image: Floats) -> Floats:
    height, width = image.shape[:2]
    middle = image[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]
    return resize(middle, height, width)


def disguised(other: Floats, like: Floats) -> Floats:
    image = resize((to_rgb if like.ndim == 3 else to_grey)(other), *like.shape[:2])
    return np.clip((image - image.mean()) / (image.std() + 1e-6) * like.std() + like.mean(), 0, 1)


def flagged(model: Model, images: list[Floats]) -> float:
    return float(np.mean([bool(judge(model, image).verdict.unfamiliar) for image in images]))


def measure(
    folder: Path, others: list[Path], method: str, params: MethodParams, splitting: Splitting
) -> dict[str, float]:
    dataset, random, rows = finish(folder_steps(folder)), np.random.default_rng(0), []
    for split in draw_splits(dataset, splitting):
        model = finish(training_steps(dataset, method, params, split.train))
        paths, truth = [dataset.paths[i] for i in split.test], dataset.labels[split.test]
        verdicts = [each for group in model.read(paths) for each in verdicts_on(model, group)]
        weights = image_weights([truth])
        some = [read_image(paths[i]) for i in random.permutation(len(paths))[:N_CHANGED]]
        changes: dict[str, Callable[[Floats], Floats]] = {
            "subject": lambda x: disguised(read_image(others[random.integers(len(others))]), x),
            "black": np.zeros_like,
            "dim": lambda x: x / 4,
            "zoomed": zoomed,
            "large": lambda x: np.tile(to_grey(x), (4, 4)),
        }
        rows.append(
            {
                "accuracy": weights @ (np.argmax([v.scores for v in verdicts], axis=1) == truth),
                "confidence": weights @ np.array([v.confidence for v in verdicts]),
                "ordinary": np.mean([bool(v.unfamiliar) for v in verdicts]),
                **{name: flagged(model, [*map(change, some)]) for name, change in changes.items()},
            }
        )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def main(
    *folders: Path,
    first: int | None = None,
    method: str = "kdes-a",
    size: int = 64,
    train: int | None = None,
    test: int = 20,
    splits: int = 2,
) -> None:
    """Measure the `first` few folders, or all, with `train` and up to `test` images per class."""
    params = MethodParams().updated({"image.max_size": size})
    splitting = Splitting(train_per_class=train or AUTO, test_per_class=test, splits=splits)
    for folder in folders[:first]:
        others = find_images([other for other in folders if other != folder])
        shares = measure(folder, others, method, params, splitting)
        text = "  ".join(f"{name} {share:.1%}" for name, share in shares.items())
        print(f"{folder.name}, {method}, {train or AUTO} per class: {text}", flush=True)


if __name__ == "__main__":
    run(main)

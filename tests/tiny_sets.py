"""Labelled folders small enough to tune on in a moment."""

import numpy as np
from PIL import Image

QUICK = {"words.count": 8, "kpca.n_components": 12, "patch.stride": 4}
QUICK_FLAGS = [f"--{path}={value}" for path, value in QUICK.items()]


def write_stripes(root, classes=("flat", "rising", "steep"), per_class=10, seed=0):
    """Noisy stripes whose angle is their class: learnable, but not without mistakes."""
    random = np.random.default_rng(seed)
    rows, cols = np.indices((20, 20))
    for label, name in enumerate(classes):
        (root / name).mkdir(parents=True)
        for index in range(per_class):
            angle = 0.5 * label + random.normal(0, 0.2)
            wave = np.sin(rows * np.cos(angle) + cols * np.sin(angle) + random.uniform(0, 7))
            image = np.clip(128 + 40 * wave + random.normal(0, 25, wave.shape), 0, 255)
            Image.fromarray(image.astype(np.uint8)).save(root / name / f"{index}.png")
    return root


def write_table(root, path):
    """Labels for a folder of class folders: their names in capitals."""
    files = sorted(root.glob("*/*.png"))
    rows = [f"{file.parent.name}/{file.name},{file.parent.name.upper()}\n" for file in files]
    path.write_text("".join(["file,label\n", *rows]))
    return path

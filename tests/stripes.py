"""Small labelled sets that any working method separates: noisy stripes in three directions."""

import numpy as np
from PIL import Image

ANGLES = {"across": 0.0, "down": np.pi / 2, "slanted": np.pi / 4}
QUICK = {
    "words.count": 24,
    "words.samples": 20,
    "hkdes.n_components": 100,
    "fisher.components": 4,
    "hmp.patch_atoms": 12,
    "hmp.n_atoms": 24,
    "hmp.n_components": 16,
    "hmp.n_patches": 1000,
    "hmp.iterations": 2,
}


def stripes(angle, random, size=24):
    rows, cols = np.indices((size, size))
    wave = np.sin(0.9 * (rows * np.cos(angle) + cols * np.sin(angle)) + random.uniform(0, 1.5))
    return np.clip(128 + 90 * wave + random.normal(0, 12, wave.shape), 0, 255).astype(np.uint8)


def labelled_stripes(per_class=8, seed=0):
    random = np.random.default_rng(seed)
    labels = [name for name in ANGLES for _ in range(per_class)]
    return [stripes(ANGLES[name], random) for name in labels], labels


def write_stripes(root, per_class=8, seed=0, convert=lambda image: image):
    for index, (image, label) in enumerate(zip(*labelled_stripes(per_class, seed), strict=True)):
        (root / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(convert(image)).save(root / label / f"{index:03}.png")
    return root

"""A few bundled colour textures: rich enough for every parameter to leave its mark."""

import shutil

import kdviewer as kd

CLASSES = ("astronaut", "chelsea", "coffee")
QUICK = {
    "image.max_size": 40,
    "kpca.n_components": 24,
    "words.count": 12,
    "words.samples": 20,
    "words.dimensions": 8,
    "emk.pyramid": 2,
    "hkdes.n_components": 40,
    "fisher.components": 3,
    "fisher.dimensions": 6,
    "hmp.patch_atoms": 8,
    "hmp.n_atoms": 10,
    "hmp.n_components": 12,
    "hmp.n_patches": 600,
    "hmp.iterations": 2,
    "hmp.window": 2,
    "hmp.levels": 2,
}


def _files(chosen):
    return [
        p for name in CLASSES for p in sorted((kd.set_path("textures") / name).iterdir())[chosen]
    ]


TRAINING, NEW = _files(slice(6)), _files(slice(6, 9))


def write_hard_set(root):
    for path in TRAINING:
        (root / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path.parent.name)
    return root

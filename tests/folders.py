import zlib

import numpy as np
from PIL import Image

from kdviewer.io.dataset.folder import folder_steps
from kdviewer.progress import finish

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)


def read_folder(path, labels=None):
    return finish(folder_steps(path, labels))


def write_files(root, *names):
    """Makes a different image under each name, or a folder if the name ends in a slash."""
    for name in names:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir()
        else:
            random = np.random.default_rng(zlib.crc32(name.encode()))
            Image.fromarray(random.permutation(PIXELS.ravel()).reshape(6, 8, 3)).save(path, "PNG")
    return root

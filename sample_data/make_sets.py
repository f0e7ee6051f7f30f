"""Cut the two labelled sets: `python sample_data/make_sets.py FASHION_MNIST_FOLDER`."""

import gzip
import sys
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
SIDE = 64
GARMENTS = ("t-shirt", "trouser", "pullover", "dress", "coat")
GARMENTS += ("sandal", "shirt", "sneaker", "bag", "ankle-boot")


def cut_textures(per_class: int = 30) -> None:
    """Each crop is turned, zoomed, lit and given noise at random, inside a tile of its own."""
    random = np.random.default_rng(0)
    for path in sorted((HERE / "photos").iterdir()):
        photo = Image.open(path).convert("RGB")
        tile = min(photo.size) // 5 if path.stem == "chelsea" else 72
        corners = [
            (left, top)
            for top in range(0, photo.height - tile + 1, tile)
            for left in range(0, photo.width - tile + 1, tile)
        ]
        tiles = [photo.crop((left, top, left + tile, top + tile)) for left, top in corners]
        # Plain sky and backdrop show no texture.
        tiles.sort(key=lambda tile: -np.abs(np.diff(np.asarray(tile, float), axis=0)).mean())
        for number, picture in enumerate(tiles[:per_class]):
            save(vary(picture, random), "textures", path.stem, number)


def vary(tile: Image.Image, random: np.random.Generator) -> np.ndarray:
    angle = random.uniform(-30, 30)
    upright_side = tile.width / (np.cos(np.radians(angle)) + abs(np.sin(np.radians(angle))))
    margin = (tile.width - (upright_side - 2) * random.uniform(0.75, 1)) / 2
    box = margin, margin, tile.width - margin, tile.width - margin
    turned = tile.rotate(angle, Image.Resampling.BICUBIC)
    pixels = np.asarray(turned.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box), float)
    lit = pixels * random.uniform(0.65, 1.1) * random.uniform(0.92, 1.08, 3)
    return np.clip(lit + random.normal(0, 2, (SIDE, SIDE, 1)), 0, 255).round().astype(np.uint8)


def cut_fashion(source: Path, per_class: int = 60) -> None:
    """The first images of each class in the training file, under their numbers there."""

    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((source / name).read_bytes()), np.uint8, offset=header)

    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    labels = read("train-labels-idx1-ubyte.gz", 8)
    for label, garment in enumerate(GARMENTS):
        for number in np.flatnonzero(labels == label)[:per_class]:
            save(images[number], "fashion", garment, number)


def save(pixels: np.ndarray, set_name: str, class_name: str, number: int) -> None:
    folder = HERE / set_name / class_name
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(folder / f"{number:03}.png", optimize=True)


if __name__ == "__main__":
    cut_textures()
    cut_fashion(Path(sys.argv[1]))

"""The photographs and labelled sets that come with kdviewer."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from kdviewer.errors import InputError

PHOTOS = ("astronaut", "camera", "chelsea", "coffee", "rocket", "brick", "grass", "gravel")
DEFAULT_PHOTO = PHOTOS[0]
SETS = ("signs", "textures", "fashion")


def photo_path(name: str = DEFAULT_PHOTO) -> Path:
    """The file of one of `PHOTOS`."""
    _check_name(name, PHOTOS, "photo")
    return next(_folder("photos").glob(f"{name}.*"))


def set_path(name: str) -> Path:
    """The folder of one of `SETS`, which has a subfolder for each class."""
    _check_name(name, SETS, "set")
    return _folder(name)


@cache
def set_images() -> dict[str, Path]:
    """The images of all the sets, by names such as `signs/stop/003.jpg`."""
    paths = (path for name in SETS for path in _folder(name).glob("*/*"))
    return {"/".join(path.parts[-3:]): path for path in paths}


def set_image_name(path: Path) -> str | None:
    return "/".join(path.parts[-3:]) if path.parent.parent in map(_folder, SETS) else None


def _folder(name: str) -> Path:
    return Path(str(files("kdviewer.sample_data") / name))


def _check_name(name: str, names: tuple[str, ...], kind: str) -> None:
    if name not in names:
        raise InputError(f"There is no sample {kind} {name!r}. Choose from {', '.join(names)}.")

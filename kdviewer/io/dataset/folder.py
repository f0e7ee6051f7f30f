"""A folder of labelled images, read once to learn what it holds."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Ints
from kdviewer.core.image import as_image
from kdviewer.core.threads import parallel_stream
from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.dataset.layout import ClassFolder, Layout, Skipped, find_layout
from kdviewer.io.image.files import Source, UnreadableImageError, raster_of
from kdviewer.progress import Progress, Steps

_BATCH_FILES = 128
_BATCH_BYTES = 2**20
_THUMBNAIL_BYTES = 4096


class OtherImagesError(InputError):
    """A folder no longer holds the images that a run began with."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled images, as files or arrays. `sources` to `is_test` have an entry for each."""

    classes: tuple[Any, ...]
    sources: Sequence[Source]
    labels: Ints  # Indices into `classes`.
    sizes: Ints  # (height, width), upright and at full size.
    has_color: NDArray[np.bool_]  # False also for grey saved as RGB.
    digests: tuple[str, ...]  # Equal exactly when the pixels are, whatever the file format.
    stamps: Ints  # (bytes, time of the last change) of each file as it was read
    is_test: NDArray[np.bool_] | None = None  # None unless the folder brings its own split.
    root: Path = Path()
    skipped: tuple[Skipped, ...] = ()

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        return tuple(source for source in self.sources if isinstance(source, Path))

    @property
    def digest(self) -> str:
        """Changes with any image, label or part, but not when the folder moves."""
        parts = None if self.is_test is None else self.is_test.tolist()
        content = self.classes, self.labels.tolist(), self.digests, parts
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]

    def check_unchanged(self, index: int) -> None:
        """What is computed from a changed file would be cached under its earlier digest."""
        if _stamp(self.sources[index]) != tuple(self.stamps[index]):
            raise OtherImagesError(f"{self.sources[index]} changed during the run.")


class _Summary(NamedTuple):
    size: tuple[int, int]
    has_color: bool
    digest: str
    stamp: tuple[int, int]


def folder_steps(folder: StrPath) -> Steps[Dataset]:
    """Read a folder that has a subfolder for each class, or train/ and test/ that have."""
    root = Path(folder).absolute()
    layout = find_layout(root)
    _check_classes(root, layout.class_folders)
    paths = [path for class_folder in layout.class_folders for path in class_folder.images]
    file_sizes = [_stamp(path)[0] for path in paths]
    # On thumbnails, threads lose more in passing the GIL around than they gain in decoding.
    spread = parallel_stream if np.mean(file_sizes) > _THUMBNAIL_BYTES else map
    results: list[_Summary | Skipped] = []
    for batch in spread(_summarise_all, _batches(paths, file_sizes)):
        results += batch
        yield Progress("Reading images", len(results), len(paths))
    return _assemble(root, layout, results)


def dataset_of(sources: Sequence[Source], labels: Ints, classes: Sequence[Any]) -> Dataset:
    """Images that a program names one by one, so that one which cannot be read is an error."""
    return _dataset(classes, sources, labels, list(parallel_stream(_summarise, sources)))


def _dataset(
    classes: Sequence[Any], sources: Sequence[Source], labels: Ints, summaries: list[_Summary]
) -> Dataset:
    sizes, has_color, digests, stamps = zip(*summaries, strict=True)
    return Dataset(
        tuple(classes),
        sources,
        labels,
        np.array(sizes),
        np.array(has_color),
        digests,
        np.array(stamps),
    )


def _check_classes(root: Path, class_folders: list[ClassFolder]) -> None:
    training = {folder.path.name: folder for folder in class_folders if not folder.is_test}
    tested = [folder for folder in class_folders if folder.is_test and folder.images]
    if missing := [folder.path.name for folder in tested if folder.path.name not in training]:
        part = class_folders[0].path.parent
        raise InputError(f"{part} lacks {_listed(missing)}, which the test images have.")
    if len(training) < 2:
        raise InputError(
            f"{root} has only {_listed(training)}. Choose a folder with a subfolder for each of "
            "two or more classes."
        )
    if empty := [name for name, folder in training.items() if not folder.images]:
        raise InputError(f"{class_folders[0].path.parent} has no images of {_listed(empty)}.")


def _listed(classes: Collection[str]) -> str:
    return ("the class " if len(classes) == 1 else "the classes ") + ", ".join(classes)


def _stamp(source: Source) -> tuple[int, int]:
    with suppress(OSError):  # Reading the file will say what is wrong.
        if isinstance(source, Path):
            status = source.stat()
            return status.st_size, status.st_mtime_ns
    return 0, 0


def _batches(paths: list[Path], file_sizes: list[int]) -> Iterator[list[Path]]:
    """Large files alone, and small ones in groups, to hand work between threads less often."""
    batch: list[Path] = []
    n_bytes = 0
    for path, file_size in zip(paths, file_sizes, strict=True):
        batch.append(path)
        n_bytes += file_size
        if len(batch) == _BATCH_FILES or n_bytes >= _BATCH_BYTES:
            yield batch
            batch, n_bytes = [], 0
    yield batch


def _summarise_all(paths: list[Path]) -> list[_Summary | Skipped]:
    results: list[_Summary | Skipped] = []
    for path in paths:
        try:
            results.append(_summarise(path))
        except UnreadableImageError as error:
            results.append(Skipped(path, error.reason))
    return results


def _summarise(source: Source) -> _Summary:
    stamp, raster = _stamp(source), raster_of(source)
    pixels = _simplest_form(raster.samples)
    digest = hashlib.sha256(f"{pixels.shape}{pixels.dtype.char}".encode())
    digest.update(pixels.data)
    return _Summary(raster.size, pixels.ndim == 3, digest.hexdigest()[:32], stamp)


def _simplest_form(samples: NDArray[Any]) -> NDArray[Any]:
    """One array for all ways of storing an image: 8-bit and grey, wherever that loses nothing."""
    if samples.dtype != np.uint8 or samples.shape[2:] not in ((), (3,)):
        image = as_image(samples)
        rounded = np.rint(image * 255).astype(np.uint8)
        samples = rounded if np.array_equal(as_image(rounded), image) else image
    if samples.ndim == 3 and _is_grey(samples[len(samples) // 2]) and _is_grey(samples):
        samples = samples[..., 0]
    return np.ascontiguousarray(samples)


def _is_grey(pixels: NDArray[Any]) -> bool:
    red, green, blue = pixels[..., 0], pixels[..., 1], pixels[..., 2]
    return bool((red == green).all() and (green == blue).all())


def _assemble(root: Path, layout: Layout, results: list[_Summary | Skipped]) -> Dataset:
    classes = tuple(folder.path.name for folder in layout.class_folders if not folder.is_test)
    paths: list[Path] = []
    labels, is_test, summaries = [], [], []
    skipped = list(layout.skipped)
    remaining = iter(results)
    for folder in layout.class_folders:
        n_before = len(paths)
        for path, result in zip(folder.images, remaining, strict=False):
            if isinstance(result, Skipped):
                skipped.append(result)
            else:
                paths.append(path)
                summaries.append(result)
        if n_read := len(paths) - n_before:
            labels += [classes.index(folder.path.name)] * n_read
            is_test += [folder.is_test] * n_read
        elif not folder.is_test:
            raise InputError(
                f"No image of the class {folder.path.name} can be read. "
                f"{skipped[-1].path}: {skipped[-1].reason}."
            )
    dataset = _dataset(classes, tuple(paths), np.array(labels), summaries)
    given = np.array(is_test) if any(is_test) else None
    return replace(dataset, is_test=given, root=root, skipped=tuple(skipped))

"""Labelled images, each read once to learn what it holds."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Ints
from kdviewer.core.image import as_image
from kdviewer.core.threads import parallel_stream
from kdviewer.errors import InputError
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.dataset.names import plain_order
from kdviewer.io.image.files import Source, UnreadableImageError, raster_of
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.picture import picture_of
from kdviewer.io.image.raster import UNBOUNDED, Contents, Raster
from kdviewer.params.image import ImageParams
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
    contents: tuple[Contents, ...]
    is_test: NDArray[np.bool_] | None = None  # None unless the folder brings its own split.
    root: Path = Path()
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()  # What was decided about the layout, a sentence each
    is_validation: NDArray[np.bool_] | None = None  # None unless it brings one beside its test.
    table_groups: tuple[str, ...] | None = None  # Each image's patient or the like, from a table
    tables: tuple[Path, ...] = ()  # Those that gave the labels
    named_table: Path | None = None  # The table, if the user chose it

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        return tuple(source for source in self.sources if isinstance(source, Path))

    @property
    def digest(self) -> str:
        """Changes with any image, label or part, but not when the folder moves."""
        parts = None if self.is_test is None else self.is_test.tolist()
        order = plain_order(self.classes)  # The order in which classes are shown plays no part.
        classes, labels = tuple(self.classes[k] for k in order), np.argsort(order)[self.labels]
        content: tuple[Any, ...] = classes, labels.tolist(), self.digests, parts
        if self.is_validation is not None:
            content += (self.is_validation.tolist(),)
        if self.table_groups:
            content += (self.table_groups,)
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]

    def check_unchanged(self, index: int) -> None:
        """What is computed from a changed file would be cached under its earlier digest."""
        if _stamp(self.sources[index]) != tuple(self.stamps[index]):
            raise OtherImagesError(f"{self.sources[index]} changed during the run.")


class Summary(NamedTuple):
    size: tuple[int, int]
    has_color: bool
    digest: str
    stamp: tuple[int, int]
    contents: Contents


def summary_steps(paths: list[Path]) -> Steps[list[Summary | Skipped]]:
    """What each file holds, or why it cannot be read."""
    file_sizes = [_stamp(path)[0] for path in paths]
    # On thumbnails, threads lose more in passing the GIL around than they gain in decoding.
    spread = parallel_stream if np.mean(file_sizes) > _THUMBNAIL_BYTES else map
    results: list[Summary | Skipped] = []
    for batch in spread(_summarise_all, _batches(paths, file_sizes)):
        results += batch
        yield Progress("Reading images", len(results), len(paths))
    return results


def dataset_of(sources: Sequence[Source], labels: Ints, classes: Sequence[Any]) -> Dataset:
    """Images that a program names one by one, so that one which cannot be read is an error."""
    return summarised(classes, sources, labels, list(parallel_stream(_summarise, sources)))


def summarised(
    classes: Sequence[Any], sources: Sequence[Source], labels: Ints, summaries: list[Summary]
) -> Dataset:
    sizes, has_color, digests, stamps, contents = zip(*summaries, strict=True)
    return Dataset(
        tuple(classes),
        sources,
        labels,
        np.array(sizes),
        np.array(has_color),
        digests,
        np.array(stamps),
        contents,
    )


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


def _summarise_all(paths: list[Path]) -> list[Summary | Skipped]:
    results: list[Summary | Skipped] = []
    for path in paths:
        try:
            results.append(_summarise(path))
        except UnreadableImageError as error:
            results.append(Skipped(path, error.reason))
    return results


def _summarise(source: Source) -> Summary:
    stamp, raster = _stamp(source), raster_of(source)
    contents, n_channels = raster.contents, raster.samples.shape[2]
    if isinstance(source, Path) and _has_choices(contents):
        with source.open("rb") as file:
            digest, has_color = hashlib.file_digest(file, "sha256"), n_channels > 1
    else:
        pixels = _simplest_form(raster)
        digest, has_color = (
            hashlib.sha256(f"{pixels.shape}{pixels.dtype.char}".encode()),
            pixels.ndim == 3,
        )
        digest.update(pixels.data)
    return Summary(raster.size, has_color, digest.hexdigest()[:32], stamp, contents)


def _has_choices(contents: Contents) -> bool:
    """Whether parameters decide which pixels count, so that only the whole file stands for them."""
    return bool(contents.channels or contents.alpha_is_clear or contents.n_planes > 1)


def _simplest_form(raster: Raster) -> NDArray[Any]:
    """One array for all ways of storing an image: 8-bit and grey, wherever that loses nothing."""
    samples = raster.samples[..., 0] if raster.samples.shape[2] == 1 else raster.samples
    if raster.contents.depth in UNBOUNDED:
        return np.ascontiguousarray(samples, np.float64)
    if samples.dtype != np.uint8 or raster.extra:
        image = picture_of(raster, ImageParams(), Levels(), extra_is_data=False)
        rounded = np.rint(image * 255).astype(np.uint8)
        samples = rounded if np.array_equal(as_image(rounded), image) else image
    if samples.ndim == 3 and _is_grey(samples[len(samples) // 2]) and _is_grey(samples):
        samples = samples[..., 0]
    return np.ascontiguousarray(samples)


def _is_grey(pixels: NDArray[Any]) -> bool:
    red, green, blue = pixels[..., 0], pixels[..., 1], pixels[..., 2]
    return bool((red == green).all() and (green == blue).all())

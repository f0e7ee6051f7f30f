"""Each image of a data set is read once, to learn what it holds."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.copies import find_copies, signature, thinned
from kdviewer.core.image import as_image
from kdviewer.core.threads import parallel_stream
from kdviewer.io.changes import Stamp, stamp_of
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.dataset.groups import (
    joined,
)
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.image.files import Source, UnreadableImageError, raster_of
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.picture import picture_of
from kdviewer.io.image.raster import UNBOUNDED, Contents, Raster
from kdviewer.params.image import ImageParams
from kdviewer.progress import Progress, Steps

_BATCH_FILES = 128
_BATCH_BYTES = 2**20
_THUMBNAIL_BYTES = 4096


class Summary(NamedTuple):
    size: tuple[int, int]
    has_color: bool
    digest: str
    stamp: Stamp
    contents: Contents
    signature: Floats  # To find near copies by


def summary_steps(paths: list[Path]) -> Steps[list[Summary | Skipped]]:
    """What each file holds, or why it cannot be read."""
    stamps = list(map(stamp_of, paths))
    # On thumbnails, threads lose more in passing the GIL around than they gain in decoding.
    spread = parallel_stream if np.mean([size for size, _ in stamps]) > _THUMBNAIL_BYTES else map
    results: list[Summary | Skipped] = []
    for batch in spread(_summarise_all, _batches(paths, stamps)):
        results += batch
        yield Progress("Reading images", len(results), len(paths))
    return results


def dataset_of(sources: Sequence[Source], labels: Ints, classes: Sequence[Any]) -> Dataset:
    """Images that a program names one by one, so that one which cannot be read is an error."""
    return summarised(classes, sources, labels, list(parallel_stream(_summarise, sources)))


def digest_of(path: Path) -> str:
    return _summarise(path).digest


def summarised(
    classes: Sequence[Any], sources: Sequence[Source], labels: Ints, summaries: list[Summary]
) -> Dataset:
    sizes, has_color, digests, stamps, contents, signatures = zip(*summaries, strict=True)
    return Dataset(
        tuple(classes),
        sources,
        labels,
        np.array(sizes),
        np.array(has_color),
        digests,
        np.array(stamps),
        contents,
        copies=_near_copies(sources, digests, signatures),
    )


def _near_copies(
    sources: Sequence[Source], digests: Sequence[str], signatures: Sequence[Floats]
) -> Ints:
    # In the order of their pixels, so that neither names nor identical images change what is found.
    distinct = np.unique(digests, return_index=True)[1]
    pairs = find_copies(
        np.array(signatures)[distinct], lambda at: _grey(raster_of(sources[distinct[at]]))
    )
    return joined(len(digests), digests, pairs=distinct[pairs])


def _grey(raster: Raster) -> Floats:
    return thinned(raster.samples[..., :-1] if raster.extra else raster.samples)


def _batches(paths: list[Path], stamps: list[Stamp]) -> Iterator[list[tuple[Path, Stamp]]]:
    """Large files alone, and small ones in groups, to hand work between threads less often."""
    batch: list[tuple[Path, Stamp]] = []
    n_bytes = 0
    for path, stamp in zip(paths, stamps, strict=True):
        batch.append((path, stamp))
        n_bytes += stamp[0]
        if len(batch) == _BATCH_FILES or n_bytes >= _BATCH_BYTES:
            yield batch
            batch, n_bytes = [], 0
    yield batch


def _summarise_all(files: list[tuple[Path, Stamp]]) -> list[Summary | Skipped]:
    results: list[Summary | Skipped] = []
    for path, stamp in files:
        try:
            results.append(_summarise(path, stamp))
        except UnreadableImageError as error:
            results.append(Skipped(path, error.reason))
    return results


def _summarise(source: Source, stamp: Stamp | None = None) -> Summary:
    stamp, raster = stamp or stamp_of(source), raster_of(source)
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
    return Summary(
        raster.size, has_color, digest.hexdigest()[:32], stamp, contents, signature(_grey(raster))
    )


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

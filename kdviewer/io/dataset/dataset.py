"""Labelled images, each read once to learn what it holds."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.copies import find_copies, signature, thinned
from kdviewer.core.image import as_image
from kdviewer.core.threads import parallel_stream
from kdviewer.errors import InputError
from kdviewer.io.dataset.groups import (
    Groups,
    Names,
    by_augmented_name,
    by_pattern,
    by_subfolder,
    groups_of,
    joined,
    scoped,
)
from kdviewer.io.dataset.layout import Skipped
from kdviewer.io.dataset.names import plain_order
from kdviewer.io.image.files import Source, UnreadableImageError, raster_of
from kdviewer.io.image.levels import Levels
from kdviewer.io.image.picture import picture_of
from kdviewer.io.image.raster import UNBOUNDED, Contents, Raster
from kdviewer.params.declare import AUTO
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
    copies: Ints | None = None  # A number for each image, which its near copies share
    grouping: str = AUTO  # Or "none", or a regular expression on the path

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        return tuple(source for source in self.sources if isinstance(source, Path))

    @cached_property
    def parts(self) -> Ints:
        """For each image of a given split: 0 for training, 1 for validation, 2 for test."""
        parts = np.zeros(len(self.labels), int)
        for part, members in enumerate((self.is_validation, self.is_test), 1):
            if members is not None:
                parts[members] = part
        return parts

    @property
    def is_training(self) -> NDArray[np.bool_]:
        return np.equal(self.parts, 0)

    def grouped(self, grouping: str) -> Self:
        return self if grouping == self.grouping else replace(self, grouping=grouping)

    @cached_property
    def groups(self) -> Groups:
        if self.grouping == "none":
            return groups_of(self.digests, {})
        rules: dict[str, Names] = {}
        folders: Sequence[str | None] = ()
        labels, parts = self.labels.tolist(), self.parts.tolist()
        if self.grouping != AUTO:
            rules[f"the pattern {self.grouping}"] = by_pattern(self.grouping, self.paths, self.root)
        else:
            rules["the table's group column"] = self.table_groups or ()
            if len(self.paths) == len(labels):
                rules["names of augmented copies"] = by_augmented_name(self.paths, labels)
                homes = list(zip(labels, parts, strict=True))
                folders = (
                    () if self.table_groups else scoped(by_subfolder(self.paths, homes), parts)
                )
                rules["subfolders"] = [f and (k, f) for k, f in zip(labels, folders, strict=False)]
        rules["near copies"] = () if self.copies is None else self.copies.tolist()
        return groups_of(self.digests, rules, folders)

    @cached_property
    def crosses_split(self) -> NDArray[np.bool_]:
        """The test and validation images of a given split whose group another part has seen."""
        blocks, parts = self.groups.blocks, self.parts
        is_trained, is_tested = (np.isin(blocks, blocks[parts == part]) for part in (0, 2))
        crosses: NDArray[np.bool_] = ((parts > 0) & is_trained) | ((parts == 1) & is_tested)
        return crosses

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
    signature: Floats  # To find near copies by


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

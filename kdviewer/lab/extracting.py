"""Learning a method's extractors and encoding images with them, through the disk cache."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

from kdviewer.core.arrays import Arrays
from kdviewer.core.threads import parallel_stream
from kdviewer.features.extractor import FeatureExtractor
from kdviewer.features.views import PartEncoder, PartInView, copies_needed
from kdviewer.lab.disk_cache import DiskCache, FeatureFile, cache_key
from kdviewer.lab.images import ImageList
from kdviewer.progress import Progress, Steps, mapped_steps


@dataclass(frozen=True, eq=False)
class Extraction:
    """Extractors with what each has learned from the training images."""

    extractors: Sequence[FeatureExtractor]
    learned: list[Arrays]
    train: ImageList
    cache: DiskCache

    def features(
        self, stage: str, parts: list[PartInView], files: ImageList
    ) -> Steps[list[FeatureFile]]:
        """Each part's features. Images are read once, for all the parts that the cache lacks."""
        total = len(files.indices)
        keys = {
            part: cache_key(
                self.extractors[part.extractor].key, self.train.key, part.view, files.key
            )
            for part in parts
        }
        found: dict[PartInView, FeatureFile] = {}
        while True:  # Another process may trim the cache between writing a file and opening it.
            for part in keys.keys() - found.keys():
                if opened := self.cache.features(keys[part], total):
                    found[part] = opened
            if not (missing := {part: key for part, key in keys.items() if part not in found}):
                return [found[part] for part in parts]
            yield Progress(stage, 0, total)
            yield from self._write(stage, missing, files, found)

    @cached_property
    def _encoder_of(self) -> Callable[[tuple[PartInView, ...]], PartEncoder]:
        """The test images reuse the training images' encoder, which is slow to make."""
        return lru_cache(1)(partial(PartEncoder, self.extractors, self.learned))

    def _write(
        self,
        stage: str,
        keys: dict[PartInView, str],
        files: ImageList,
        found: dict[PartInView, FeatureFile],
    ) -> Steps[None]:
        total = len(files.indices)
        encode = self._encoder_of(tuple(keys))
        batches = files.batches(max(copies_needed(part.view for part in keys).values()))
        with ExitStack() as stack:
            outputs = [
                stack.enter_context(
                    self.cache.writing_features(key, total, partial(found.__setitem__, part))
                )
                for part, key in keys.items()
            ]
            done = 0
            for matrices in parallel_stream(encode, batches):
                for output, rows in zip(outputs, matrices, strict=True):
                    output.write(rows.data)
                done += len(matrices[0])
                yield Progress(stage, done, total)


def learning_steps(
    extractors: Sequence[FeatureExtractor], train: ImageList, cache: DiskCache
) -> Steps[Extraction]:
    def memo(name: object, learn: Callable[[], Arrays]) -> Arrays:
        return cache.remember(cache_key(name, train.key), learn)

    learned, images = [], train.for_learning()
    for done, extractor in enumerate(extractors):
        key = cache_key(extractor.key, train.key)
        if (arrays := cache.arrays(key)) is None:
            stage = f"Learning {extractor.name}"
            shown = partial(replace, stage=stage, done=done, total=len(extractors))
            arrays = cache.keep(key, (yield from mapped_steps(shown, extractor.fit(images, memo))))
        learned.append(arrays)
    return Extraction(extractors, learned, train, cache)

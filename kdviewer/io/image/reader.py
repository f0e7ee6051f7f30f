"""The one reader: images of a set or of a call, with each decision taken once for them all."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.core.image import apply_gain, shrink
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError
from kdviewer.io.image.channels import chosen_channels
from kdviewer.io.image.files import Source, UnreadableImageError, raster_of, reading
from kdviewer.io.image.levels import Levels, common_range, peak_of, range_of
from kdviewer.io.image.picture import picture_of
from kdviewer.io.image.raster import UNBOUNDED, Contents, Raster
from kdviewer.params.declare import AUTO
from kdviewer.params.image import ImageParams

ANY_DEPTH = "any"  # For levels that were stored without the depth that they were fitted on
_MOST_FITTED = 500  # Images of each depth
_MOST_NAMED = 3
_PLANES: dict[int | str, str] = {
    "middle": "its middle plane",
    "max": "its maximum",
    "mean": "its mean",
}


@dataclass(frozen=True)
class Reading:
    """How a model's images were read. `levels` are by depth, the commonest first."""

    params: ImageParams = field(default_factory=ImageParams)
    levels: Mapping[str, Levels] = field(default_factory=dict)

    @property
    def main(self) -> Levels | None:
        return next(iter(self.levels.values()), None)

    @property
    def gain(self) -> float:
        return self.main.gain if self.main else 1.0


class Reader:
    """What `known` leaves open is decided from all the sources, once an image calls for it."""

    def __init__(
        self,
        sources: Sequence[Source],
        known: Reading,
        contents: Sequence[Contents] = (),
        full_size: bool = False,
    ) -> None:
        self._sources, self._known, self._params = sources, known, known.params
        self._max_size = None if full_size else known.params.max_size
        self._contents: dict[int, Contents | None] = dict(enumerate(contents))
        self._levels = dict(known.levels)
        self._lock = threading.RLock()
        self._is_data: bool | None = None
        # A lone image is looked at several times, and must not be decoded for each.
        self.raster = lru_cache(len(sources) == 1)(self._raster)
        self._lone_picture: tuple[tuple[float, float], Floats] | None = None

    def fit(self) -> Reading:
        """All the decisions, for reading other images as these are read."""
        contents = self._all_contents().values()
        depths = Counter(each.depth for each in contents)
        for depth, _ in depths.most_common():
            self.levels(next(each for each in contents if each.depth == depth))
        params = self._params
        if any(each.alpha_is_clear is not None for each in contents):
            params = params.updated({"alpha": "data" if self._alpha_is_data() else "opacity"})
        return Reading(params, dict(self._levels))

    def read(self, index: int) -> Floats:
        return self.read_with_size(index)[0]

    def read_with_size(self, index: int) -> tuple[Floats, tuple[int, int]]:
        """The image, and its height and width before it was shrunk."""
        raster = self.raster(index)
        levels = self.levels(raster.contents)
        return apply_gain(self._picture(index, raster, levels), levels.gain), raster.size

    def levels(self, contents: Contents) -> Levels:
        """Those of every image of this depth."""
        with self._lock:
            if contents.depth not in self._levels:
                self._levels[contents.depth] = self._levels.get(ANY_DEPTH) or self._fit(contents)
            levels = self._levels[contents.depth]
        if contents.container and (bits := self._params.bits) != AUTO:
            return replace(levels, depth_gain=2.0 ** max(contents.container - bits, 0))
        return levels

    def notes(self, only_guesses: bool = False) -> list[str]:
        """What was decided about the images seen so far: each decision once, with its count."""
        seen = {index: each for index, each in sorted(self._contents.items()) if each}
        affected = defaultdict(list)
        remarks_of = lru_cache(None)(
            lambda each: [*([] if only_guesses else self._remarks(each)), *self._guess(each)]
        )
        for index, contents in seen.items():
            for remark in remarks_of(contents):
                affected[remark].append(index)
        return [f"{text}{self._count(own, len(seen))}." for text, own in affected.items()]

    def _raster(self, index: int) -> Raster:
        raster = raster_of(self._sources[index], self._params, self._max_size)
        self._contents[index] = raster.contents
        return raster

    def _picture(self, index: int, raster: Raster, levels: Levels) -> Floats:
        span = levels.low, levels.high
        if self._lone_picture and self._lone_picture[0] == span:
            return self._lone_picture[1]
        with reading(self._sources[index]):
            image = picture_of(raster, self._params, levels, self._extra_is_data(raster.contents))
        image = image if self._max_size is None else shrink(image, self._max_size)
        if len(self._sources) == 1:
            self._lone_picture = span, image
        return image

    def _all_contents(self) -> dict[int, Contents]:
        """Those of the sources that can be read."""

        def look(index: int) -> None:
            try:
                self.raster(index)
            except UnreadableImageError:
                self._contents[index] = None

        with self._lock:
            parallel_map(look, [i for i in range(len(self._sources)) if i not in self._contents])
            return {i: each for i in range(len(self._sources)) if (each := self._contents[i])}

    def _extra_is_data(self, contents: Contents) -> bool:
        return contents.alpha_is_clear is not None and self._alpha_is_data()

    def _alpha_is_data(self) -> bool:
        if self._params.alpha != AUTO:
            return self._params.alpha == "data"
        if self._is_data is None:
            votes = Counter(each.alpha_is_clear for each in self._all_contents().values())
            self._is_data = votes[True] > votes[False]
        return self._is_data

    def _fit(self, contents: Contents) -> Levels:
        main = next(iter(self._levels.values()), None)
        if main and not contents.container and contents.depth.endswith("-bit"):
            return Levels(boost=main.boost)  # The file's type is its depth.
        own = {i: each for i, each in self._all_contents().items() if each.depth == contents.depth}
        sample = np.random.default_rng(0).permutation(list(own))[:_MOST_FITTED].tolist()
        levels = Levels()
        if contents.depth in UNBOUNDED and self._params.scale == "set":
            self._alpha_is_data()  # Decided now, as the threads below cannot take the lock.
            ranges = [each for each in parallel_map(self._range, sample) if each] or [(0, 1)]
            levels = Levels(*common_range(ranges, contents.depth == "float"))
        peak = peak_of(self._pictures(sample, levels))
        room = 2.0 ** (contents.container - 8) if contents.container else 1.0
        if main is None:
            if contents.container and self._params.bits != AUTO:
                depth_gain = 2.0 ** max(contents.container - self._params.bits, 0)
                return Levels(depth_gain=depth_gain, peak=min(peak * depth_gain, 1))
            return levels.fitted(peak, room)
        declared = {each.declared_bits for each in own.values()}
        if contents.container and 0 not in declared and max(declared) < contents.container:
            return Levels(depth_gain=2.0 ** (contents.container - max(declared)), boost=main.boost)
        # Floats may be the training files' own values, so they may need those files' gain.
        return levels.matched(peak, room if contents.container else main.depth_gain, main)

    def _range(self, index: int) -> tuple[float, float] | None:
        with suppress(InputError):  # Reading the image will report it.
            raster = self.raster(index)
            is_data = self._extra_is_data(raster.contents)
            return range_of(chosen_channels(raster, self._params.channels, is_data)[0])
        return None

    def _pictures(self, indices: list[int], levels: Levels) -> Iterator[Floats]:
        for index in indices:
            with suppress(UnreadableImageError):  # Reading the image will report it.
                yield self._picture(index, self.raster(index), levels)

    def _remarks(self, contents: Contents) -> Iterator[str]:
        yield from contents.remarks
        plane, levels = self._params.plane, self.levels(contents)
        if contents.n_planes > 1:
            used = _PLANES.get(plane, f"plane {plane}")
            yield f"A stack gives {used}; image.plane chooses another"
        if self._extra_is_data(contents):
            yield "A channel tagged as alpha is read as data; image.alpha overrides that"
        if self._params.channels == "all" and len(contents.channels) in (2, 3):
            colors = "red and green" if len(contents.channels) == 2 else "red, green and blue"
            yield f"The channels are taken as {colors}"
        if (levels.low, levels.high) != (0, 1):
            yield f"Black is {levels.low:g} and white is {levels.high:g}"
        if levels.gain != 1 and not self._is_odd(contents):
            yield f"Dim pixels are brightened {levels.gain:g}×"

    def _is_odd(self, contents: Contents) -> bool:
        return next(iter(self._levels)) not in (contents.depth, ANY_DEPTH)

    def _guess(self, contents: Contents) -> Iterator[str]:
        """The gain of files whose depth is not the usual one."""
        gain = self.levels(contents).gain
        if self._is_odd(contents) and (contents.depth != "array" or gain != self._known.gain):
            override = "; image.bits overrides it" * bool(contents.container)
            usual = next(iter(self._levels))
            yield (
                f"{contents.depth.capitalize()} images get a gain of {gain:g}, "
                f"apart from the set's {usual} ones{override}"
            )

    def _count(self, indices: list[int], total: int) -> str:
        if len(self._sources) == 1:
            return ""
        few = map(self._sources.__getitem__, indices) if len(indices) <= _MOST_NAMED else ()
        names = ", ".join(source.name for source in few if isinstance(source, Path))
        count = f"{len(indices):,} image{'s' * (len(indices) > 1)}"
        return f" ({count}{f': {names}' * bool(names and len(indices) < total)})"

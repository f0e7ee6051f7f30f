"""Why an image got its scores: how they fall when a part of it is left out of the features."""

import warnings
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import softmax

from kdviewer.core.arrays import Floats
from kdviewer.core.encoding.omitting import Masks
from kdviewer.core.threads import one_blas_thread, parallel_map, parallel_stream
from kdviewer.errors import InputError
from kdviewer.features.methods import parts_of
from kdviewer.features.views import ViewOmitter, parts_in
from kdviewer.io.image.files import as_sources
from kdviewer.io.image.reader import Reader
from kdviewer.lab.model import Model
from kdviewer.progress import Progress, Steps, finish

_STEPS_PER_SIDE = 16  # A window is two steps wide.
_LEAST_STEP = 2  # In patches. Leaving out fewer than 4×4 gives a noisy map.
_BLOCK = 5  # Windows are taken in squares of this side, which bounds the memory of their masks.
_STAGE = "Finding the evidence"

_omitters: WeakKeyDictionary[Model, list[ViewOmitter]] = WeakKeyDictionary()


class Evidence:
    """One image, at the working size, under one model. A label is a place in `model.classes`."""

    def __init__(self, model: Model, image: Floats) -> None:
        extractors = parts_of(model.method, model.params)
        parts = parts_in(extractors, model.views)
        self.image, self._classifier = image, model.classifier
        self.part_names = [extractor.title for extractor in extractors]
        # Each extractor's places among the classifier's parts, one for each of its views.
        self._places = [
            [place for place, part in enumerate(parts) if part.extractor == index]
            for index in range(len(extractors))
        ]
        with one_blas_thread():
            if model not in _omitters:
                _omitters[model] = [
                    ViewOmitter(extractor, learned, [parts[place].view for place in own])
                    for extractor, learned, own in zip(
                        extractors, model.learned, self._places, strict=True
                    )
                ]
            self._omits = [omitter(image) for omitter in _omitters[model]]
        self._whole = self._terms(np.zeros((1, *image.shape[:2]), bool))
        self.scores: Floats = self._scores(self._whole)[0]
        self.predicted = int(self.scores.argmax())

        # A whole number of strides puts equally many patches in each window.
        spacing = max(extractor.spacing for extractor in extractors)
        side = (image.shape[0] * image.shape[1]) ** 0.5
        self._step = spacing * max(_LEAST_STEP, round(side / _STEPS_PER_SIDE / spacing))
        self._falls: Floats | None = None

    def contributions(self) -> Floats:
        """(parts, classes): what each extractor adds, beyond what it does for an average image."""
        usual = [sum(map(self._classifier.usual_terms, own)) for own in self._places]
        return self.scores - self._each_replaced(np.array(usual)[:, None])[:, 0]

    def without(self, mask: Masks) -> Floats:
        """The classes' scores with the pixels of an (H, W) mask left out."""
        if mask.shape != self.image.shape[:2]:
            raise InputError(f"The mask's shape is {mask.shape}, not {self.image.shape[:2]}.")
        return np.asarray(self._scores(self._terms(mask[None].astype(bool)))[0])

    def map(self, label: int, size: tuple[int, int] | None = None) -> Floats:
        """(H, W): the fall in the label's log odds without the window around each pixel."""
        return self._spread(finish(self._fall_steps())[-1] @ self.odds_weights(label), size)

    def part_maps(self, label: int) -> Floats:
        """(parts, H, W): `map`, with the window left out of one extractor alone."""
        return self._spread(finish(self._fall_steps())[:-1] @ self.odds_weights(label))

    def odds_weights(self, label: int) -> Floats:
        """From changes of the scores to that of the label's log odds, to first order.

        Each other class counts as much as it is a rival in this image.
        """
        weights = -softmax(np.where(np.arange(len(self.scores)) == label, -np.inf, self.scores))
        weights[label] = 1
        return np.asarray(weights, np.float32)

    def steps(self) -> Steps["Evidence"]:
        """The slow work behind all maps, of all labels. Otherwise the first map does it."""
        yield from self._fall_steps()
        return self

    def _fall_steps(self) -> Steps[Floats]:
        """(parts and then all together, windows down, across, classes)."""
        if self._falls is None:
            down, across = (self._windows(length) for length in self.image.shape[:2])
            shape = len(self._omits) + 1, len(down), len(across), len(self.scores)
            falls = np.empty(shape, np.float32)
            blocks = list(product(_blocks(len(down)), _blocks(len(across))))

            def fill(block: tuple[slice, slice]) -> None:
                rows, cols = block
                masks = down[rows, None, :, None] & across[None, cols, None, :]
                terms = self._terms(masks.reshape(-1, *masks.shape[2:]))
                scores = np.concatenate([self._each_replaced(terms), self._scores(terms)[None]])
                falls[:, rows, cols] = (self.scores - scores).reshape(falls[:, rows, cols].shape)

            for done, _ in enumerate(parallel_stream(fill, blocks), 1):
                yield Progress(_STAGE, done, len(blocks))
            self._falls = falls
        return self._falls

    def _terms(self, masks: Masks) -> Floats:
        """(parts, masks, terms): what each extractor hands the classifier."""

        def of_part(index: int) -> Floats:
            rows = self._omits[index](masks)
            return np.asarray(sum(map(self._classifier.terms, self._places[index], rows)))

        return np.stack(parallel_map(of_part, range(len(self._omits))))

    def _scores(self, terms: Floats) -> Floats:
        return self._classifier.scores_from(terms.sum(axis=0))

    def _each_replaced(self, terms: Floats) -> Floats:
        """The scores with one extractor after another on these terms, and the rest on their own."""
        return self._classifier.scores_from(self._whole.sum(axis=0) - self._whole + terms)

    def _centres(self, length: int) -> Floats:
        """The windows' middles along one side."""
        return self._step * np.arange(1.0, max(2, -(-length // self._step)))

    def _windows(self, length: int) -> Masks:
        """(windows, length): the pixels of each window along one side."""
        return np.abs(np.arange(length) + 0.5 - self._centres(length)[:, None]) < self._step

    def _spread(self, falls: Floats, size: tuple[int, int] | None = None) -> Floats:
        """From the windows' middles to every pixel, linearly."""

        def weights(length: int, count: int) -> Floats:
            centres, pixels = self._centres(length), (np.arange(count) + 0.5) * length / count
            return np.array([np.interp(pixels, centres, one) for one in np.eye(len(centres))], "f4")

        shape = self.image.shape[:2]
        down, across = map(weights, shape, size or shape)
        with one_blas_thread():
            return np.asarray(down.T @ falls @ across)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def read_evidence(model: Model, source: Any) -> tuple[Evidence, tuple[int, int]]:
    """The evidence in an array or a file, and that image's own height and width."""
    reader = Reader(as_sources([source]), model.reading)
    image = reader.read(0)
    for note in reader.notes(only_guesses=True):
        warnings.warn(note, stacklevel=3)
    return Evidence(model, image), reader.raster(0).size

"""From features to a classifier whose scores are logits: their softmax gives the probabilities.

Each solver also scores training images as if it had not seen their groups, to calibrate on.
"""

from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.svm import classifiers
from kdviewer.core.svm.calibration import Calibration, fit_calibration
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.svm.folds import draw_folds, held_out, is_taught
from kdviewer.core.svm.ridge import solve_ridge
from kdviewer.core.svm.solver import (
    EARLY_EPOCHS,
    MOST_EPOCHS,
    class_signs,
    linear_svm_epochs,
    solve_kernel_svm,
)
from kdviewer.core.threads import one_blas_thread
from kdviewer.lab.disk_cache import DiskCache, FeatureFile, cache_key
from kdviewer.lab.images import ImageList
from kdviewer.params.recognition import SvmParams
from kdviewer.progress import Progress, Steps

_STAGE = "Training the SVM"
_FEW_IMAGES = 500  # These get ten folds, and more get five.
_RIDGE_PENALTY = 0.05  # Over C
_CROWDING_PENALTY = 0.1
_ROWS = 128  # Held-out images that are read at once


@dataclass(frozen=True, eq=False)
class Fitting:
    """The labels to learn, and how."""

    images: ImageList
    svm: SvmParams
    cache: DiskCache

    @property
    def labels(self) -> Ints:
        return self.images.dataset.labels[self.images.indices]

    @property
    def groups(self) -> Ints:
        return self.images.dataset.groups.blocks[self.images.indices]

    @property
    def signs(self) -> Floats:
        return class_signs(self.labels, len(self.images.dataset.classes))

    @property
    def crowding(self) -> Floats:
        """How many times the median class's size each image's class has, and at least 1.

        They count for less, or a large class would bend the fit more than calibration can mend.
        """
        counts = np.bincount(self.labels)
        return np.maximum(counts[self.labels] / median_low(counts[counts > 0]), 1)

    def svm_on_gram(
        self, parts: list[FeatureFile], weights: list[float]
    ) -> Steps[LinearClassifier | KernelClassifier]:
        kernel, c, signs = self.svm.kernel, self.svm.get("c") / self.crowding, self.signs
        joined, scales = yield from self._joined(parts, weights, kernel)
        gram = classifiers.kernel_from(kernel, joined, self.svm.gamma)
        count = 10 if len(gram) <= _FEW_IMAGES else 5
        folds, unseen = draw_folds(self.labels, self.groups, count), np.zeros_like(signs)
        taught = is_taught(self.labels, folds)
        for fold in np.unique(folds[taught]).tolist():
            yield Progress(_STAGE, fold, count + 1)
            own, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            rows = gram[rest]
            solved = solve_kernel_svm(rows.take(rest, axis=1), signs.take(rest, axis=1), c[rest])
            with one_blas_thread():  # Once woken, its threads would spin during the next fold.
                unseen[:, own] = solved @ (rows.take(own, axis=1) + 1)
        yield Progress(_STAGE, count, count + 1)
        coefficients = solve_kernel_svm(gram, signs, c)
        classifier = KernelClassifier(kernel, self.svm.gamma, parts, scales, coefficients)
        classifier = classifier.calibrated(fit_calibration(unseen.T[taught], self.labels[taught]))
        return classifier.as_linear() if kernel == "linear" else classifier

    def streaming_svm(
        self, parts: list[FeatureFile], weights: list[float]
    ) -> Steps[LinearClassifier]:
        yield Progress(_STAGE, 0, MOST_EPOCHS)
        means, variances = zip(*map(classifiers.mean_and_variance, parts), strict=True)
        scales = list(map(classifiers.part_scale, np.divide(weights, sum(weights)), variances))
        late, c = held_out(self.labels, self.groups, 10), self.svm.get("c") / self.crowding
        epochs = linear_svm_epochs(parts, means, scales, self.signs, c, late)
        for done, epoch in enumerate(epochs, 1):
            yield Progress(_STAGE, done, MOST_EPOCHS)
            classifier = LinearClassifier(epoch.weights, epoch.bias)
            if done == EARLY_EPOCHS:
                calibration = self._calibration_on(late, classifier, parts)
        usual = np.array(list(map(np.matmul, classifier.weights, means)), np.float32)
        return replace(classifier, usual=usual).calibrated(calibration)

    def ridge(self, parts: list[FeatureFile], weights: list[float]) -> Steps[LinearClassifier]:
        gram, scales = yield from self._joined(parts, weights, "linear")
        yield Progress("Training the classifier", 0, 1)
        coefficients, residuals = self._solve_ridge(gram)
        signs, taught = self.signs, is_taught(self.labels, self.groups)
        calibration = fit_calibration((signs.T - residuals)[taught], self.labels[taught])
        classifier = KernelClassifier(
            "linear", 1, parts, scales, coefficients.T, signs.mean(axis=1)
        )
        return classifier.calibrated(calibration).as_linear()

    def ridge_error(self, parts: list[FeatureFile], weights: list[float]) -> Steps[float]:
        """The squared error on images whose group is left out, with all classes counting alike."""
        gram, _ = yield from self._joined(parts, weights, "linear")
        residuals = self._solve_ridge(gram)[1]
        return float(
            np.mean(np.vecdot(residuals, residuals) / np.bincount(self.labels)[self.labels])
        )

    def _solve_ridge(self, gram: Floats) -> tuple[Floats, Floats]:
        targets = self.signs.T
        penalty = _RIDGE_PENALTY / self.svm.get("c") + _CROWDING_PENALTY * (self.crowding - 1)
        return solve_ridge(gram, targets - targets.mean(axis=0), penalty, self.groups)

    def _calibration_on(
        self, held: Ints, classifier: LinearClassifier, parts: list[FeatureFile]
    ) -> Calibration:
        held = held[np.isin(self.labels[held], np.delete(self.labels, held))]
        scores = np.empty((len(held), len(classifier.bias)), np.float32)
        for start in range(0, len(held), _ROWS):
            rows = slice(start, start + _ROWS)
            scores[rows] = classifier.scores([part[held[rows]] for part in parts])
        return fit_calibration(scores, self.labels[held])

    def _joined(
        self, parts: list[FeatureFile], weights: list[float], kernel: str
    ) -> Steps[tuple[Floats, Floats]]:
        """The sum of the parts' comparisons, and the scale of each in it."""
        joined, scales = np.zeros((len(self.labels),) * 2, np.float32), []
        for part, weight in zip(parts, weights, strict=True):
            comparisons = yield from self._compare(part, kernel)
            size = classifiers.typical_size(kernel, comparisons)
            scales.append(classifiers.part_scale(weight / sum(weights), size))
            joined += scales[-1] * comparisons
        return joined, np.array(scales, np.float32)

    def _compare(self, part: FeatureFile, kernel: str) -> Steps[Floats]:
        key = cache_key(part.key, kernel)
        if found := self.cache.arrays(key):
            return found["comparisons"]
        comparisons = np.zeros((part.shape[0],) * 2, np.float32)
        slabs = classifiers.column_slabs(part)
        for done, slab in enumerate(slabs):
            yield Progress("Comparing training images", done, len(slabs))
            columns = part[:, slab]
            comparisons += classifiers.compare(kernel, columns, columns)
        self.cache.keep(key, {"comparisons": comparisons})
        return comparisons

    def on_sample(self, size: int) -> "Fitting":
        """About `size` of the images, evenly from all classes."""
        labels, random = self.labels, np.random.default_rng(0)
        classes = np.unique(labels)
        each = max(3, size // len(classes))
        taken = [random.permutation(self.images.indices[labels == k])[:each] for k in classes]
        return replace(self, images=replace(self.images, indices=np.sort(np.concatenate(taken))))

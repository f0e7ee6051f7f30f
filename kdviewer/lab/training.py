"""From training files to a model: learn each part, extract its features, fit the classifier."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.svm import classifiers
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.svm.solver import MOST_EPOCHS, class_signs, linear_svm_epochs, solve_kernel_svm
from kdviewer.core.threads import parallel_stream
from kdviewer.errors import InputError
from kdviewer.features.auto import settle
from kdviewer.features.extractors import Extract, FeatureExtractor, TrainingData
from kdviewer.features.methods import parts_of
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.folder import LabelledFolder
from kdviewer.lab.disk_cache import Arrays, DiskCache, FeatureFile, cache_key
from kdviewer.lab.images import ImageFiles
from kdviewer.lab.model import Model
from kdviewer.params.recognition import SvmParams
from kdviewer.progress import Progress, Steps

MOST_FOR_GRAM = 8000  # Training images. With more, the linear SVM streams and the others refuse.


@dataclass(frozen=True, eq=False)
class _Fitted:
    part: FeatureExtractor
    key: str
    arrays: Arrays


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    features: list[list[FeatureFile]]  # For each list of images, the training one first, by part.


def training_steps(
    folder: LabelledFolder,
    method: str,
    params: MethodParams,
    train: Ints | None = None,
    cache: DiskCache | None = None,
) -> Steps[Model]:
    """Train on the images at the indices `train`; by default on all that are not in test/."""
    if train is None:
        everything = np.arange(len(folder.paths))
        train = everything if folder.is_test is None else everything[~folder.is_test]
    trained = yield from train_and_extract(folder, method, params, [train], cache or DiskCache())
    return trained.model


def train_and_extract(
    folder: LabelledFolder, method: str, params: MethodParams, lists: list[Ints], cache: DiskCache
) -> Steps[Trained]:
    """Train on the first list of images. The others only have their features extracted."""
    parts, train = parts_of(method), lists[0]
    files = ImageFiles(folder, train, params.image.max_size).with_own_gain()
    for part in parts:
        params = part.settle(params, files.images)
    params = settle(params, folder.sizes[train], len(folder.classes))
    _check(parts, params, len(train))
    try:
        learned = yield from _learn(parts, TrainingData(files, params, cache))
        features = []
        for index, indices in enumerate(lists):
            chosen = ImageFiles(folder, indices, files.max_size, files.gain)
            stage = "Encoding test images" if index else "Encoding training images"
            features.append((yield from _extract(stage, learned, params, chosen, cache)))
        signs = class_signs(folder.labels[train], len(folder.classes))
        weights = [part.weight(params) for part in parts]
        classifier: LinearClassifier | KernelClassifier
        if len(train) > MOST_FOR_GRAM:
            classifier = yield from _fit_streaming(features[0], weights, signs, params.svm)
        else:
            classifier = yield from _fit_on_gram(features[0], weights, signs, params.svm, cache)
    finally:
        cache.trim()
    arrays = [part.arrays for part in learned]
    return Trained(Model(method, params, folder.classes, files.gain, arrays, classifier), features)


def _check(parts: Sequence[FeatureExtractor], params: MethodParams, n_images: int) -> None:
    for part in parts:
        part.check(params)
    if params.svm.kernel != "linear" and n_images > MOST_FOR_GRAM:
        raise InputError(
            f"The {params.svm.kernel} SVM trains on at most {MOST_FOR_GRAM:,} images, not "
            f"{n_images:,}. Use the linear one, or fewer training images."
        )


def _learn(parts: Sequence[FeatureExtractor], training: TrainingData) -> Steps[list[_Fitted]]:
    learned = []
    for done, part in enumerate(parts):
        key = training.key(part, part.paths)
        arrays = training.cache.arrays(key)
        if arrays is None:
            yield Progress(f"Learning {part.name}", done, len(parts))
            arrays = training.cache.keep(key, part.learn(training))
        learned.append(_Fitted(part, key, arrays))
    return learned


def _extract(
    stage: str,
    learned: Sequence[_Fitted],
    params: MethodParams,
    files: ImageFiles,
    cache: DiskCache,
) -> Steps[list[FeatureFile]]:
    """Each part's features. Images are read once, for all the parts that the cache lacks."""
    total = len(files.indices)
    keys = {cache_key(part.key, files.key): part for part in learned}
    found = {key: features for key in keys if (features := cache.features(key, total))}
    while missing := [key for key in keys if key not in found]:
        yield Progress(stage, 0, total)
        extractors = [keys[key].part.extractor(params, keys[key].arrays) for key in missing]
        yield from _write(stage, dict(zip(missing, extractors, strict=True)), files, cache)
        found |= {key: features for key in missing if (features := cache.features(key, total))}
    return [found[key] for key in keys]


def _write(
    stage: str, extractors: dict[str, Extract], files: ImageFiles, cache: DiskCache
) -> Steps[None]:
    def extract_all(batch: Sequence[Floats]) -> list[Floats]:
        images = list(batch)
        return [np.ascontiguousarray(extract(images), "f4") for extract in extractors.values()]

    with ExitStack() as stack:
        outputs = [stack.enter_context(cache.writing_features(key)) for key in extractors]
        done = 0
        for parts in parallel_stream(extract_all, files.batches()):
            for output, rows in zip(outputs, parts, strict=True):
                output.write(rows.data)
            done += len(parts[0])
            yield Progress(stage, done, len(files.indices))


def _fit_on_gram(
    parts: list[FeatureFile], weights: list[float], signs: Floats, svm: SvmParams, cache: DiskCache
) -> Steps[LinearClassifier | KernelClassifier]:
    joined, scales = np.zeros((signs.shape[1],) * 2, np.float32), []
    for part, weight in zip(parts, weights, strict=True):
        comparisons = yield from _compare(part, svm.kernel, cache)
        size = classifiers.typical_size(svm.kernel, comparisons)
        scales.append(classifiers.part_scale(weight / sum(weights), size))
        joined += scales[-1] * comparisons
    yield Progress("Training the SVM", 0, 1)
    gram = classifiers.kernel_from(svm.kernel, joined, svm.gamma)
    coefficients = solve_kernel_svm(gram, signs, svm.or_usual("c"))
    classifier = KernelClassifier(
        svm.kernel, svm.gamma, parts, np.array(scales, "f4"), coefficients
    )
    return classifier.as_linear() if svm.kernel == "linear" else classifier


def _compare(part: FeatureFile, kernel: str, cache: DiskCache) -> Steps[Floats]:
    key = cache_key(part.key, kernel)
    if found := cache.arrays(key):
        return found["comparisons"]
    comparisons = np.zeros((part.shape[0],) * 2, np.float32)
    slabs = classifiers.column_slabs(part)
    for done, slab in enumerate(slabs):
        yield Progress("Comparing training images", done, len(slabs))
        columns = part[:, slab]
        comparisons += classifiers.compare(kernel, columns, columns)
    cache.keep(key, {"comparisons": comparisons})
    return comparisons


def _fit_streaming(
    parts: list[FeatureFile], weights: list[float], signs: Floats, svm: SvmParams
) -> Steps[LinearClassifier]:
    yield Progress("Training the SVM", 0, MOST_EPOCHS)
    means, variances = zip(*map(classifiers.mean_and_variance, parts), strict=True)
    shares = np.divide(weights, sum(weights))
    scales = list(map(classifiers.part_scale, shares, variances))
    for done, epoch in enumerate(linear_svm_epochs(parts, means, scales, signs, svm.or_usual("c"))):
        yield Progress("Training the SVM", done + 1, MOST_EPOCHS)
        classifier = LinearClassifier(epoch.weights, epoch.bias)
    return classifier

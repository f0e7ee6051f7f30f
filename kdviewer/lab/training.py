"""From training files to a model: learn each part, extract its features, fit the classifier."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from math import prod

import numpy as np

from kdviewer.core.arrays import Arrays, Floats, Ints
from kdviewer.core.svm import classifiers
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.svm.solver import MOST_EPOCHS, class_signs, linear_svm_epochs, solve_kernel_svm
from kdviewer.core.threads import parallel_stream
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.features.extractor import FeatureExtractor, Transform
from kdviewer.features.methods import parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.image.reader import Reading
from kdviewer.lab.disk_cache import DiskCache, FeatureFile, cache_key
from kdviewer.lab.images import ImageList
from kdviewer.lab.model import Model
from kdviewer.params.recognition import SvmParams
from kdviewer.progress import Progress, Steps, mapped_steps

MOST_FOR_GRAM = 8000  # Training images. With more, the linear SVM streams and the others refuse.


@dataclass(frozen=True, eq=False)
class _Fitted:
    part: FeatureExtractor
    key: str
    learned: Arrays


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    features: list[list[FeatureFile]]  # For each list of images, the training one first, by part.


def training_steps(
    dataset: Dataset,
    method: str,
    params: MethodParams,
    train: Ints | None = None,
    cache: DiskCache | None = None,
) -> Steps[Model]:
    """Train on the images at the indices `train`; by default on all that are not in test/."""
    if train is None:
        everything = np.arange(len(dataset.labels))
        train = everything if dataset.is_test is None else everything[~dataset.is_test]
    trained = yield from train_and_extract(dataset, method, params, [train], cache or DiskCache())
    classifier = trained.model.classifier
    if isinstance(classifier, KernelClassifier):  # The model must outlive the cache's files.
        classifier = replace(classifier, supports=[part[:] for part in classifier.supports])
    return replace(trained.model, classifier=classifier)


def train_and_extract(
    dataset: Dataset, method: str, params: MethodParams, lists: list[Ints], cache: DiskCache
) -> Steps[Trained]:
    """Train on the first list of images. The others only have their features extracted."""
    train = ImageList(dataset, lists[0], Reading(params.image)).fitted()
    params = params.model_copy(update={"image": train.reading.params})
    params = resolve_auto(params, train.facts, paths_used(method))
    parts = parts_of(method, params)
    _check(parts, params.svm, len(train.indices))
    try:
        fitted = yield from _fit_parts(parts, train, cache)
        features = []
        for index, indices in enumerate(lists):
            stage = "Encoding test images" if index else "Encoding training images"
            images = replace(train, indices=indices)
            features.append((yield from _extract(stage, fitted, images, cache)))
        signs = class_signs(dataset.labels[train.indices], len(dataset.classes))
        weights = [prod(map(params.get, part.weight_paths)) for part in parts]
        classifier: LinearClassifier | KernelClassifier
        if len(train.indices) > MOST_FOR_GRAM:
            classifier = yield from _fit_streaming(features[0], weights, signs, params.svm)
        else:
            classifier = yield from _fit_on_gram(features[0], weights, signs, params.svm, cache)
    finally:
        cache.trim()
    learned = [part.learned for part in fitted]
    return Trained(
        Model(method, params, dataset.classes, train.reading.levels, learned, classifier), features
    )


def _check(parts: Sequence[FeatureExtractor], svm: SvmParams, n_images: int) -> None:
    for part in parts:
        part.check()
    if svm.kernel != "linear" and n_images > MOST_FOR_GRAM:
        raise InputError(
            f"The {svm.kernel} SVM trains on at most {MOST_FOR_GRAM:,} images, not "
            f"{n_images:,}. Use the linear one, or fewer training images."
        )


def _fit_parts(
    parts: Sequence[FeatureExtractor], train: ImageList, cache: DiskCache
) -> Steps[list[_Fitted]]:
    def memo(name: object, learn: Callable[[], Arrays]) -> Arrays:
        return cache.remember(cache_key(name, train.key), learn)

    fitted, images = [], train.for_learning()
    for done, part in enumerate(parts):
        key = cache_key(part.key, train.key)
        if (learned := cache.arrays(key)) is None:
            shown = partial(replace, stage=f"Learning {part.name}", done=done, total=len(parts))
            learned = yield from mapped_steps(shown, part.fit(images, memo))
            cache.keep(key, learned)
        fitted.append(_Fitted(part, key, learned))
    return fitted


def _extract(
    stage: str, fitted: Sequence[_Fitted], files: ImageList, cache: DiskCache
) -> Steps[list[FeatureFile]]:
    """Each part's features. Images are read once, for all the parts that the cache lacks."""
    total = len(files.indices)
    keys = {cache_key(part.key, files.key): part for part in fitted}
    found = {key: features for key in keys if (features := cache.features(key, total))}
    while missing := [key for key in keys if key not in found]:
        yield Progress(stage, 0, total)
        transformers = {key: keys[key].part.transformer(keys[key].learned) for key in missing}
        yield from _write(stage, transformers, files, cache)
        found |= {key: features for key in missing if (features := cache.features(key, total))}
    return [found[key] for key in keys]


def _write(
    stage: str, transformers: dict[str, Transform], files: ImageList, cache: DiskCache
) -> Steps[None]:
    def extract_all(batch: Sequence[Floats]) -> list[Floats]:
        images = list(batch)
        return [np.ascontiguousarray(extract(images), "f4") for extract in transformers.values()]

    with ExitStack() as stack:
        outputs = [stack.enter_context(cache.writing_features(key)) for key in transformers]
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
    coefficients = solve_kernel_svm(gram, signs, svm.get("c"))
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
    for done, epoch in enumerate(linear_svm_epochs(parts, means, scales, signs, svm.get("c"))):
        yield Progress("Training the SVM", done + 1, MOST_EPOCHS)
        classifier = LinearClassifier(epoch.weights, epoch.bias)
    return classifier

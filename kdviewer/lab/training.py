"""From training files to a model: learn the extractors, choose views, fit the classifier."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from kdviewer.core.arrays import Ints
from kdviewer.core.svm.classifiers import KernelClassifier, LinearClassifier
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.features.auto import resolve_auto
from kdviewer.features.described import KeptSets
from kdviewer.features.encoded import EncodedDescriptors
from kdviewer.features.methods import adapts, parts_of, paths_used
from kdviewer.features.params import MethodParams
from kdviewer.features.views import View, parts_in
from kdviewer.io.dataset.dataset import Dataset
from kdviewer.io.formats import MAX_NPZ_BYTES
from kdviewer.io.image.reader import Reading
from kdviewer.lab import adapting
from kdviewer.lab.disk_cache import DiskCache, FeatureFile
from kdviewer.lab.extracting import Extraction, learning_steps
from kdviewer.lab.familiar.memory import remembering_steps
from kdviewer.lab.fitting import Fitting
from kdviewer.lab.images import ImageList
from kdviewer.lab.model import Model
from kdviewer.params.declare import AUTO
from kdviewer.progress import Steps

MOST_FOR_GRAM = 8000  # Training images. With more, the linear SVM streams and the others refuse.
_MOST_FOR_ONE_THREAD = 600  # Training images


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    features: list[list[FeatureFile]]  # For each list of images, the training one first, by part.
    weights: list[float]  # Of the parts


def training_steps(
    dataset: Dataset,
    method: str,
    params: MethodParams,
    train: Ints | None = None,
    cache: DiskCache | None = None,
) -> Steps[Model]:
    """Train on the images at the indices `train`; by default on all that are not in test/."""
    plan = _Plan.of(dataset, method, params, dataset.outside_test if train is None else train)
    plan.check_model_size()
    with blas_threads_for(plan.train.indices):
        trained = yield from plan.steps([], cache or DiskCache(), KeptSets())
        memory = yield from remembering_steps(plan.train, trained.features[0], trained.weights)
    model = trained.model
    classifier = model.classifier
    if isinstance(classifier, KernelClassifier):  # The model must outlive the cache's files.
        classifier = replace(classifier, supports=[part[:] for part in classifier.supports])
    return replace(model, classifier=classifier, memory=memory)


def train_and_extract(
    dataset: Dataset,
    method: str,
    params: MethodParams,
    lists: list[Ints],
    cache: DiskCache,
    described: KeptSets | None = None,
) -> Steps[Trained]:
    """Train on the first list of images. The others only have their features extracted."""
    plan = _Plan.of(dataset, method, params, lists[0])
    return (yield from plan.steps(lists[1:], cache, described or KeptSets()))


def blas_threads_for(train: Ints) -> AbstractContextManager[object]:
    """Few images make small products, after which BLAS's idle threads spin in the way of ours."""
    return one_blas_thread() if len(train) <= _MOST_FOR_ONE_THREAD else nullcontext()


def possible_views(method: str, symmetry: str, n_images: int) -> list[View]:
    """The views among which a method chooses, given so many training images."""
    if not adapts(method) and symmetry == AUTO:
        return [View()]
    views = adapting.candidate_views(symmetry)
    if adapts(method) and n_images <= MOST_FOR_GRAM:
        return views
    return [view for view in views if not (view.half or view.whole)]


@dataclass(frozen=True, eq=False)
class _Plan:
    """All that is settled before anything is learned."""

    method: str
    params: MethodParams
    train: ImageList
    views: list[View]

    @classmethod
    def of(cls, dataset: Dataset, method: str, params: MethodParams, indices: Ints) -> "_Plan":
        train = ImageList(dataset, indices, Reading(params.image.reading)).fitted()
        settled = {f"image.{name}": value for name, value in train.reading.params.flat().items()}
        views = possible_views(method, params.image.symmetry, len(indices))
        if not adapts(method):
            settled["image.symmetry"] = views[0].symmetry
        params = resolve_auto(params.updated(settled), train.facts, paths_used(method))
        for extractor in parts_of(method, params):
            extractor.check()
        if params.svm.kernel != "linear" and len(indices) > MOST_FOR_GRAM:
            raise InputError(
                f"The {params.svm.kernel} SVM trains on at most {MOST_FOR_GRAM:,} images, not "
                f"{len(indices):,}. Use the linear one, or fewer training images."
            )
        return cls(method, params, train, views)

    @property
    def streams(self) -> bool:
        return len(self.train.indices) > MOST_FOR_GRAM

    def check_model_size(self) -> None:
        """Refuse a model that may not fit its file, whichever views it comes to hold."""
        extractors, is_linear = (
            parts_of(self.method, self.params),
            self.params.svm.kernel == "linear",
        )
        parts = parts_in(extractors, self.views[:1] if self.streams else self.views)
        n_features = sum(extractors[index].n_features(view.whole) for index, view in parts)
        n_rows = len(self.train.dataset.classes if is_linear else self.train.indices)
        if (size := 4 * n_rows * n_features) > MAX_NPZ_BYTES:
            ways = ["the linear SVM"] * (not is_linear)
            ways += ["--image.symmetry none"] * (
                self.params.image.symmetry == AUTO and not self.streams
            )
            raise InputError(
                f"The model could take {size / 2**30:,.1f} GiB ({n_features:,} features for each "
                f"of {n_rows:,} {'classes' if is_linear else 'images'}), too large to save: the "
                f"limit is {MAX_NPZ_BYTES / 2**30:g} GiB. Use {', '.join([*ways, 'fewer words'])} "
                "or a plainer method."
            )

    def steps(
        self, others: Sequence[Ints], cache: DiskCache, described: KeptSets
    ) -> Steps[Trained]:
        extractors, train = parts_of(self.method, self.params), self.train
        if train.is_of_small_set:
            extractors = [
                replace(each, described=described) if isinstance(each, EncodedDescriptors) else each
                for each in extractors
            ]
        fitting = Fitting(train, self.params.svm, cache)
        try:
            extraction = yield from learning_steps(extractors, train, cache)
            shares, hmp_factor = yield from self._choose(extraction, fitting)
            weights = adapting.part_weights(extractors, shares, hmp_factor)
            parts = [*weights]
            features = [(yield from extraction.features("Encoding training images", parts, train))]
            for indices in others:
                images = replace(train, indices=indices)
                features.append(
                    (yield from extraction.features("Encoding test images", parts, images))
                )
            classifier = yield from self._fit(fitting, features[0], [*weights.values()])
        finally:
            cache.trim()  # Features that are in use stay readable, as their files are held open.
        classes, levels = train.dataset.classes, train.reading.levels
        model = Model(
            self.method, self.params, classes, levels, extraction.learned, classifier, shares
        )
        return Trained(model, features, [*weights.values()])

    def _choose(
        self, extraction: Extraction, fitting: Fitting
    ) -> Steps[tuple[dict[View, float], float]]:
        """Each view's share, and the factor of HMP's weight."""
        if not adapts(self.method):
            return {self.views[0]: 1.0}, 1.0
        if self.streams:
            view = yield from adapting.pick_view(self.views, extraction, fitting)
            return {view: 1.0}, adapting.HMP_IN_STREAM
        shares = yield from adapting.blend_views(self.views, extraction, fitting)
        return shares, adapting.HMP_IN_BLEND

    def _fit(
        self, fitting: Fitting, parts: list[FeatureFile], weights: list[float]
    ) -> Steps[LinearClassifier | KernelClassifier]:
        if self.streams:
            return fitting.streaming_svm(parts, weights)
        if adapts(self.method) and self.params.svm.kernel == "linear":
            return fitting.ridge(parts, weights)
        return fitting.svm_on_gram(parts, weights)

"""Routines that kdviewer has of its own, beside the library calls that could replace them."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import cdist
from skimage.feature import hog
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC

import kdviewer as kd
from benchmarks.timing import Row, best_time
from kdviewer.core.encoding.codebook import kmeans, sample_descriptors
from kdviewer.core.encoding.fisher import learn_mixture, with_places
from kdviewer.core.kdes.dense import describe_grid
from kdviewer.core.kdes.histograms import histogram_filters
from kdviewer.core.svm.distances import l1_distances
from kdviewer.core.svm.solver import class_signs, solve_kernel_svm
from kdviewer.core.threads import parallel_map
from kdviewer.io.samples import PHOTOS


def _mixtures() -> Iterator[Row]:
    photos = [kd.read_image(kd.photo_path(name)) for name in PHOTOS]
    sets = [with_places(each) for each in kd.KernelDescriptor(stride=4).transform(photos)]
    for count in 51, 256:
        samples = sample_descriptors(sets, 300 * count, 0)
        mixture = learn_mixture(samples, count, 64)
        points = (samples - mixture.origin) @ mixture.axes
        points /= points.std(axis=0)  # Its one floor for all variances then acts as ours do.

        def theirs(points: np.ndarray = points, count: int = count) -> None:
            # The same start and the same six rounds, in float32.
            start = {"means_init": kmeans(points, count), "init_params": "random_from_data"}
            with warnings.catch_warnings(action="ignore"):
                GaussianMixture(
                    count, covariance_type="diag", reg_covar=0.01, max_iter=6, tol=0, **start
                ).fit(points)

        ours = best_time(partial(learn_mixture, samples, count, 64))
        yield Row(f"A mixture of {count} Gaussians", ours, best_time(theirs), "scikit-learn")


def rows() -> Iterator[Row]:
    yield from _mixtures()
    paths = sorted(kd.set_path("fashion").glob("*/*"))
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    features = kd.ImageClassifier("kdes-g").fit(paths, labels).transform(paths)
    grey, bank = kd.to_grey(kd.working_image(kd.photo_path(), 300)), histogram_filters(16, False)
    threads = Parallel(2, prefer="threads")
    pairs = {
        ("SVM on 600 images", "liblinear"): (
            lambda: solve_kernel_svm(features @ features.T, class_signs(labels, 10), 10),
            lambda: LinearSVC(C=10).fit(features, labels),
        ),
        ("L1 distances among 600 images", "scipy"): (
            lambda: l1_distances(features, features),
            lambda: cdist(features, features, "cityblock"),
        ),
        ("HOG, 300×300", "scikit-image"): (
            lambda: describe_grid(grey, bank, 8),
            lambda: hog(grey, 8, (8, 8), (2, 2)),
        ),
        ("Handing 9 small jobs to threads", "joblib"): (
            lambda: parallel_map(np.sqrt, [grey] * 9),
            lambda: threads(map(delayed(np.sqrt), [grey] * 9)),
        ),
    }
    for (work, peer), (ours, theirs) in pairs.items():
        yield Row(work, best_time(ours), best_time(theirs), peer)

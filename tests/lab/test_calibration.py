import numpy as np
import pytest
from hard_set import QUICK

import kdviewer as kd
from kdviewer.lab import training


def noisy_stripes(counts, seed):
    """Classes that overlap, so that a classifier can lean towards one."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(counts)), counts)
    rows, cols = np.indices((20, 20))
    angles = 0.4 * labels + random.normal(0, 0.2, len(labels))
    waves = [np.sin(rows * np.cos(a) + cols * np.sin(a) + random.uniform(0, 7)) for a in angles]
    return [np.clip(0.5 + 0.15 * w + random.normal(0, 0.1, w.shape), 0, 1) for w in waves], labels


@pytest.mark.parametrize(
    ("method", "changes", "most_for_gram"),
    [
        ("kdes-g", {}, 8000),
        ("kdes-g", {"svm.kernel": "laplacian"}, 8000),
        ("kdes-g", {}, 10),
        ("best", {"image.symmetry": "none"}, 8000),
    ],
)
def test_more_images_of_one_class_do_no_harm(method, changes, most_for_gram, monkeypatch):
    monkeypatch.setattr(training, "MOST_FOR_GRAM", most_for_gram)
    (images, labels), (new, truth) = noisy_stripes([20, 300, 20], 0), noisy_stripes([100] * 3, 1)
    few = np.r_[:40, 320:340]
    model = kd.ImageClassifier(method, QUICK | changes)

    balanced = model.fit([images[i] for i in few], labels[few]).score(new, truth)
    probabilities = model.fit(images, labels).predict_proba(new)

    accuracy = np.mean(probabilities.argmax(axis=1) == truth)
    assert accuracy > balanced - 0.04  # Chance alone moves it by about 0.02.
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.15)


@pytest.mark.parametrize("method", ["hog", "best"])
def test_groups_keep_a_model_from_trusting_what_it_has_only_memorised(method):
    random, groups = np.random.default_rng(0), np.arange(80) // 4
    labels, specimens = groups % 2, random.random((20, 20, 20))
    images = [np.clip(specimens[g] + random.normal(0, 0.1, (20, 20)), 0, 1) for g in groups]
    model = kd.ImageClassifier(method, QUICK | {"image.symmetry": "none"})

    def confidence(groups):
        return model.fit(images, labels, groups).predict_proba(images).max(axis=1).mean()

    assert confidence(groups) < confidence(None) - 0.05

"""The same request gives the same features through every interface."""

import numpy as np
import pytest
from folders import read_folder
from hard_set import NEW, QUICK, TRAINING, write_hard_set
from PIL import Image
from sklearn.pipeline import make_pipeline

import kdviewer as kd
from kdviewer.cli import main
from kdviewer.features.methods import METHODS
from kdviewer.features.params import MethodParams
from kdviewer.io.image.sources import file_photo
from kdviewer.lab.disk_cache import DiskCache
from kdviewer.lab.training import train_and_extract
from kdviewer.pages.catalog import finished_frame, load_page
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.shared.codebook import CodebookSpec
from kdviewer.pages.shared.descriptors import dense, patch_descriptor
from kdviewer.pages.shared.examples import Examples
from kdviewer.progress import finish

IMAGES, LABELS = [kd.read_image(p) for p in TRAINING], [p.parent.name for p in TRAINING]


def adapting(kind):
    return kd.KernelDescriptor(kind, patch_size="auto", stride="auto")


@pytest.mark.parametrize(
    ("method", "steps"),
    [
        ("kdes-g", [adapting("gradient"), kd.EMK(n_words="auto", pyramid="auto")]),
        ("fisher", [adapting("gradient"), kd.FisherVector("auto")]),
        ("hkdes", [adapting("gradient"), kd.HierarchicalDescriptor(n_words="auto")]),
        ("hmp", [kd.HMP(n_atoms=30, n_patches=2000)]),
    ],
)
def test_the_lab_the_classifier_and_the_stage_estimators_agree(method, steps, tmp_path):
    changes = {"hmp.n_atoms": 30, "hmp.n_patches": 2000}
    dataset, everything = read_folder(write_hard_set(tmp_path / "set")), np.arange(len(IMAGES))
    params, cache = MethodParams().updated(changes), DiskCache(tmp_path / "cache")

    in_lab = finish(train_and_extract(dataset, method, params, [everything], cache)).features[0]
    by_stages = make_pipeline(*steps).fit_transform(IMAGES, LABELS)
    by_classifier = kd.ImageClassifier(method, changes).fit_transform(IMAGES, LABELS)

    # Whole rows are compared, as the signed root magnifies the rounding of single values near zero.
    for found, parts in (by_stages, in_lab[:1]), (by_classifier, in_lab):
        expected = np.hstack([part[:] for part in parts])
        errors = np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)
        assert errors.max() < 0.01


@pytest.mark.parametrize("method", METHODS)
def test_the_classifier_trains_what_the_command_trains(method, tmp_path, monkeypatch):
    flags = [f"--{path}={value}" for path, value in QUICK.items()]
    folder, out = write_hard_set(tmp_path / "set"), tmp_path / "model.npz"
    main(["train", str(folder), "--method", method, "--out", str(out), *flags])
    trained = kd.load_model(out)

    for number, images in enumerate((IMAGES, TRAINING)):
        monkeypatch.setenv("KDVIEWER_CACHE", str(tmp_path / f"cache{number}"))
        fitted = kd.ImageClassifier(method, QUICK).fit(images, LABELS)

        assert fitted.params_ == trained.params_
        np.testing.assert_allclose(
            fitted.decision_function(NEW), trained.decision_function(NEW), atol=1e-4
        )


def test_the_page_the_command_and_the_estimator_describe_a_dim_image_alike(tmp_path):
    path, out = tmp_path / "dim.png", tmp_path / "out.npz"
    Image.fromarray((4095 * kd.to_grey(IMAGES[0])).astype(np.uint16)).save(path)
    inputs = PageInputs(DEFAULTS.updated({"gradient.gamma": 7}), file_photo(path))

    main(["describe", str(path), "--gradient.gamma", "7", "--out", str(out)])

    on_page, estimator = (
        dense(inputs.working(), patch_descriptor(inputs), 8),
        kd.KernelDescriptor(gamma=7),
    )
    np.testing.assert_array_equal(np.load(out)["descriptors_0"], on_page)
    np.testing.assert_array_equal(estimator.describe(kd.working_image(path, 300)), on_page)
    assert np.linalg.norm(estimator.describe(kd.read_image(path))) < np.linalg.norm(on_page) / 2


def test_a_page_learns_the_estimators_words_at_every_patch_scale():
    inputs = PageInputs(DEFAULTS.updated({"patch.scales": 2, "words.count": 10}))
    sets = kd.KernelDescriptor(patch_size=(16, 24)).transform(
        [each.pixels for each in Examples().images()]
    )

    expected = kd.EMK(n_words=10).fit(sets).vocabulary_.words

    np.testing.assert_allclose(CodebookSpec.of(inputs).codebook().words, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("page", "path", "remark"),
    [
        ("descriptors", "patch.scales", "Patch scales: shown at 1, not 3."),
        ("hkdes", "hkdes.layers", "Layers: shown at 2, not 3."),
        ("hmp", "hmp.layers", "Layers: shown at 2, not 3."),
    ],
)
def test_a_page_says_what_it_overrides(page, path, remark):
    def remark_of(changes):
        return finished_frame(load_page(page), PageInputs(DEFAULTS.updated(QUICK | changes))).remark

    assert remark in remark_of({path: 3})
    assert "shown at" not in remark_of({})

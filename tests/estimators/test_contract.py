"""What scikit-learn, and users' editors, expect of every estimator."""

import doctest
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import docstring_parser
import numpy as np
import pytest
from hard_set import QUICK, TRAINING
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

import kdviewer as kd

IMAGES = [kd.read_image(path)[:24, :24] for path in TRAINING]
LABELS = [path.parent.name for path in TRAINING]
DESCRIPTOR = kd.KernelDescriptor(patch_size=8, stride=4, n_components=20)
SETS = DESCRIPTOR.transform(IMAGES)
LEARNERS = [
    (kd.EMK(n_words=8), SETS),
    (kd.FisherVector(3, dimensions=4), SETS),
    (kd.HierarchicalDescriptor(n_words=8, n_components=30), SETS),
    (kd.HMP(n_atoms=10, patch_atoms=8, n_patches=500, max_iter=1, window=2), IMAGES),
    (kd.ImageClassifier("kdes-g+hog", QUICK), IMAGES),
]
ESTIMATORS = [DESCRIPTOR, kd.KSVD(), *(estimator for estimator, _ in LEARNERS)]


def named(value):
    return type(value).__name__


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=named)
def test_scikit_learns_checks_of_arguments_and_tags(estimator):
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_mixin_order,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    ):
        check(named(estimator), estimator)
    assert get_tags(estimator).input_tags.two_d_array == isinstance(estimator, kd.KSVD)
    assert get_tags(estimator).requires_fit == (estimator is not DESCRIPTOR)


@pytest.mark.parametrize(("estimator", "data"), LEARNERS, ids=named)
def test_fitting_names_the_features_changes_no_argument_and_survives_pickling(estimator, data):
    fitted = clone(estimator)
    with pytest.raises(NotFittedError):
        fitted.transform(X=data)
    with pytest.raises(NotFittedError):
        fitted.get_feature_names_out()

    features = fitted.fit(X=data, y=LABELS).transform(X=data)

    assert fitted.get_params() == estimator.get_params()
    assert len(set(fitted.get_feature_names_out())) == features.shape[1]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(data), features)


@pytest.mark.parametrize(("estimator", "data"), LEARNERS[:-1], ids=named)
def test_random_state_takes_all_three_forms(estimator, data):
    def features(state):
        return clone(estimator).set_params(random_state=state).fit_transform(data)

    seeded = [features(np.random.RandomState(seed)) for seed in (1, 1, 2)]

    np.testing.assert_array_equal(*seeded[:2])
    assert not np.allclose(*seeded[1:])
    assert features(None).shape == features(3).shape


def test_a_pipelines_memory_holds_descriptors_and_no_images(tmp_path):
    def fitted():
        steps = DESCRIPTOR, kd.EMK(n_words=8), "passthrough"
        return make_pipeline(*steps, memory=str(tmp_path)).fit(IMAGES)

    first = fitted()
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("output.pkl"))
    again = fitted()

    assert SETS[0].vectors.tobytes() in stored
    assert IMAGES[0].tobytes() not in stored
    assert len(list(tmp_path.rglob("output.pkl"))) == 2
    np.testing.assert_array_equal(again.transform(IMAGES), first.transform(IMAGES))
    assert len(again[:2].get_feature_names_out()) == 8 * 21


def test_auto_adapts_to_the_training_images_and_needs_them():
    descriptor = kd.KernelDescriptor(patch_size="auto", stride="auto")
    with pytest.raises(NotFittedError, match="auto"):
        descriptor.transform(IMAGES)

    emk = kd.EMK(n_words="auto", pyramid="auto").fit(descriptor.fit_transform(IMAGES))

    assert descriptor.describe(np.zeros((100, 100))).shape[:2] == (47, 47)
    assert (emk.params_["words.count"], emk.params_["emk.pyramid"]) == (200, 3)
    assert descriptor.fit([np.zeros((300, 300))]).patch_size_ == 16


@pytest.mark.parametrize("public", [*map(type, ESTIMATORS), kd.omp], ids=lambda p: p.__name__)
def test_the_docstring_describes_every_argument_and_its_example_runs(public):
    parsed = docstring_parser.parse(public.__doc__, docstring_parser.Style.NUMPYDOC)
    described = {each.arg_name: each for each in parsed.params if each.args[0] == "param"}
    arguments = inspect.signature(public).parameters

    assert list(described) == list(arguments)
    for name, each in described.items():
        assert each.type_name
        assert each.description
        if arguments[name].default is not inspect.Parameter.empty:
            assert each.default.strip('"') == str(arguments[name].default)
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, "", None, None)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0


def test_an_editor_sees_the_types_of_public_names(tmp_path):
    code = "import kdviewer as kd\nreveal_type(kd.load_model('m.npz'))\nkd.EMK(gamma='high')"
    (tmp_path / "program.py").write_text(code)

    command = [sys.executable, "-m", "mypy", tmp_path / "program.py"]
    printed = subprocess.run(
        command, capture_output=True, text=True, cwd=Path(kd.__file__).parents[1]
    ).stdout

    assert 'Revealed type is "kdviewer.estimators.classifier.ImageClassifier"' in printed
    assert 'Argument "gamma" to "EMK" has incompatible type' in printed

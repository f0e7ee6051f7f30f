"""Behaviour that no redesign may change unnoticed."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from folders import read_folder
from hard_set import NEW, QUICK, write_hard_set

from kdviewer.features.methods import paths_used
from kdviewer.features.params import MethodParams
from kdviewer.lab.model_file import load_model
from kdviewer.lab.training import training_steps
from kdviewer.params.declare import declaration, parameters_of
from kdviewer.params.image import READING_PATHS
from kdviewer.progress import finish

STORED = Path(__file__).parents[1] / "stored" / "models"
RECORDED = json.loads((STORED / "scores.json").read_text())

# The method and the other values under which each group, or single parameter, has an effect.
CONTEXTS = {
    "color": ("kdes-c", {}),
    "shape": ("kdes-s", {}),
    "hkdes": ("hkdes", {}),
    "fisher": ("fisher", {}),
    "hmp": ("hmp", {}),
    "hmp.search": ("hmp", {"hmp.n_atoms": 100}),
    "emk.iterations": ("kdes-g", {"emk.encoder": "cksvd"}),
    "svm.gamma": ("kdes-g", {"svm.kernel": "laplacian"}),
    "svm.color_weight": ("kdes-a", {}),
    "svm.fisher_weight": ("kdes-g+fisher", {}),
    "svm.hmp_weight": ("kdes-g+hmp", {}),
}


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder = read_folder(write_hard_set(tmp_path_factory.mktemp("hard")))
    return cache(lambda method, params: finish(training_steps(folder, method, params)))


def other_values(path, value):
    declared = declaration(MethodParams, path)
    if declared.choices:
        return [choice for choice in declared.choices if choice not in (value, "auto")]
    half = declared.kind(value / 2)
    return [half if declared.low <= half < value else value + 1]


# Those for reading need other files, and are tested in test_reading.py.
@pytest.mark.parametrize("path", [p for p in parameters_of(MethodParams) if p not in READING_PATHS])
def test_every_parameter_changes_the_scores(path, train):
    method, context = CONTEXTS.get(path) or CONTEXTS.get(path.split(".")[0], ("kdes-g", {}))
    params = MethodParams().updated(QUICK | context)
    model = train(method, params)

    assert path in paths_used(method)
    for value in other_values(path, model.params.get(path)):
        changed = train(method, params.updated({path: value}))
        assert np.abs(changed.scores(NEW) - model.scores(NEW)).max() > 2e-3, value


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_model_gives_its_recorded_scores(name):
    # Choosing an atom or a word is a close call now and then, which the processor's rounding tips.
    tolerance = 0.03 if name in ("best", "hmp", "bow-intersection") else 1e-3

    scores = load_model(STORED / f"{name}.npz").scores(NEW)

    np.testing.assert_allclose(scores, RECORDED[name], atol=tolerance)


def test_a_method_does_not_list_weights_that_cancel_out():
    def weights(method):
        return [path for path in paths_used(method) if path.endswith("_weight")]

    assert weights("kdes-g") == weights("kdes-c") == weights("fisher") == weights("hmp") == []
    assert weights("kdes-a+hmp") == ["svm.color_weight", "svm.hmp_weight"]

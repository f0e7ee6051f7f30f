from collections import deque
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from tiny_sets import QUICK

from kdviewer.features.params import MethodParams
from kdviewer.pages.lab.scores import panel_plot
from kdviewer.tuning.experiments import synthetic as waves
from kdviewer.tuning.experiments.catalog import EXPERIMENTS, experiment_steps, points_of
from kdviewer.tuning.tuner import Tuner

SMALL_HMP = {"hmp.patch_atoms": 8, "hmp.n_atoms": 24, "hmp.n_patches": 300, "hmp.iterations": 1}
SMALL = MethodParams().updated({**QUICK, **SMALL_HMP, "hkdes.n_components": 20})


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_curve_of_an_experiment_is_scored_and_drawn(
    name, load, executor, monkeypatch, tmp_path
):
    monkeypatch.setattr(waves, "PER_CLASS", 4)
    monkeypatch.setenv("KDVIEWER_CACHE", str(tmp_path))
    data = load(splits=1)
    panels = [  # Each curve's far end, to be quick
        replace(panel, curves={label: curve[-1:] for label, curve in panel.curves.items()})
        for panel in EXPERIMENTS[name].panels(SMALL, data)
    ]

    with closing(Tuner.open(data, executor)) as tuner:
        last = deque(experiment_steps(tuner, panels), maxlen=1)[0]

    assert [last.results[point].error for point in points_of(panels)] == [""] * len(
        points_of(panels)
    )
    assert len(last.trials) == last.total == len(executor.jobs)
    for panel in panels:
        drawn = [s for s in panel_plot(panel, last.results).series if s.interval is not None]
        assert [len(series.y) for series in drawn] == list(map(len, panel.curves.values()))


@pytest.mark.parametrize("n_features", waves.FEATURE_COUNTS)
def test_the_wave_sets_are_equally_hard_for_an_ideal_observer(n_features):
    shifts = waves.class_shifts(n_features)
    down, across = waves.frequencies().astype(int).T
    spectra = np.fft.fft2(waves.wave_images(n_features))[..., down, across]
    strengths = np.log(np.abs(spectra)).reshape(-1, len(down))
    strengths -= strengths.mean(axis=1, keepdims=True)
    labels = np.arange(waves.N_CLASSES).repeat(waves.PER_CLASS)

    assert (np.count_nonzero(shifts, axis=1) == n_features).all()
    assert shifts @ shifts.T == pytest.approx(np.eye(waves.N_CLASSES) * 1.225**2)
    assert cross_val_score(NearestCentroid(), strengths, labels).mean() == pytest.approx(
        0.96, abs=0.03
    )

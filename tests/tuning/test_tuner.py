import os
import shutil
import sqlite3
from collections import deque
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
import pytest
from PIL import Image
from tiny_sets import write_stripes

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.io.dataset.groups import members_of
from kdviewer.lab.evaluation import evaluation_steps
from kdviewer.lab.splits import draw_splits
from kdviewer.params.recognition import Splitting
from kdviewer.params.tuning import Budget, Holdout
from kdviewer.progress import finish
from kdviewer.tuning import jobs
from kdviewer.tuning.data import Data
from kdviewer.tuning.estimate import duration, seconds_for
from kdviewer.tuning.history import earlier_trials
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import best_of, count_looks
from tests.tuning.sweeping import sweep_steps


def plan(base, *texts, **budget):
    return Sweep(base, tuple(map(Range.parse, texts)), Budget(**budget) if budget else None)


def run(data, sweep, executor, study=None):
    return deque(sweep_steps(data, sweep, executor, study), maxlen=1)[0].trials


def test_trials_see_no_test_image_and_only_the_best_is_tested(load, base, executor):
    data = load()

    trials = run(data, plan(base, "gradient.gamma=0.01,5", "svm.c=0.001,10"), executor)

    reserved, best = set(data.reserved.test), best_of(trials)
    for job in executor.jobs[:-1]:
        assert not any(reserved & {*split.train, *split.test} for split in job.args[1])
    assert len(trials) == 4
    assert [trial for trial in trials if trial.test] == [best]
    splits = draw_splits(data.folder, Splitting())
    plain = finish(evaluation_steps(data.folder, "kdes-g", best.setting.params, splits))
    assert best.test.balanced_accuracy == plain.balanced_accuracy


def test_duplicates_stay_together_and_a_subset_keeps_its_sides(folder, load):
    for index in range(5):
        shutil.copy(folder / "flat" / f"{index}.png", folder / "flat" / f"copy{index}.png")

    data, quick = load(splits=5), load(subset=4)

    groups = members_of(data.folder.groups.ids)
    assert len(groups) == 5
    for split in data.reserved, *data.validation, *quick.validation:
        assert not any({*g} & {*split.train} and {*g} & {*split.test} for g in groups)
    assert set(quick.reserved.train) < set(data.reserved.train)
    assert set(quick.reserved.test) <= set(data.reserved.test)


def test_unchanged_stages_are_reused(load, base, executor, tmp_path, monkeypatch):
    monkeypatch.setenv("KDVIEWER_CACHE", str(tmp_path / "cache"))
    data = load()
    run(data, plan(base), executor)
    monkeypatch.setattr("kdviewer.features.encoders.base.learn_words", None)
    executor.stages.clear()

    assert all(trial.validation for trial in run(data, plan(base, "svm.c=0.1,1"), executor))
    assert not [stage for stage in executor.stages if stage.startswith(("Encoding", "Learning"))]
    assert all(trial.validation for trial in run(data, plan(base, "emk.gamma=1,4"), executor))


def test_a_stopped_sweep_resumes_and_a_longer_list_extends_it(load, base, executor, tmp_path):
    data, study = load(), tmp_path / "it's 100%?.db"
    with closing(sweep_steps(data, plan(base, "svm.c=1,2,3"), executor, study)) as updates:
        next(update for update in updates if len(update.trials) == 2)
    executor.jobs.clear()

    trials = run(data, plan(base, "svm.c=2,3,4"), executor, study)

    assert [trial.setting.values["svm.c"] for trial in trials] == [1, 2, 3, 4]
    assert [job.args[0].values["svm.c"] for job in executor.jobs[:-1]] == [3, 4]
    assert kd.read_trials(study) == list(trials)
    executor.jobs.clear()
    assert run(data, plan(base, "svm.c=2,3,4"), executor, study) == trials
    assert not executor.jobs


def test_a_failed_trial_is_recorded_and_the_rest_go_on(load, base, executor, tmp_path):
    data, sweep = load(), plan(base, "kpca.n_components=9000,5")

    failed, scored = run(data, sweep, executor, tmp_path / "s.db")

    assert "625" in failed.error
    assert scored.test
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{tmp_path / 's.db'}")
    assert [trial.state.name for trial in study.trials] == ["FAIL", "COMPLETE"]
    assert study.best_params["kpca.n_components"] == 5
    run(data, sweep, executor, tmp_path / "s.db")
    assert len(executor.jobs) == 3


def test_a_failure_by_accident_is_tried_again(load, base, executor, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "evaluation_steps", lambda *_, **__: np.empty(2**60, np.uint8))
        [failed] = run(load(), plan(base), executor)

    assert "MemoryError" in failed.error
    assert run(load(), plan(base), executor)[0].validation


def test_a_study_refuses_other_data_and_settings(folder, load, base, executor, tmp_path):
    study, sweep = tmp_path / "s.db", plan(base, "svm.c=1")
    run(load(), sweep, executor, study)
    before = study.read_bytes()

    for data, other, words in (
        (load(seed=1), sweep, "seed = 0, not 1"),
        (load(), plan(base.with_values({"emk.gamma": 3.0}), "svm.c=1"), "emk.gamma = .*, not 3.0"),
        (load(), plan(base, "emk.gamma=1"), "varied = svm.c, not emk.gamma"),
    ):
        with pytest.raises(InputError, match=words):
            run(data, other, executor, study)
    changed = folder / "flat" / "0.png"
    status = changed.stat()
    Image.open(changed).rotate(90).save(changed)
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match="other images"):
        run(load(), sweep, executor, study)
    assert study.read_bytes() == before


def test_a_moved_folder_keeps_its_study(folder, load, base, executor, tmp_path):
    data = load()
    trials = run(data, plan(base), executor, tmp_path / "s.db")

    moved = finish(type(data).steps(folder.rename(tmp_path / "moved"), data.holdout))

    assert run(moved, plan(base), executor, tmp_path / "s.db") == trials


def test_a_file_removed_mid_run_stops_it_and_blames_no_trial(
    folder, load, base, executor, tmp_path
):
    updates = sweep_steps(load(), plan(base, "gradient.gamma=1,2"), executor, tmp_path / "s.db")
    next(update for update in updates if update.trials)
    (folder / "flat" / "0.png").unlink()

    with pytest.raises(InputError, match="changed during the run"):
        list(updates)
    assert len(kd.read_trials(tmp_path / "s.db")) == 1


def test_files_that_are_not_studies_are_left_alone(load, base, executor, tmp_path):
    (tmp_path / "notes.db").write_text("Some notes")
    with closing(sqlite3.connect(tmp_path / "own.db")) as database:
        database.execute("CREATE TABLE birds (name)")

    for path in tmp_path / "notes.db", tmp_path / "own.db":
        before = path.read_bytes()
        with pytest.raises(InputError, match="not a kdviewer study"):
            run(load(), plan(base), executor, path)
        assert path.read_bytes() == before


def test_the_stored_study_opens(tmp_path):
    stored = Path(shutil.copy(Path(__file__).parents[1] / "stored" / "study.db", tmp_path))

    scored, failed = kd.read_trials(stored)

    assert scored.setting.values["kpca.n_components"] == 5
    assert len(scored.validation.accuracies) == 2
    assert scored.test
    assert "625" in failed.error
    with closing(sqlite3.connect(stored)) as database, database:
        newer = "replace(value_json, '\"version\": 1', '\"version\": 99')"
        database.execute(f"UPDATE study_user_attributes SET value_json = {newer}")
    with pytest.raises(InputError, match="newer kdviewer"):
        kd.read_trials(stored)


def test_a_resumed_search_takes_the_same_steps(load, base, executor, tmp_path):
    data, search = load(splits=1), plan(base, "svm.c=0.001:100:log", "emk.pyramid=2,3", trials=11)
    whole = run(data, search, executor, tmp_path / "whole.db")
    with closing(sweep_steps(data, search, executor, tmp_path / "cut.db")) as updates:
        next(update for update in updates if len(update.trials) == 9)
    executor.jobs.clear()

    resumed = run(data, search, executor, tmp_path / "cut.db")

    assert len({trial.setting for trial in whole}) == 11
    assert [trial.setting for trial in resumed] == [trial.setting for trial in whole]
    assert len(executor.jobs) == 2 + 1


def test_a_search_ends_when_time_or_settings_run_out(load, base, executor):
    data, brief = load(splits=1), plan(base, "svm.c=0.001:100:log", minutes=0.002)

    trials = run(data, brief, executor)
    executor.jobs.clear()

    assert 1 <= len(trials) < 100
    assert run(data, brief, executor) == trials
    assert not executor.jobs
    assert len(run(data, plan(base, "svm.c=1,2,3", trials=50), executor)) == 3


def test_estimates_follow_the_work(load, base):
    data = load()

    assert seconds_for(load(splits=4), base) == pytest.approx(2 * seconds_for(data, base))
    assert seconds_for(data, base.with_values({"words.count": 1000})) > seconds_for(data, base)
    assert list(map(duration, (0.2, 42, 600))) == ["about 1 s", "about 40 s", "about 10 min"]


def test_runs_from_before_a_new_image_are_kept_apart(folder, load, base, executor):
    trials = run(load(), plan(base, "svm.c=1,2"), executor)
    assert earlier_trials(load()) == []

    shutil.copy(write_stripes(folder.parent / "more", seed=1) / "flat/0.png", folder / "flat/x.png")

    assert earlier_trials(load()) == list(trials)
    assert count_looks(trials) == 1
    assert earlier_trials(load(seed=1)) == []


def test_a_version_1_study_goes_on_with_its_own_splits(tmp_path, executor):
    stored = Path(shutil.copy(Path(__file__).parents[1] / "stored" / "resumable.db", tmp_path))
    folder, [first] = write_stripes(tmp_path / "set"), kd.read_trials(stored)
    sweep = plan(first.setting, "svm.c=1,2")

    again, new = run(finish(Data.steps(folder, Holdout())), sweep, executor, stored)

    assert kd.read_trials(stored) == [first, again, new]
    assert [trial.is_outdated for trial in (first, again, new)] == [True, False, False]
    assert new.validation.images == first.validation.images
    grouped = finish(Data.steps(folder, Holdout(groups=r"\d")))
    with pytest.raises(InputError, match="one group on both sides"):
        run(grouped, plan(first.setting, "svm.c=3,4"), executor, stored)

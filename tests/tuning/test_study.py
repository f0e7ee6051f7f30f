import os
import shutil
import sqlite3
import subprocess
import sys
from collections import deque
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from tiny_sets import QUICK_FLAGS, write_stripes

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.io.source_code import SCORING_SOURCES
from kdviewer.progress import finish
from kdviewer.tuning import study_file
from kdviewer.tuning.data import Data
from kdviewer.tuning.experiments.synthetic import write_waves
from kdviewer.tuning.history import earlier_trials
from kdviewer.tuning.study import Study, default_study_path
from kdviewer.tuning.sweeps import Sweep
from kdviewer.tuning.trials import Trial
from tests.tuning.sweeping import sweep_steps


@pytest.fixture
def sweep(load, base, executor):
    def trials(study=None):
        return list(deque(sweep_steps(load(), Sweep(base, ()), executor, study))[-1].trials)

    return trials


@pytest.mark.parametrize("is_named", [False, True])
def test_other_code_scores_again_but_another_version_number_does_not(
    sweep, load, executor, tmp_path, monkeypatch, is_named
):
    named = tmp_path / "s.db" if is_named else None
    [old] = sweep(named)
    monkeypatch.setattr("kdviewer.tuning.study.version", lambda _: "99")
    assert (sweep(named), len(executor.jobs)) == ([old], 2)
    for module in "study", "trials":
        monkeypatch.setattr(f"kdviewer.tuning.{module}.SCORING_CODE", "upgraded")

    [new] = sweep(named)

    assert len(executor.jobs) == 4
    assert kd.read_trials(named or default_study_path(load())) == [old, new]
    assert (old.is_outdated, new.is_outdated) == (True, False)
    assert old.test
    assert new.test


def test_the_scoring_sources_hold_all_that_a_trial_imports_and_no_window():
    root = Path(kd.__file__).parent
    program = "import sys, kdviewer.tuning.jobs\nfor name, m in [*sys.modules.items()]:\n"
    program += "    if name.startswith('kdviewer.'): print(m.__file__)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    counted = {path for pattern in SCORING_SOURCES for path in root.glob(pattern)}

    assert {Path(path) for path in loaded} - counted == {root / "tuning" / "__init__.py"}
    assert not {path.relative_to(root).parts[0] for path in counted} & {"gui", "pages", "cli"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:-4096] + bytes(4096),
        lambda data: data.replace(b'"accuracies"', bytes(12)),
    ],
    ids=["cut", "zeroed", "last page", "trial"],
)
def test_a_damaged_study_is_set_aside_unless_the_user_named_it(sweep, load, tmp_path, damage):
    sweep()
    path, named = default_study_path(load()), tmp_path / "named.db"
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    sweep(named)
    named.write_bytes(own := damage(named.read_bytes()))

    with closing(Study.default(load())) as study:
        [aside] = path.parent.glob("*.damaged")
        assert str(aside) in study.notes[0]
    assert aside.read_bytes() == damaged
    assert sweep()[0].test
    with pytest.raises(InputError, match="damaged"):
        sweep(named)
    assert named.read_bytes() == own


def test_a_locked_study_is_not_taken_for_damaged(sweep, load, monkeypatch):
    trials, path = sweep(), default_study_path(load())
    monkeypatch.setattr(study_file, "_connect", lambda path: sqlite3.connect(path, timeout=0))

    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked"):
            Study.default(load())

    assert sweep() == trials


def test_two_who_find_no_study_end_up_sharing_one(load, base, monkeypatch):
    data, draft, opened = load(), study_file._new_study, []

    def overtaken(identity):
        monkeypatch.setattr(study_file, "_new_study", draft)
        opened.append(Study.default(data))
        return draft(identity)

    monkeypatch.setattr(study_file, "_new_study", overtaken)
    opened.append(Study.default(data))
    for c, study in enumerate(opened, 1):
        with closing(study):
            study.add(Trial(base.with_values({"svm.c": c}), error="None tried"))

    assert len(kd.read_trials(default_study_path(data))) == 2


def test_two_sweeps_at_once_finish_where_no_folder_of_theirs_can_be_written(folder, tmp_path):
    (blocked := tmp_path / "file").touch()
    places = {"KDVIEWER_CACHE": blocked / "c", "KDVIEWER_STATE": blocked / "s", "TMPDIR": tmp_path}
    environment = os.environ | {name: str(path) for name, path in places.items()}
    command = [sys.executable, "-m", "kdviewer", "sweep", folder, "--vary=svm.c=1,2", *QUICK_FLAGS]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    for process in [subprocess.Popen(command, env=environment, **options) for _ in range(2)]:
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        assert "Chosen on validation" in output
        assert errors.count("cannot be written") == 1
    [shared] = tmp_path.glob("kdviewer-*/studies/*.db")
    assert len(kd.read_trials(shared)) == 2


def test_runs_outlast_a_move_and_then_a_new_image(sweep, folder, load, tmp_path):
    trials, holdout = sweep(), load().holdout
    moved = folder.rename(tmp_path / "moved")
    Study.default(finish(Data.steps(moved, holdout))).close()
    shutil.copy(write_stripes(tmp_path / "more", seed=1) / "flat/0.png", moved / "flat/x.png")

    assert earlier_trials(finish(Data.steps(moved, holdout))) == trials


def test_a_file_replaced_by_one_of_its_size_and_time_is_noticed(folder, load, tmp_path):
    path, other = folder / "flat" / "x.bmp", tmp_path / "x.bmp"
    Image.new("L", (20, 20), 10).save(path)
    before, status = load().folder, path.stat()
    Image.new("L", (20, 20), 200).save(other)
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(path)

    assert load().folder.digest != before.digest
    with pytest.raises(InputError, match="changed during the run"):
        before.check_unchanged(before.paths.index(path))


def test_a_damaged_generated_image_is_written_again(tmp_path):
    write_waves(tmp_path, 1)
    good = (path := tmp_path / "class-1" / "00.png").read_bytes()
    path.write_bytes(good[:100])

    write_waves(tmp_path, 1)

    assert path.read_bytes() == good

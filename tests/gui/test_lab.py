import contextlib
import csv
import io
import json
import shlex
import shutil
import threading
import time
from dataclasses import replace

import driving
import psutil
import pytest
from driving import go_to
from file_names import TAG
from PyQt6.QtCore import QPoint, QPointF
from PyQt6.QtWidgets import QApplication
from tiny_sets import QUICK, write_stripes

from kdviewer.cli import main
from kdviewer.figures.typeset import typeset
from kdviewer.gui.lab import experiments_tab
from kdviewer.lab.model_file import load_model
from kdviewer.tuning.sweeps import Sweep
from kdviewer.workspace.state import State

CLASSES = f"{TAG}x", "=1+1", "it's"


@pytest.fixture
def folder(tmp_path):
    root = write_stripes(tmp_path / "my $set", CLASSES, seed=int.from_bytes(tmp_path.name.encode()))
    (root / "it's" / "broken.png").write_text("Not an image")
    shutil.copy(root / "it's" / "0.png", root / "it's" / "twin.png")
    return root


@pytest.fixture
def window(make_window, folder):
    return make_window(replace(State().with_values(QUICK), page="lab", folder=folder))


@pytest.fixture
def lab(window):
    return window.pages.view


def texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def click_row(table, row):
    driving.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())


def click_plot(card, x, y):
    view = card.view
    driving.click(view.viewport(), view.mapFromScene(view.box.mapViewToScene(QPointF(x, y))))


def test_the_first_opening_shows_a_finished_run_of_a_bundled_set(make_window):
    lab = make_window(replace(State().with_values(QUICK), page="lab")).pages.view

    assert {row[0] for row in texts(lab.runs.table)} == {"pixels", "hog", "kdes-g"}
    assert lab.grid.figures["confusion"].heat.values.shape == (6, 6)
    assert lab.grid.figures["images"].tiles
    equation = lab.explanation().equation
    assert f"{100 * lab.numbers[0].value:.1f}" in equation[-1].latex
    assert all(typeset(term.latex).width for term in equation)


def test_a_folder_is_summarised_but_not_run_and_its_images_open(window, lab, folder, settle):
    tab = lab.data

    assert lab.tab is tab
    assert not lab.session.trials
    assert [row[:2] for row in texts(tab.classes)[1:]] == [
        [f"{TAG}x", "10"],
        ["=1+1", "10"],
        ["it's", "11"],
    ]
    skipped, copies = texts(tab.problems)
    assert "broken.png" in skipped[0]
    assert "twin.png" in copies[1]

    (folder / "=1+1" / "0.png").unlink()
    driving.click(tab.again)
    settle()
    click_row(tab.classes, 2)
    settle()
    pictures = lab.grid.cards["images"].view
    assert len(pictures.places()) == 9
    driving.click(pictures, pictures.places()[0].area.center().toPoint())
    settle()
    assert window.store.state.page == "descriptors"
    assert window.store.state.inputs.photo.path == folder / "=1+1" / "1.png"


def test_a_bad_folder_or_value_gets_a_message(window, lab, tmp_path, settle):
    driving.enter(lab.settings.boxes["splits"], "0")
    assert "splits must be" in window.banner.message
    driving.enter(go_to(lab, lab.sweep).form.rows[0].high, "0.1")
    driving.click(lab.sweep.starter.button)
    assert "must rise" in window.banner.message

    driving.drop(window, write_stripes(tmp_path / "one", ["alone"]))
    settle()
    assert "only the class alone" in window.banner.message
    for tab in lab.tabs:
        assert go_to(lab, tab).trial is None


def test_results_are_shown_saved_and_kept_when_the_groups_change(lab, settle, answers, tmp_path):
    tab = go_to(lab, lab.runs)
    for control in tab.chips["hog"], tab.chips["kdes-g"], tab.starter.button, tab.test:
        driving.click(control)
        settle()
    answers.append(tmp_path / "images.csv")
    for control in tab.parts["test"], tab.export_images:
        driving.click(control)

    assert "on test" in lab.grid.figures["confusion"].title
    with (tmp_path / "images.csv").open(encoding="utf-8-sig") as file:
        parts = [row["part"] for row in csv.DictReader(file)]
    assert parts.count("test") == len(tab.trial.test.images)

    driving.enter(lab.settings.boxes["groups"], r"(\d)\.png")
    settle()
    assert [row[0] for row in texts(tab.table)] == ["pixels (earlier data)"]
    assert (tab.trial, lab.session.looks) == (None, 1)
    assert "10 groups, by the pattern" in go_to(lab, lab.data).notes.text()


def test_runs_of_other_code_are_listed_apart(lab, settle, monkeypatch):
    tab = go_to(lab, lab.runs)
    for control in tab.chips["hog"], tab.chips["kdes-g"], tab.starter.button:
        driving.click(control)
        settle()
    for module in "study", "trials":
        monkeypatch.setattr(f"kdviewer.tuning.{module}.SCORING_CODE", "upgraded")

    driving.click(tab.starter.button)
    settle()

    assert [row[0] for row in texts(tab.table)] == ["pixels", "pixels (earlier version)"]


def test_runs_compare_sort_apply_save_and_repeat(window, lab, settle, answers, tmp_path, capsys):
    driving.click(lab.data.go_on)
    tab = lab.runs
    for control in tab.chips["pixels"], tab.starter.button:
        driving.click(control)
    settle()
    driving.enter(lab.settings.form.main.controls["gradient.gamma"].box, "0.01")
    driving.click(tab.starter.button)
    settle()
    assert [(row[0], row[3]) for row in texts(tab.table)] == [
        ("kdes-g", "0.01"),
        ("kdes-g", "5"),
        ("hog", ""),
    ]

    click_row(tab.table, 1)
    assert [row.cells[3].color for row in tab.table.rows] == ["accent", "", ""]
    driving.click(tab.run_actions.apply)
    assert window.store.state.settings.gradient.gamma == 5
    header = tab.table.header
    driving.click(header.viewport(), QPoint(header.sectionViewportPosition(1) + 20, 8))
    scores = [row.cells[1].value for row in tab.table.rows]
    assert scores == sorted(scores, reverse=True)

    click_plot(lab.grid.cards["confusion"], 2, 2)
    settle()
    assert lab.grid.figures["images"].title == "it's labelled rightly"
    assert tab.trial.test is None
    driving.click(tab.test)
    settle()
    answers += [tmp_path / "model.npz", tmp_path / "runs.csv"]
    driving.click(tab.run_actions.save)
    settle()
    driving.click(tab.run_actions.export)
    assert load_model(tmp_path / "model.npz").classes == CLASSES
    with (tmp_path / "runs.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["balanced_accuracy"]) for row in csv.DictReader(file)] == scores

    driving.click(tab.run_actions.copy)
    words = shlex.split(QApplication.clipboard().text().removeprefix("& "))  # PowerShell begins so.
    main([*words[1:], "--json", "--study", str(tmp_path / "afresh.db")])
    [again] = json.loads(capsys.readouterr().out)
    assert again["balanced_accuracy"] == tab.trial.validation.balanced_accuracy
    assert again["test_balanced_accuracy"] == tab.trial.test.balanced_accuracy
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(lab.script(), {})
    printed = {name: float(text) for name, text in map(str.split, output.getvalue().splitlines())}
    assert printed == pytest.approx(driving.numbers(window))


def test_sweeps_draw_live_stop_resume_and_run_behind_other_pages(
    window, lab, settle, qtbot, monkeypatch
):
    stopped = threading.Event()

    def two_trials_until_stopped(sweep, *_):
        yield sweep.grid()[:2]
        stopped.wait(300)
        yield sweep.grid()[2:]

    tab = go_to(lab, lab.sweep)
    driving.enter(tab.form.rows[0].steps, "8")
    with monkeypatch.context() as patch:
        patch.setattr(Sweep, "rounds", two_trials_until_stopped)
        driving.click(tab.starter.button)
        qtbot.waitUntil(lambda: len(lab.grid.figures["sweep"].series[0].x) == 2)
        driving.click(tab.starter.button)
        stopped.set()
    early = dict(lab.session.trials)
    assert lab.session.progress is None
    assert len(early) == 2

    driving.click(tab.starter.button)
    settle("kernels")
    settle("lab")
    assert len(lab.grid.figures["sweep"].series[0].interval[0]) == 8
    assert all(lab.session.trials[s].validation == trial.validation for s, trial in early.items())
    assert tab.trial.test.text.startswith(tab.test.text())
    assert tab.stale_mark.isHidden()
    window.store.set({"emk.gamma": 3.0})
    assert tab.stale_mark.isVisible()

    driving.enter(tab.form.rows[0].steps, "2")
    driving.click(tab.form.add)
    driving.enter(tab.form.rows[1].steps, "3")
    driving.click(tab.starter.button)
    settle()
    assert lab.grid.figures["sweep"].heat.values.shape == (3, 2)
    click_plot(lab.grid.cards["sweep"], 1, 0)
    assert lab.tab is lab.runs
    assert lab.trial.setting.changes.items() >= {("gradient.gamma", 50), ("svm.c", 1)}

    driving.click(go_to(lab, tab).form.search)
    driving.enter(tab.form.trials, "3")
    driving.click(tab.starter.button)
    settle()
    assert [len(plot.series[0].x) for plot in lab.grid.figures.values()] == [3, 3, 3]


def test_an_experiment_is_one_click_and_closing_mid_run_leaves_no_process(
    window, lab, qtbot, monkeypatch
):
    def endless(*arguments, steps=experiments_tab.experiment_steps):
        for update in steps(*arguments):
            yield update
        while True:
            time.sleep(0.01)
            yield update

    monkeypatch.setattr(experiments_tab, "experiment_steps", endless)
    tab = go_to(lab, lab.experiments)

    driving.click(tab.plays["classifiers"])
    qtbot.waitUntil(lambda: len(lab.grid.figures["panel0"].notes) > 0)
    assert lab.progress
    assert psutil.Process().children()
    window.shut_down()

    assert not psutil.Process().children()

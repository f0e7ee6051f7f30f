import csv
import json
import subprocess
import sys

import psutil
import pytest
from tiny_sets import QUICK_FLAGS, write_stripes

import kdviewer as kd
from kdviewer.cli import main


@pytest.fixture
def folder(tmp_path):
    return write_stripes(tmp_path / "[b]images", ("=1+1", "it's", "[red]"))


def test_after_a_kill_the_same_command_resumes_and_repeats_nothing(folder, tmp_path, capsys):
    study, table = tmp_path / "study.db", tmp_path / "trials.csv"
    arguments = ["sweep", str(folder), "--vary", "gradient.gamma=0.1:50:8:log", *QUICK_FLAGS]
    arguments += ["--splits", "2", "--study", str(study), "--json", "--csv", str(table)]
    with subprocess.Popen(
        [sys.executable, "-m", "kdviewer", *arguments], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if line.startswith("2/8"))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.stderr.read()  # It ends once the worker, which shares it, has gone too.
    before = kd.read_trials(study)

    main(arguments)

    results = json.loads(capsys.readouterr().out)
    assert children
    assert 2 <= len(before) < len(results) == 8
    assert [each["seconds"] for each in results[: len(before)]] == [
        trial.validation.seconds for trial in before
    ]
    assert results[0]["params"] == {"gradient.gamma": 0.1}
    assert [each["best"] for each in results] == [
        bool(e["test_balanced_accuracy"]) for e in results
    ]
    with table.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["std"]) for row in rows] == [each["std"] for each in results]


def test_the_table_keeps_validation_and_test_apart(folder, capsys):
    main(["sweep", "--vary", "svm.c=1,10", str(folder), "--method", "hog"])

    table, verdict = capsys.readouterr().out.split("\n\n")
    assert "Validation" in table
    assert "Chosen on validation: hog svm.c=" in verdict
    assert "On 9 reserved test images" in verdict


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--vary", "shape.gamma=1"], "does not use shape.gamma"),
        (["--method", "surf"], "no method 'surf'"),
        (["--trials", "0", "--vary", "svm.c"], "--trials must be"),
        (["--experiment", "speed", "--vary", "svm.c"], "takes no"),
        (["--experiment", "nothing"], "Choose from kernels"),
        (["--study", "missing/s.db"], "folder does not exist"),
        (["--study", "s.db", "--csv", "s.db"], "overwrite the study"),
        (["--csv", "it's/0.png"], "would overwrite the input"),
        (["--train-per-class", "10"], "too few images"),
        (["--vary", "kpca.n_components=9000"], "Every trial failed"),
    ],
)
def test_mistakes_get_one_message(folder, arguments, words, monkeypatch):
    monkeypatch.chdir(folder)

    with pytest.raises(SystemExit, match=words):
        main(["sweep", str(folder), *arguments])


def test_each_images_result_adds_up_to_the_scores(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("KDVIEWER_STATE", str(tmp_path / "state"))
    given = [str(folder), "--method", "pixels", "--json"]

    def results(command, *more):
        main([command, *given, *more, str(tmp_path / "images.csv")])
        with (tmp_path / "images.csv").open(encoding="utf-8-sig") as file:
            return json.loads(capsys.readouterr().out), list(csv.DictReader(file))

    def accuracy(rows):
        return pytest.approx(sum(row["truth"] == row["label"] for row in rows) / len(rows))

    scored, table = results("evaluate", "--splits", "2", "--csv")
    assert scored["balanced_accuracy"] == accuracy(scored["predictions"])
    assert scored["balanced_accuracy"] == accuracy(table)
    assert scored["interval"][0] < scored["balanced_accuracy"] <= scored["interval"][1]
    assert (scored["n_groups"], {row["split"] for row in table}) == (30, {"0", "1"})
    assert all(1 / 3 <= row["confidence"] <= 1 for row in scored["predictions"])
    assert "'=1+1" in {row["truth"] for row in table}

    trials, table = results("sweep", "--vary", "svm.c=1,10", "--predictions")
    [best] = [trial for trial in trials if trial["best"]]
    assert (best["tied"], best["test_looks"], len(best["predictions"])) == (True, 1, len(table))
    for part, name in ("validation", "balanced_accuracy"), ("test", "test_balanced_accuracy"):
        assert best[name] == accuracy([row for row in table if row["part"] == part])

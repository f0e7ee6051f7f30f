import json
import shutil

import numpy as np
import pytest
from stripes import write_stripes
from tiny_sets import write_table

import kdviewer as kd
from kdviewer.cli import main

QUICK = ["--method", "kdes-g", "--words.count", "24"]


@pytest.fixture
def root(tmp_path):
    return write_stripes(tmp_path / "stripes")


def run(capsys, *arguments):
    main([str(argument) for argument in arguments])
    return capsys.readouterr()


def test_evaluate_prints_one_json_value(root, capsys):
    (root / "down" / "broken.JPG").write_text("not an image")
    (root / "down" / ".DS_Store").write_text("")
    flags = ["--train-per-class", 4, "--test-per-class", 3, "--splits", 2, "--seed", 1]

    result = json.loads(run(capsys, "evaluate", root, *QUICK, *flags, "--json").out)

    assert (result["balanced_accuracy"], result["std"], result["scores"]) == (1, 0, [1, 1])
    assert (result["n_train"], result["n_test"]) == (12, 9)
    assert result["classes"] == ["across", "down", "slanted"]
    assert [file["path"] for file in result["skipped"]] == [str(root / "down" / "broken.JPG")]
    assert (result["params"]["patch.size"], result["params"]["words.count"]) == (8, 24)


def test_the_table_shows_names_as_text_and_the_values_used(root, capsys):
    (root / "down").rename(root / "[red]x")

    printed = run(capsys, "evaluate", root, *QUICK).out

    assert "[red]x" in printed
    assert "size=8  stride=2" in printed
    assert "kdes-g: 100.0%" in printed


def test_a_trained_model_labels_files_and_folders(root, tmp_path, capsys):
    new = write_stripes(tmp_path / "new", per_class=2, seed=9)
    (new / "empty.png").touch()
    run(capsys, "train", root, *QUICK, "--out", tmp_path / "model.npz")
    shutil.rmtree(root)

    printed = run(capsys, "predict", tmp_path / "model.npz", new, "--json")

    expected = [{"path": str(p), "label": p.parent.name} for p in sorted(new.glob("*/*.png"))]
    results = json.loads(printed.out)
    assert [{key: each[key] for key in ("path", "label")} for each in results] == expected
    for each in results:
        assert 0.5 < each["confidence"] == each["scores"][each["label"]] <= 1
        assert sum(each["scores"].values()) == pytest.approx(1)
    assert "empty.png" in printed.err
    assert "slanted" in run(capsys, "predict", tmp_path / "model.npz", new / "slanted").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "{root}", "--method", "surf"], "no method 'surf'"),
        (["evaluate", "{root}", "--train-per-class", "8"], "across has 8"),
        (["evaluate", "{root}", "--splits", "0"], "splits must be"),
        (["evaluate", "{root}", "--kpca.n_components", "700"], "holds only 625"),
        (["evaluate", "{root}/down"], "down"),
        (["train", "{root}", "--out", "{root}/down/008.png"], "would overwrite"),
        (["train", "{root}", "--out", "{root}/missing/model.npz"], "does not exist"),
        (["predict", "{root}/down/008.png", "{root}"], "not a kdviewer model"),
    ],
)
def test_mistakes_end_in_one_message_before_any_learning(root, capsys, arguments, message):
    with pytest.raises(SystemExit, match=message):
        main([argument.format(root=root) for argument in arguments])

    assert "Learning" not in capsys.readouterr().err


def test_each_command_takes_a_table_and_gives_its_notes_once(root, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("KDVIEWER_STATE", str(tmp_path / "state"))
    table = write_table(root, tmp_path / "labels.csv")
    given = root, "--labels", table, "--method", "pixels"

    printed = run(capsys, "evaluate", *given, "--json")

    result = json.loads(printed.out)
    [note] = result["notes"]
    assert (result["classes"], printed.err.count(note)) == (["ACROSS", "DOWN", "SLANTED"], 1)
    for command in ["evaluate"], ["train", "--out", tmp_path / "model.npz"], ["sweep"]:
        assert run(capsys, *command, *given).out.count(note) == 1
    with pytest.raises(SystemExit):
        run(capsys, "sweep", *given, "--csv", table)
    assert table.read_text().startswith("file,label")


def test_predict_draws_a_picture_for_each_image_under_a_name_of_its_own(tmp_path):
    signs = kd.set_path("signs")
    paths = [signs / name / f"00{k}.jpg" for name in ("stop", "priority") for k in range(3)]
    kd.ImageClassifier("hog").fit(paths, [p.parent.name for p in paths]).save(tmp_path / "m.npz")
    given = [str(path) for path in paths[::3]]

    main(["predict", str(tmp_path / "m.npz"), *given, "--evidence", str(tmp_path / "why")])

    pictures = {path.name: kd.read_image(path) for path in (tmp_path / "why").iterdir()}
    assert set(pictures) == {"stop-000-evidence.png", "priority-000-evidence.png"}
    assert all(np.ptp(picture, axis=2).max() > 0.3 for picture in pictures.values())

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stripes import labelled_stripes, write_stripes

from kdviewer.cli import main


@pytest.fixture
def predict(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stripes(Path("stripes"))
    main(["train", "stripes", "--method", "hog", "--out", "model.npz"])
    images, _ = labelled_stripes(1, seed=4)
    Image.fromarray(np.hstack(images)).save("frame.png")
    Image.fromarray(images[0] * 0).save("black.png")

    def run(*arguments, model="model.npz"):
        capsys.readouterr()
        main(["predict", str(model), *arguments])
        return capsys.readouterr()

    return run


def test_flags_reach_the_json_and_the_csv(predict):
    printed = predict("black.png", "stripes/down/009.png", "--json", "--csv", "out.csv")

    black, ordinary = json.loads(printed.out)
    header, *rows = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert "black" in black["unfamiliar"]
    assert ordinary["unfamiliar"] is None
    assert header == ["path", "label", "confidence", "unfamiliar", "across", "down", "slanted"]
    assert [row[3] for row in rows] == [black["unfamiliar"], ""]
    assert float(rows[1][5]) == pytest.approx(ordinary["confidence"], abs=1e-4)


def test_a_piped_table_keeps_each_row_on_one_line(predict):
    name = Path("black.png").rename("long name " * 12 + ".png").name

    [row] = predict(name).out.splitlines()[2:]

    assert row.startswith(name)
    assert "It is black" in row


def test_a_large_frame_is_flagged_and_tiled_on_request(predict):
    plain = predict("frame.png")
    [frame] = json.loads(predict("frame.png", "--tiles", "--json", "--csv", "out.csv").out)

    assert "much larger" in plain.out
    assert "--tiles" in plain.err
    assert [tile["label"] for tile in frame["tiles"]] == ["across", "down", "slanted"]
    rows = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert [row["left"] for row in rows] == ["", "0", "24", "48"]
    assert "\n1  2  3\n" in predict("frame.png", "--tiles").out.replace("?", " ").replace(
        " \n", "\n"
    )


@pytest.mark.parametrize("name", ["model.npz", "black.png"])
def test_the_csv_never_replaces_an_input(predict, name):
    before = Path(name).read_bytes()

    with pytest.raises(SystemExit, match="would overwrite"):
        predict("black.png", "--csv", name)

    assert Path(name).read_bytes() == before


def test_an_older_model_predicts_and_says_what_it_lacks(predict):
    older = Path(__file__).parents[1] / "stored" / "model.npz"

    printed = predict("stripes/down/009.png", "--csv", "out.csv", model=older)

    assert printed.out.split()[-1] == "down"
    assert "cannot give a confidence, flag unfamiliar" in printed.err
    with pytest.raises(SystemExit, match="label tiles"):
        predict("frame.png", "--tiles", model=older)


def test_a_long_table_has_the_rows_of_a_short_one(predict, monkeypatch):
    def lines():
        head, _, *rows = predict("stripes", "black.png").out.splitlines()
        return [line.rstrip() for line in (head, *rows)]

    short = lines()
    monkeypatch.setattr("kdviewer.cli.report._MOST_WRAPPED_ROWS", 2)

    assert lines() == short

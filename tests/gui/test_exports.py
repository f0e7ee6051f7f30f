import csv
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from driving import drop, press
from file_names import TAG
from PIL import Image, ImageQt
from PyQt6.QtWidgets import QInputDialog, QMenu

import kdviewer as kd
from kdviewer.io.image.sources import file_photo


def rasterise(path):
    """The file as a renderer that is not Qt draws it."""
    out = path.with_suffix(".png")
    command = {
        ".svg": ["rsvg-convert", path, "-o", out],
        ".pdf": ["pdftoppm", "-png", "-singlefile", "-r", "192", path, out.with_suffix("")],
        ".png": None,
    }[path.suffix]
    if command:
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        subprocess.run(command, check=True)
    return Image.open(out)


def coarse(image):
    return np.asarray(image.convert("RGB").resize((120, 66), Image.Resampling.BOX), float)


@pytest.mark.parametrize("format", ["png", "pdf", "svg"])
@pytest.mark.parametrize("page", ["kernels", "descriptors"])
def test_an_export_looks_like_the_page(
    page, format, window, settle, answers, monkeypatch, tmp_path
):
    grid = settle(page).grid
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (2000, True))
    answers.append(path := tmp_path / f"page.{format}")

    window.exports.save(grid, format)

    drawn, sheet = rasterise(path), window.exports.sheet(grid)
    sides = np.array(sheet.places[grid].getCoords()) * drawn.width / grid.width()
    differences = np.abs(
        coarse(drawn.crop(sides.tolist())) - coarse(ImageQt.fromqpixmap(grid.grab()))
    )
    assert differences.mean() < 4
    assert (differences > 60).mean() < 0.003
    assert format != "png" or drawn.width == 2000


def test_an_export_carries_its_title_values_and_every_figure_but_no_hint(
    window, settle, answers, tmp_path
):
    window.store.set({"gradient.gamma": 7, "position.grid": 4})
    grid = settle("descriptors").grid
    answers += [tmp_path / "page.svg", tmp_path / "figure.svg", tmp_path / "equation.svg"]

    window.exports.save(grid, "svg")
    window.exports.save(grid.cards["image"], "svg")
    window.exports.with_equation = True
    window.exports.save(grid.cards["image"], "svg")

    page, figure = (
        " ".join("".join(ElementTree.parse(tmp_path / name).getroot().itertext()).split())
        for name in ("page.svg", "figure.svg")
    )
    assert grid.behind_tabs()
    assert all(each.title in page for each in grid.figures.values())
    assert all(
        text in page for text in ("What does a descriptor see?", "= 7", "grid = 4", "astronaut")
    )
    assert "astronaut" in figure
    assert grid.cards["image"].hint.isVisible()
    assert "Drag" not in page + figure
    paths = [
        (tmp_path / name).read_text("utf-8").count("<path")
        for name in ("figure.svg", "equation.svg")
    ]
    assert paths[1] > paths[0] + 20


def test_svg_keeps_curves_as_paths_and_names_as_text(window, settle, answers, tmp_path):
    name = f"{TAG}x & it's.png"
    shutil.copy(kd.photo_path("camera"), tmp_path / name)
    window.documents.open_photo(lambda: file_photo(tmp_path / name), second=True)
    grid = settle().grid
    grid.enlarge(grid.cards["heat"])
    answers += [tmp_path / "heat.svg", tmp_path / "curves.svg"]

    window.exports.save(grid.cards["heat"], "svg")
    grid.enlarge(None)
    window.exports.save(settle("kernels").grid, "svg")

    assert name in "".join(ElementTree.parse(tmp_path / "heat.svg").getroot().itertext())
    curves = (tmp_path / "curves.svg").read_text("utf-8")
    assert "<image" not in curves
    assert "non-scaling-stroke" not in curves


def test_a_figures_menu_saves_its_data_and_copies_it(window, settle, answers, qapp, tmp_path):
    card, menu = window.pages.view.grid.cards["curves"], QMenu(window)
    window.exports.fill_figure_menu(menu, card)
    answers.append(tmp_path / "curves.csv")

    menu.actions()[0].trigger()
    menu.actions()[-1].trigger()
    settle()

    assert qapp.clipboard().image().size() == window.exports.sheet(card).size * 2
    with (tmp_path / "curves.csv").open(encoding="utf-8-sig") as file:
        exact = [row for row in csv.DictReader(file) if row["Series"] == "Exact"]
    assert [float(row["Kernel value"]) for row in exact] == list(card.figure.series[0].y)


def test_an_export_never_overwrites_the_image(window, settle, answers, monkeypatch, tmp_path):
    path = shutil.copy(kd.photo_path("camera"), tmp_path / "mine.png")
    drop(window, path)
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (500, True))
    answers.append(path)

    window.exports.save(settle().grid, "png")

    assert "overwrite" in window.banner.message
    assert path.read_bytes() == kd.photo_path("camera").read_bytes()


@pytest.mark.parametrize("page", ["dictionary", "pursuit"])
def test_playback_becomes_a_gif(page, window, settle, answers, tmp_path):
    window.store.set({"dictionary.iterations": 3, "pursuit.n_nonzero": 3})
    answers.append(tmp_path / "play.gif")

    window.exports.save_animation(view := settle(page))
    settle()

    with Image.open(tmp_path / "play.gif") as gif:
        assert (gif.n_frames, gif.width) == (4, view.grid.width())
        first = coarse(gif)
        gif.seek(3)
        assert (gif.info["loop"], gif.info["duration"]) == (0, 4 * view.page.playback.milliseconds)
        shown = coarse(ImageQt.fromqpixmap(view.grid.grab()))
        assert np.abs(coarse(gif) - shown).mean() < min(4, np.abs(first - shown).mean())


def test_a_gif_is_written_as_it_is_drawn_and_stopping_keeps_the_earlier_file(
    window, settle, answers, qtbot, tmp_path
):
    window.store.set({"dictionary.iterations": 30, "dictionary.n_patches": 500})
    view, sizes = settle("dictionary"), []
    (folder := tmp_path / "out").mkdir()
    (path := folder / "play.gif").write_bytes(b"earlier")
    answers.append(path)

    def look():
        if window.progress and window.progress.done == 5:
            sizes.extend(each.stat().st_size for each in folder.iterdir() if each != path)
            window.escape()

    window.exports.status_changed.connect(look)
    window.exports.save_animation(view)
    settle()

    qtbot.waitUntil(lambda: list(folder.iterdir()) == [path])
    assert sizes[0] > 20_000
    assert path.read_bytes() == b"earlier"


def test_copy_as_python_puts_the_script_on_the_clipboard(window, qapp):
    press(window, "Ctrl+Shift+C")

    assert "kd.worst_error('orientation', gamma=5.0, size=25)" in qapp.clipboard().text()

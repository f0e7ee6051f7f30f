"""A lesson's PDFs, as programs that are not Qt read them."""

import shutil
import subprocess

import pytest
from driving import click, drop, press
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from kdviewer.cli import main
from kdviewer.gui.theme import theme

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")

HEAD = 'format = "kdviewer lesson"\nversion = 2\ntitle = "Mine <b>"\n'
PLAIN = """
[[step]]
page = "kernels"
show = ["curves", "worst"]
text = 'It is **{{worst_error}}** at $\\gamma$ = {{gradient.gamma}}.'
"""
QUESTIONS = f"""
[[step]]
ask = "And from {{{{gradient.gamma}}}} to 50?"
hide = ["worst"]
set.gradient.gamma = 50
show = ["gaps"]
pins = [1]
text = "Much larger."
[[step]]
ask = "And with 60 angles?"
set.gradient.grid = 60
show = ["basis"]
text = "{"Smaller again. " * 300} The end."
"""
CURVES, WORST, GAPS = "its copies from a few", "for each size of basis", "Each copy minus"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def pages(path):
    return [" ".join(page.split()) for page in output("pdftotext", path, "-").split("\f")[:-1]]


@pytest.fixture
def lesson(tmp_path):
    (path := tmp_path / "mine.toml").write_text(HEAD + PLAIN + QUESTIONS)
    return path


@pytest.fixture
def render(make_window, lesson):
    def run(*flags):
        main(["render", str(lesson), "--out", str(lesson.parent), *flags])
        return lesson.with_suffix(".pdf")

    return run


@pytest.fixture
def lessons(window, settle, lesson):
    drop(window, lesson)
    settle()
    return window.lessons


def predict(window, text):
    press(window, "PgDown")
    QTest.keyClicks(window.staging.panel.prediction, text)
    QTest.keyClick(window.staging.panel.prediction, Qt.Key.Key_Return)


def test_each_step_is_a_vector_slide_with_its_own_figures_and_numbers(render):
    first, second, third = pages(path := render("--format", "pdf"))

    assert "960 x 540" in output("pdfinfo", path)
    assert not output("pdfimages", "-list", path).splitlines()[2:]
    assert all(part in first for part in ("Mine <b>", "1/3", CURVES, WORST, "It is 0.00046 at"))
    assert all(part in second for part in (GAPS, "And from 5 to 50?", "Much larger.", "= 50"))
    assert "(pinned 0.00046)" in second
    assert CURVES not in second
    assert (third.count("Smaller"), "The end." in third) == (300, True)


def test_a_playing_step_shows_its_end(render, lesson):
    step = '[[step]]\npage = "pursuit"\nshow = ["sum"]\nset.view.step = 1\ntext = "Look."\n'
    end = step.replace("step = 1", 'step = "auto"')
    lesson.write_text(HEAD + step + step + "play = true\n" + end)

    start, played, end = (page.replace(f"{n}/3", "") for n, page in enumerate(pages(render()), 1))

    assert played == end != start


def test_a_worksheet_holds_no_answer(render):
    first, second = pages(path := render("--worksheet"))

    assert "(A4)" in output("pdfinfo", path)
    assert all(part in first for part in ("Name", "And from 5 to 50?", CURVES))
    assert GAPS in second
    assert not any(part in first + second for part in (WORST, "larger", "Smaller", "0.00046"))


@pytest.mark.parametrize(
    ("steps", "flags", "message"),
    [
        ("", ["--worksheet"], "asks no question"),
        ("", ["--format", "svg"], "drawn as PDF"),
        ("", ["--gradient.gamma", "7"], "--gradient.gamma does not apply"),
        ('[[step]]\npage = "lab"\nfolder = "gone"\ntext = ""', [], "Step 2 cannot be drawn.*gone"),
    ],
)
def test_a_failure_is_named_and_leaves_the_earlier_file(render, lesson, steps, flags, message):
    lesson.write_text(HEAD + PLAIN + steps)
    lesson.with_suffix(".pdf").write_text("earlier")

    with pytest.raises(SystemExit, match=message):
        render(*flags, "--force")

    assert lesson.with_suffix(".pdf").read_text() == "earlier"


def test_the_menu_exports_an_unsaved_lesson_and_can_stop(
    window, lessons, settle, answers, qtbot, tmp_path
):
    (path := tmp_path / "slides.pdf").write_text("earlier")
    window.menus.actions["delete_step"].trigger()
    settle()
    before = window.store.state, theme()
    answers += [path, path]

    window.menus.actions["export_slides"].trigger()
    with qtbot.waitSignal(lessons.printer._runner.idle, timeout=300_000):
        assert (window.progress.stage, window.progress.total) == ("Making the slides", 2)
    window.stop()
    assert (window.progress, path.read_text()) == (None, "earlier")

    window.menus.actions["export_slides"].trigger()
    settle()
    assert len(pages(path)) == 2
    assert (window.store.state, theme()) == before


def test_predictions_are_exported_before_the_lesson_ends(window, lessons, answers, tmp_path):
    assert not window.staging.panel.export.isVisible()
    predict(window, "<b>**less** $x$ {{worst_error}}")
    press(window, "PgDown")
    QTest.keyClicks(window.staging.panel.prediction, "Not sure")

    answers += ["", "Export", None, None]
    assert not window.close()
    assert not lessons.end()
    click(window.staging.panel.export)
    answers += ["Export", tmp_path / "answers.pdf", "Discard"]
    assert lessons.end()

    (page,) = pages(tmp_path / "answers.pdf")
    assert all(part in page for part in ("And from 5 to 50?", "Much larger.", GAPS))
    assert "<b>**less** $x$ {{worst_error}}" in page


def test_opening_another_lesson_asks_about_predictions(window, lessons, settle, answers, lesson):
    predict(window, "less")
    for answer, kept in ("", 1), ("Discard", 0):
        answers.append(answer)
        drop(window, lesson)
        settle()
        assert len(lessons.predictions) == kept

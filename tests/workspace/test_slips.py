import tomllib

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kdviewer.errors import InputError
from kdviewer.workspace.lessons.file import bundled_lessons, open_lesson
from kdviewer.workspace.lessons.slips import parse_lesson

LESSON = """format = "kdviewer lesson"
version = 1
title = "Kernels"
[[step]]
text = "Look."
play = true
hide = ["worst"]
set.gradient.gamma = 2.5
[[step]]
text = "Again."
"""


@pytest.fixture
def opened(tmp_path):
    def read(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return open_lesson(tmp_path / "mine.toml")

    return read


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("[[step]]", "[step]"),
        ("[[step]]", "[[Steps]]"),
        ('"Look."', "“Look.”"),
        ('"Look."', '"Look.”'),
        ('"Look."', "„Look.“ # so"),
        ('"Look."', "\u2018Look.\u2019"),
        ('"Look."', "“““\nLook.”””"),
        ('["worst"]', "[“worst”]"),
        ('["worst"]', '"worst"'),
        (" = ", "\xa0=\u2009"),
        ("title", "\u200bTitle"),
        ("true", "True"),
        ("2.5", "2,5"),
        (".gradient.gamma = 2.5", " = {gradient.gamma = 2,5, gradient.grid = 25}"),
        ("= 1", '= "1"'),
    ],
)
def test_a_slip_is_read_as_it_was_meant(right, slip, opened):
    assert opened(LESSON.replace(right, slip)) == opened(LESSON)


@pytest.mark.parametrize("quotes", ['"{}"', '"""\n{}"""', "“{}”", "'{}'"])
@pytest.mark.parametrize(
    "text", [r"5 \times 5, \beta, \frac12, \nu_1, \rho", r"\(\gamma\, \underline x\) “so”, too"]
)
def test_latex_keeps_its_backslashes(text, quotes, opened):
    assert opened(LESSON.replace('"Look."', quotes.format(text))).steps[0].text == text


@pytest.mark.parametrize("path", [r"'pics\new.png'", r'"pics\new.png"', r'"pics\\new.png"'])
def test_a_windows_path_finds_its_image(path, opened, tmp_path):
    (tmp_path / "pics").mkdir()
    Image.new("L", (32, 32)).save(tmp_path / "pics" / "new.png")

    lesson = opened(f'images.new.path = {path}\n{LESSON}image = "new"')

    assert lesson.steps[1].shot.state.inputs.photo.path == tmp_path / "pics" / "new.png"


@pytest.mark.parametrize(
    ("right", "slip", "words"),
    [
        ("2.5", "1,000", "write 1000 or 1"),
        ("true", "yes", "true or false"),
        ('"Look."', "Look.", "line 5.*\nPut text in quotes"),
        ('"Look."', '"Look.', "not closed"),
        ('"Look."', '"A "good" look."', "quote inside"),
        ("title =", "title:", "not a colon"),
        ("title", "titel", "Did you mean title"),
        ("set.", "", "Did you mean set.gradient"),
        ("5\n[[step]]", "5", "given twice"),
        ("format", "```toml\nformat", "backticks"),
        ("version = 1", "", "must start with"),
    ],
)
def test_other_slips_are_named(right, slip, words, opened):
    with pytest.raises(InputError, match=words):
        opened(LESSON.replace(right, slip))


def test_valid_toml_keeps_its_meaning():
    escapes = r'''a = "One.\nnext\tb\ne.g. \u03b3 \\times \"so\" = True" # “it's
b = """joined \
   up, ""quoted"""""
c = ['', "", 'x\t', {path = 'a"b', d = 2,5 = 1}]'''
    for text in escapes, *(path.read_text("utf-8") for path in bundled_lessons()):
        assert parse_lesson(text) == tomllib.loads(text)


@given(st.lists(st.sampled_from([*"\"'\\“”\n\t\xa0#", "times", "u", "= 2,5", "[step]"])))
def test_any_saved_text_comes_back(parts):
    document = {"text": "".join(parts), "path": "".join(parts)}

    assert parse_lesson(tomli_w.dumps(document, multiline_strings=True)) == document

"""The contract that every page keeps."""

import contextlib
import io
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from file_names import QUOTE
from PIL import Image

import kdviewer as kd
from kdviewer.errors import InputError
from kdviewer.figures.elements import Plot
from kdviewer.figures.layout import figure_keys
from kdviewer.figures.typeset import typeset
from kdviewer.io.image.sources import file_photo
from kdviewer.pages.catalog import PAGES, finished_frame, learn, load_page
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import DEFAULTS, AppSettings
from kdviewer.pages.sources import DictionarySource
from kdviewer.pages.wording import ABBREVIATIONS
from kdviewer.params.declare import declaration, parameters_of

QUICK = DEFAULTS.updated(
    {
        "image.max_size": 96,
        "patch.size": 8,
        "kpca.n_components": 40,
        "dictionary.n_patches": 1000,
        "dictionary.n_atoms": 64,
        "words.count": 24,
        "emk.iterations": 2,
        "hmp.n_atoms": 40,
        "hmp.n_patches": 2000,
        "hmp.iterations": 1,
        "hkdes.n_components": 200,
    }
)
NAMES = [name for name, entry in PAGES.items() if not entry.own_widget]
VARIANTS = [
    *((name, {}) for name in NAMES),
    *(("kernels", {"kernels.shown": shown}) for shown in ("position", "color", "pattern")),
    *(
        (name, {"view.kind": kind})
        for name in ("kpca", "descriptors")
        for kind in ("color", "shape")
    ),
    ("kpca", {"kpca.centred": True, "view.relative": False}),
    ("dictionary", {"dictionary.color": True, "dictionary.init": "sampled", "view.iteration": 2}),
    ("pursuit", {"dictionary.color": True, "pursuit.noise": 0.05, "view.step": 3}),
    ("denoise", {"denoise.color": True, "denoise.strength": 1.2}),
    ("denoise", {"denoise.noise": "own"}),
]
every_variant = pytest.mark.parametrize(("name", "changes"), VARIANTS, ids=str)


def contents(frame):
    """Everything that a frame shows, in a form that can be compared."""
    shown = []
    for figure in (figure for key, figure in frame.figures.items() if key != "time"):
        if isinstance(figure, Plot):
            shown += [figure.title, figure.x, figure.y, figure.guide]
            shown += [series.x.tobytes() + series.y.tobytes() for series in figure.series]
        else:
            shown += [
                figure.title,
                figure.scale,
                *((tile.caption, tile.image.tobytes()) for tile in figure.tiles),
            ]
    return shown


def assert_finite(frame):
    assert np.isfinite([number.value for number in frame.numbers]).all()
    for figure in frame.figures.values():
        for series in figure.series if isinstance(figure, Plot) else ():
            assert np.isfinite(series.y).all(), figure.title


def another_value(settings, path):
    declared, value = declaration(AppSettings, path), settings.or_usual(path)
    if declared.choices:
        return next(choice for choice in declared.choices if choice != value)
    lower = declared.kind(value / 2)
    return (
        lower
        if declared.low <= lower < value
        else declared.kind(value + (declared.kind is int or 0.1))
    )


@every_variant
def test_a_page_fills_its_layout_and_every_control_changes_it(name, changes):
    page, settings = load_page(name), QUICK.updated(changes)
    frame = finished_frame(page, PageInputs(settings))
    controls = page.controls(PageInputs(settings))

    assert set(frame.figures) == set(figure_keys(page.layout))
    assert_finite(frame)
    for path in (*controls.main, *controls.more):
        changed = settings.updated({path: another_value(settings, path)})
        assert contents(finished_frame(page, PageInputs(changed))) != contents(frame), path


@every_variant
def test_the_copied_script_prints_the_pages_numbers(name, changes, tmp_path):
    photo = shutil.copy(kd.photo_path("chelsea"), tmp_path / f"it's {{a}} {QUOTE}cat{QUOTE}.png")
    page, inputs = load_page(name), PageInputs(QUICK.updated(changes), file_photo(photo))
    shown = {number.name: number.value for number in finished_frame(page, inputs).numbers}

    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(page.script(inputs, learn(page, inputs)), {})

    printed = {key: float(text) for key, text in map(str.split, output.getvalue().splitlines())}
    assert printed
    assert printed == pytest.approx({key: shown[key] for key in printed}, rel=5e-3)


@pytest.mark.parametrize("name", NAMES)
def test_the_equation_typesets_and_its_symbols_lead_somewhere(name):
    page = load_page(name)
    figures = finished_frame(page, PageInputs(QUICK)).figures
    links = {series.link for plot in figures.values() for series in getattr(plot, "series", ())}

    for term in page.explain(QUICK).equation:
        assert typeset(term.latex).width > 0
        assert not term.name or term.link in {*figures, *links, *parameters_of(AppSettings)} - {""}


@pytest.mark.parametrize("name", NAMES)
def test_each_abbreviation_is_spelt_out(name):
    page, inputs = load_page(name), PageInputs(QUICK)
    frame, words, controls = (
        finished_frame(page, inputs),
        page.explain(QUICK),
        page.controls(inputs),
    )
    texts = [PAGES[name].title, PAGES[name].question, words.notice, words.attempt, frame.remark]
    texts += [*page.tabs.values(), *(number.label for number in frame.numbers)]
    texts += [declaration(AppSettings, path).label for path in (*controls.main, *controls.more)]
    for figure in frame.figures.values():
        texts += [figure.title, *(tile.caption for tile in getattr(figure, "tiles", ()))]
        if isinstance(figure, Plot):
            texts += [figure.x.label, figure.y.label, *(series.label for series in figure.series)]
            texts += [text for _, text in (*figure.x.ticks, *figure.y.ticks)]

    used = set(re.findall(r"\b[A-Z][A-Z-]+[A-Z]\b", " ".join(texts)))

    assert used <= set(words.abbreviations) <= set(ABBREVIATIONS)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", [(1, 1), (8, 8), (70, 9), (64, 48)])
def test_flat_and_tiny_images_give_finite_figures_or_a_message(name, size, tmp_path):
    Image.new("L", size, 200).save(tmp_path / "flat.png")

    try:
        assert_finite(
            finished_frame(load_page(name), PageInputs(QUICK, file_photo(tmp_path / "flat.png")))
        )
    except InputError as error:
        assert f"{size[0]}×{size[1]}" in str(error)  # noqa: PT017


@pytest.mark.parametrize("name", NAMES)
def test_both_ends_of_every_main_slider_draw(name):
    page = load_page(name)
    for path in page.controls(PageInputs(QUICK)).main:
        declared = declaration(AppSettings, path)
        for end in declared.choices or (declared.low, declared.slider_high or declared.high):
            inputs = PageInputs(QUICK.updated({path: declared.kind(end)}))

            assert_finite(next(page.draw(inputs, learn(page, inputs))))


def test_the_error_curves_refine_to_ten_thousand_pairs():
    frames = list(load_page("kpca").draw(PageInputs(QUICK.updated({"position.gamma": 2.5})), None))

    assert [frame.numbers[-1].value for frame in frames] == [40, 1500, 4000, 7000, 10_000]
    assert [frame.progress is None for frame in frames] == [False] * 4 + [True]


def test_a_dictionary_is_learned_from_a_folder_despite_a_bad_file(tmp_path):
    shutil.copy(kd.photo_path("brick"), tmp_path)
    (tmp_path / "notes.jpg").write_text("no picture")
    inputs = replace(PageInputs(QUICK), dictionary=DictionarySource.at("folder", tmp_path))

    learned = learn(load_page("dictionary"), inputs)

    assert (learned.skipped, len(learned.photos)) == (1, 1)
    assert learned.history[-1].record.error < learned.dct_error

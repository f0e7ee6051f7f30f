"""The Match page, against places that are known by other means."""

import contextlib
import io

import numpy as np
import pytest
from PIL import Image

import kdviewer as kd
from kdviewer.features.descriptors import DenseSift
from kdviewer.io.image.sources import file_photo, sample_photo
from kdviewer.pages.catalog import finished_frame
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.match import PAGE, steps
from kdviewer.pages.match.pair import ImagePair, describe_at, inliers, matches, share
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.shared.descriptors import patch_descriptor

SHIFT = np.array([24, 12])  # x, y


def saved(pixels, path):
    Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(path)
    return file_photo(path)


def comparison(inputs):
    return ImagePair.of(inputs, 16), patch_descriptor(inputs)


def numbers(inputs):
    return {number.name: number.value for number in finished_frame(PAGE, inputs).numbers}


def curves(plot):
    return {series.label: series.y for series in plot.series if series.label}


@pytest.fixture
def cat():
    return kd.working_image(kd.photo_path("chelsea"), max_size=300)


@pytest.fixture
def shifted(cat, tmp_path):
    first, second = cat[12:, 24:], cat[:-12, :-24]
    return PageInputs(DEFAULTS, saved(first, tmp_path / "a.png"), saved(second, tmp_path / "b.png"))


def test_the_inliers_and_the_best_match_lie_at_a_known_shift(shifted):
    pair, spec = comparison(shifted)
    found, agreeing = matches(pair, spec), inliers(pair, spec, steps.TRIALS)
    figures = finished_frame(PAGE, shifted).figures
    (tile,), best = figures["matches"].tiles, figures["likeness"].tiles[0].boxes[-1]

    errors = np.linalg.norm(found.ends - found.starts - SHIFT, axis=1)
    clear = np.abs(errors - steps.TOLERANCE) > 1.5  # RANSAC's map is only near the true one.
    assert agreeing.sum() > 80
    assert (agreeing == (errors <= steps.TOLERANCE))[clear].all()
    assert [len(lines.ends) for lines in tile.lines] == [(~agreeing).sum(), agreeing.sum()]
    top, left = shifted.corner("a", 16)
    assert np.abs(np.array([best.left - left, best.top - top]) - SHIFT).max() <= 2


def test_a_right_match_joins_the_same_pixel_of_a_quarter_turn(cat, tmp_path):
    photo = saved(cat[:200, :200], tmp_path / "square.png")
    pair, spec = comparison(
        PageInputs(DEFAULTS.updated({"match.angle": 90, "view.kind": "color"}), photo)
    )
    found = matches(pair, spec)

    np.testing.assert_allclose(pair.second.pixels, np.rot90(pair.first.pixels, -1), atol=1e-3)
    x, y = found.starts.T
    errors = np.linalg.norm(found.ends - np.stack([199 - y, x], axis=1), axis=1)
    assert 0 < found.right.sum() < len(errors)
    assert (found.right == (errors <= steps.TOLERANCE)).all()


@pytest.mark.parametrize("other", ["coffee", "brick", "camera"])
def test_unrelated_photos_have_matches_but_hardly_any_inliers(other):
    pair, spec = comparison(PageInputs(second_photo=sample_photo(other)))

    assert len(matches(pair, spec).starts) > 10
    assert share(pair, spec) < 6


@pytest.mark.parametrize("change", ["angle", "zoom", "noise"])
def test_every_share_starts_whole_and_falls_with_the_change(change):
    frame = finished_frame(PAGE, PageInputs(DEFAULTS.updated({"match.change": change})))
    shares = curves(frame.figures["shares"])

    assert list(shares) == ["Gradient", "Colour", "Shape", "SIFT"]
    for y in shares.values():
        assert y[0] == 100
        assert y[:3].mean() > y[-3:].mean() + 20


def test_dimming_spoils_colour_but_not_gradients():
    frame = finished_frame(PAGE, PageInputs(DEFAULTS.updated({"match.change": "dimming"})))
    shares = curves(frame.figures["shares"])

    assert shares["Colour"][5] < 20 < 90 < shares["Gradient"][5]


def test_the_gamma_curve_foretells_the_share_at_that_gamma():
    plot = finished_frame(PAGE, PageInputs()).figures["gamma"]
    curve = plot.series[0]
    there = PageInputs(DEFAULTS.updated(plot.pointer(curve.x[4], 0)))

    assert share(*comparison(there)) == curve.y[4] > curve.y[-1] + 30


def test_one_lucky_match_is_no_high_share():
    assert share(*comparison(PageInputs(DEFAULTS.updated({"kpca.n_components": 1})))) < 2


def test_a_white_background_has_no_corners_and_costs_nothing(cat, tmp_path):
    white = np.ones((300, 300, 3))
    white[100:200, 100:200] = cat[50:150, 100:200]
    photo = saved(white, tmp_path / "object.png")
    pair, spec = comparison(PageInputs(DEFAULTS.updated({"match.angle": 3}), photo))

    assert np.abs(np.vstack(pair.corners()) - 150).max() < 60
    assert share(pair, spec) > 90
    assert "flat" in next(PAGE.draw(PageInputs(photo=photo), None)).remark


def test_no_patch_touches_the_fill_or_leaves_the_frame():
    inputs = PageInputs(DEFAULTS.updated({"match.angle": 40}), sample_photo("gravel"))
    first, second = ImagePair.of(inputs, 16).corners()
    shown = next(PAGE.draw(inputs, None)).figures["matches"].tiles[0].image[:, -300:]

    assert np.isnan(shown).any()
    assert not any(np.isnan(shown[y - 7 : y + 7, x - 7 : x + 7]).any() for x, y in second)
    turned = (first - 149.5) @ [1, 1j] * np.exp(1j * np.radians(40))
    assert max(np.abs(turned.real).max(), np.abs(turned.imag).max()) < 150 - 8


def test_sift_is_the_pipelines(cat):
    sift = DenseSift((16,), 8)
    own = describe_at(cat, np.array([(0, 0), (0, 8)]), sift)

    np.testing.assert_allclose(own, sift.describe_set(cat).vectors[:2], atol=1e-5)


def test_the_script_of_two_photos_prints_the_pages_numbers(shifted):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(PAGE.script(shifted, None), {})

    printed = {key: float(text) for key, text in map(str.split, output.getvalue().splitlines())}
    assert printed == {key: numbers(shifted)[key] for key in ("matches", "inliers", "share")}


def test_the_first_frame_has_lines_and_later_ones_fill_the_curves():
    first, *_, last = PAGE.draw(PageInputs(DEFAULTS.updated({"gradient.gamma": 4.321})), None)

    assert len(first.figures["matches"].tiles[0].lines[1].ends)
    before, after = (curves(frame.figures["shares"])["Gradient"] for frame in (first, last))
    assert len(before) < len(after) == 10
    assert first.progress
    assert not last.progress

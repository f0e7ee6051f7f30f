"""The bundled lessons play, and their figures bear out their words."""

from dataclasses import dataclass

import numpy as np
import pytest

from kdviewer.workspace.lessons.file import bundled_lessons
from kdviewer.workspace.lessons.steps import ACCURACY


@dataclass
class Seen:
    """What a step put on screen."""

    numbers: dict
    figures: dict

    def __getitem__(self, name):
        return self.numbers[name]

    def curve(self, key, label=""):
        return next(s for s in self.figures[key].series if s.label == label)

    def at(self, key, label, x):
        curve = self.curve(key, label)
        return np.interp(x, curve.x, curve.y)

    def pictures(self, key):
        return [tile.image for tile in self.figures[key].tiles]


def histograms(step):
    for number in 3, 4:
        hard = step[number].at("binning", "Hard bins", [170, 181, 224, 226])
        assert hard.tolist() == [0, 1, 1, 0]
    far, near = step[4].at("binning", "Exact", [181, 226])
    assert near > 2 * far
    assert step[6]["similarity"] > step[6]["hog_similarity"] + 0.15
    assert step[8].pictures("heat")[0].mean() < 0.85 * step[7].pictures("heat")[0].mean()


def finite_and_compact(step):
    assert step[2]["error_here"] < 1e-6 < 0.3 < step[1]["error_here"]
    assert step[2]["worst_error"] == step[1]["worst_error"]
    assert 500 < step[1]["worst_error"] / step[3]["worst_error"] < 2000
    first, last_kept = step[4].at("spectrum", "Gradient", [1, 200])
    assert first > 50 * last_kept
    assert 0.005 < step[5]["rmse"] < 0.06
    assert step[6]["rmse"] < step[5]["rmse"] / 10


def patches_to_images(step):
    assert step[4]["bow"] < step[3]["bow"] - 0.3 < step[3]["exact"] - 0.3
    assert all(abs(step[number]["emk"] - step[number]["exact"]) < 0.05 for number in (3, 4))
    bag, emk = (step[4].curve("errors", label).y for label in ("Bag", "EMK"))
    assert bag[-1] > 1.5 * bag[0]
    assert emk[-1] < emk[0] / 2
    whole, _, cells = step[5].pictures("cells")
    assert whole.item() > max(0.9, np.median(cells) + 0.05)
    assert step[7].figures["ranking"].tiles[0].caption.startswith("gravel")
    assert step[7]["nearest"] > step[6]["nearest"] + 0.15


def sparse_coding(step):
    exact, tree = (step[3].curve("residual", label).y for label in ("Exact", "Tree"))
    gains = -np.diff(exact)
    assert gains[0] > 2 * gains[1:].max()
    assert exact[-1] < exact[0] / 2
    assert (tree - exact).max() > 0.02
    assert step[4]["error"] < 0.9 * step[4]["dct_error"]
    assert step[6]["psnr"] > step[5]["psnr"] + 3
    assert min(step[7]["psnr"], step[7]["dct_psnr"]) > step[6]["psnr"] + 0.8
    (used,), clean = step[8].pictures("used"), step[7].pictures("results")[2]
    slopes = np.hypot(*np.gradient(clean))
    edges, plain = slopes > np.quantile(slopes, 0.9), slopes < np.quantile(slopes, 0.3)
    assert used[plain].mean() < 0.5 < 2 < used[edges].mean()


def hmp_against_kdes(step):
    for atom in step[2].pictures("codes")[:4]:  # In a checkerboard, neighbours differ most.
        assert min(np.diff(atom, axis=axis).std() for axis in (0, 1)) < atom.std() / 2
    before, after = step[4].pictures("contrast")
    assert np.median(after) > max(0.85, np.median(before) + 0.15)
    assert step[5]["nonzero"] < 45


def pixels_to_label(step):
    a, b = (np.sort(step[1].curve("histogram", f"Patch {name}").y) for name in "AB")
    assert a[-2:].sum() < 50 < 80 < b[-2:].sum()
    assert step[2]["bow"] < 0.4
    assert "labelled stop, rightly" in step[3].figures["evidence"].tiles[0].caption
    bars = [s.x.max() for s in step[4].figures["confidence"].series if s.style == "beams"]
    assert step[4]["brushed"] < min(step[4]["confidence"] - 0.25, max(bars) / 100)
    assert step[5].figures[ACCURACY].x.label.startswith("Orientation γ")
    assert np.mean(step[6].pictures("heat")[0] > 0.7) < 0.3
    assert step[7].figures[ACCURACY].x.label == "Colour γ"
    curve = step[7].curve(ACCURACY)
    low, high = (np.interp(30, curve.x, end) for end in curve.interval)
    assert 100 * step[7]["live_accuracy"] > high + (high - low) / 2


def matching(step):
    assert step[2]["share"] < 20 < 90 < step[1]["share"]
    assert step[2].at("shares", "Colour", 30) > 70
    assert step[4]["share"] > step[3]["share"] + 30
    assert step[4].curve("gamma", "Gradient").y[0] < step[4]["share"] - 15
    assert step[5].at("shares", "Colour", 50) < 20 < 90 < step[5]["share"]


CLAIMS = (
    histograms,
    finite_and_compact,
    patches_to_images,
    sparse_coding,
    hmp_against_kdes,
    pixels_to_label,
    matching,
)


@pytest.mark.parametrize(
    ("path", "check_claims"),
    [pytest.param(*pair, id=pair[0].stem) for pair in zip(bundled_lessons(), CLAIMS, strict=True)],
)
def test_a_lesson_plays_and_shows_what_it_says(path, check_claims, window, settle, qtbot):
    window.documents.open(path)
    settle()
    player, seen = window.lessons, {}
    assert sum(stop.asking for stop in player.lesson.stops) >= 2

    for stop in player.lesson.stops:
        if stop != player.stop:
            player.go(1)
        view, step, show = settle(), player.step, player.shot.show
        figures = dict(view.grid.figures)
        if ACCURACY in show:
            qtbot.waitUntil(lambda: window.accuracy.follower.is_current)
            qtbot.waitUntil(lambda: not window.accuracy.busy)
            figures[ACCURACY] = window.accuracy.card.figure
        words = window.staging.panel.text.document.toPlainText()

        assert not window.banner.message, stop
        scenes = (card.view.scenes for card in view.grid.cards.values() if card.view)
        assert set(player.shot.zooms) <= set().union(*scenes), stop
        assert 1 <= len(show) <= 3, stop
        assert all(figures.get(key) for key in show), stop
        assert not any(unread in words for unread in ("{{", "…", "$", "*")), words
        if stop.asking:
            is_covered = step.focus not in show or step.focus in step.hide
            assert is_covered or player.shot.state.inputs != step.shot.state.inputs, stop
        else:
            assert step.focus in show, stop
            numbers = {number.name: number.value for number in window.staging.numbers}
            seen[stop.number + 1] = Seen(numbers, figures)

    check_claims(seen)

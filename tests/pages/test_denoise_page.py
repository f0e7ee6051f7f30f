import shutil

import numpy as np
import pytest
from PIL import Image

import kdviewer as kd
from kdviewer.core.sparse.noise import add_noise
from kdviewer.io.image.sources import file_photo
from kdviewer.pages.catalog import finished_frame, learn, load_page
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import DEFAULTS
from kdviewer.pages.sources import DictionarySource

PAGE = load_page("denoise")
SMALL = DEFAULTS.updated({"image.max_size": 96})


def picture(frame, key, index=0):
    return frame.figures[key].tiles[index].image


def test_a_draft_uses_the_atoms_in_hand_and_the_last_frame_only_its_inputs(tmp_path):
    photo = file_photo(shutil.copy(kd.photo_path("camera"), tmp_path / "photo.png"))
    before = finished_frame(PAGE, PageInputs(SMALL, photo))

    draft, *_, last = PAGE.draw(PageInputs(SMALL.updated({"denoise.sigma": 0.05}), photo), None)

    np.testing.assert_array_equal(picture(draft, "atoms"), picture(before, "atoms"))
    noisy = picture(last, "results")
    np.testing.assert_array_equal(picture(draft, "results"), noisy)
    np.testing.assert_array_equal(picture(last, "results", 2), kd.denoise(noisy, 0.05))
    assert "dB" not in draft.figures["results"].tiles[2].caption
    assert last.progress is None


def test_the_curve_runs_from_the_cosines_score_to_the_learned_one():
    frame = finished_frame(PAGE, PageInputs(SMALL))

    numbers = {number.name: number.value for number in frame.numbers}
    curve = frame.figures["curve"].series[0].y
    assert (curve[0], curve[-1]) == (numbers["dct_psnr"], numbers["psnr"])


def test_a_noisy_photo_gets_an_estimate_and_no_score(tmp_path):
    noisy = add_noise(np.full((90, 90), 0.5, np.float32), 0.06)
    Image.fromarray((255 * noisy).astype(np.uint8)).save(tmp_path / "noisy.png")
    inputs = PageInputs(SMALL.updated({"denoise.noise": "own"}), file_photo(tmp_path / "noisy.png"))

    frame = finished_frame(PAGE, inputs)

    assert [number.name for number in frame.numbers] == ["sigma", "n_used"]
    assert frame.numbers[0].value == pytest.approx(0.06, rel=0.05)
    assert picture(frame, "results", 2).std() < 0.01


@pytest.mark.parametrize("origin", ["image", "samples"])
def test_the_pursuit_page_does_not_learn_from_the_clean_photo(origin):
    quick = SMALL.updated({"dictionary.n_patches": 1000, "dictionary.iterations": 1})

    clean, noisy = (
        learn(
            load_page("pursuit"),
            PageInputs(
                quick.updated({"pursuit.noise": noise}), dictionary=DictionarySource(origin)
            ),
        )
        for noise in (0, 0.3)
    )

    assert noisy.dct_error > 1.2 * clean.dct_error

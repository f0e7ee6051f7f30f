import numpy as np
import pytest
from folders import read_folder

from kdviewer import read_image
from kdviewer.errors import InputError
from kdviewer.io.samples import PHOTOS, SETS, photo_path, set_path


@pytest.mark.parametrize("name", PHOTOS)
def test_each_photo_fills_the_default_working_size(name):
    assert min(read_image(photo_path(name)).shape[:2]) >= 300


@pytest.mark.parametrize(
    ("name", "counts"), [("signs", [40] * 6), ("textures", [30] * 8), ("fashion", [60] * 10)]
)
def test_each_set_is_even_and_has_no_duplicates(name, counts):
    folder = read_folder(set_path(name))

    assert np.bincount(folder.labels).tolist() == counts
    assert len(set(folder.digests)) == sum(counts)


def test_the_samples_stay_small():
    files = [*map(photo_path, PHOTOS), *(p for name in SETS for p in set_path(name).glob("*/*"))]

    assert sum(file.stat().st_size for file in files) < 6_000_000


def test_a_wrong_name_gets_the_choices():
    with pytest.raises(InputError, match="signs, textures, fashion"):
        set_path("shoes")
    with pytest.raises(InputError, match="astronaut"):
        photo_path("*")

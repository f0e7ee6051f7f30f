import numpy as np

from kdviewer.features.auto import TrainingFacts, resolve_auto
from kdviewer.features.params import MethodParams

RANDOM = np.random.default_rng(0)


def resolved(side, count, n_classes=10, **given):
    params = MethodParams().updated({name.replace("_", ".", 1): v for name, v in given.items()})
    return resolve_auto(params, TrainingFacts([(side, side)] * count, n_classes))


def test_auto_follows_the_images_and_leaves_given_values():
    thumbnails, photos = resolved(32, 300), resolved(300, 2000, patch_stride=5)

    assert (thumbnails.patch.size, thumbnails.patch.stride, thumbnails.words.count) == (8, 2, 300)
    assert (photos.patch.size, photos.patch.stride, photos.words.count) == (16, 5, 1000)
    assert resolved(300, 2000, n_classes=100).patch.size == 20
    assert (thumbnails.svm.c, photos.svm.c) == (10, 2.5)
    left = {path for path, value in photos.flat().items() if value == "auto"}
    assert left == {"image.bits", "image.alpha", "image.symmetry"}  # Reading and training do these.


def test_hmp_follows_the_size_and_the_colour():
    def hmp(image):
        return resolve_auto(MethodParams(), TrainingFacts([image.shape], 2, [image])).hmp

    large, tiny = (
        hmp(np.repeat(RANDOM.random((240, 300, 1)), 3, 2)),
        hmp(RANDOM.random((33, 38, 3))),
    )

    assert (large.color, large.cell_size, large.patch_size) == ("grey", 4, 8)
    assert (tiny.color, tiny.cell_size, tiny.patch_size) == ("both", 2, 5)
    assert resolved(33, 4, hmp_cell_size=3).hmp.cell_size == 3

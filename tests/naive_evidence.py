"""Scores without some pixels, the slow way: really drop the patches, and encode again."""

from dataclasses import replace

import numpy as np
from skimage.feature import local_binary_pattern

from kdviewer.core.encoding.emk import power_normalize
from kdviewer.core.image import resize, shrink, to_grey, to_rgb
from kdviewer.core.kdes.dense import describe_grid
from kdviewer.core.kdes.histograms import clip_like_sift, histogram_filters
from kdviewer.core.kdes.sets import DescriptorSet
from kdviewer.core.sparse.pooling import pyramid_pool
from kdviewer.features import hmp
from kdviewer.features.methods import parts_of
from kdviewer.features.views import COPIES, parts_in


def is_masked(mask, row, col):
    """At a place given as fractions of the image."""
    return mask[int(row * mask.shape[0] + 1e-3), int(col * mask.shape[1] + 1e-3)]


def resized_mask(mask, height, width):
    places = [((r + 0.5) / height, (c + 0.5) / width) for r, c in np.ndindex(height, width)]
    return np.reshape([is_masked(mask, *place) for place in places], (height, width))


def unit(row):
    return row / (np.linalg.norm(row) or 1)


def encoded(extractor, learned, image, mask):
    patches = extractor.descriptor.describe_set(image)
    kept = [not is_masked(mask, *centre) for centre in patches.centres.tolist()]
    rest = DescriptorSet(patches.vectors[kept], patches.centres[kept], patches.weights[kept])
    return extractor.encoder(extractor.params).transformer(learned)([rest])[0]


def max_pooled(extractor, learned, image, mask):
    rows = []
    for network in hmp.HmpModel.from_arrays(extractor.params.hmp, learned).networks:
        plan = network.architecture
        height, width = hmp.prepare(plan, image).shape[:2]
        top, (side, spacing) = hmp.encode(network, image).layers[-1], plan.field(len(plan.windows))
        values = top.codes.values.copy()
        for index, (r, c) in enumerate(np.ndindex(top.shape)):
            if is_masked(mask, (r * spacing + side / 2) / height, (c * spacing + side / 2) / width):
                values[index] = 0
        codes = replace(top.codes, values=values)
        pyramid = pyramid_pool(codes, plan.n_atoms[-1], top.shape, plan.levels)
        rows.append(unit(np.concatenate(pyramid, axis=None)) * (0.4**0.5 if rows else 1))
    return unit(np.concatenate(rows))


def painted(extractor, learned, image, mask):
    thumbnail = to_rgb(resize(image, 32, 32)).copy()
    thumbnail[resized_mask(mask, 32, 32)] = thumbnail.mean(axis=(0, 1))
    return thumbnail.ravel()


def emptied_cells(extractor, learned, image, mask):
    size = extractor.params.patch.size
    square, bank = resize(image, 4 * size, 4 * size), histogram_filters(size, soft=False)
    blocks = describe_grid(square, bank, size // 2).vectors.reshape(7, 7, 4, 4, 8)
    for r, c, i, j in np.ndindex(7, 7, 4, 4):
        if is_masked(mask, r / 8 + (i + 0.5) / 16, c / 8 + (j + 0.5) / 16):
            blocks[r, c, i, j] = 0
    return power_normalize(clip_like_sift(blocks.reshape(49, -1)).ravel(), 0.5)


def counted(extractor, learned, image, mask):
    grey = np.rint(to_grey(image) * 65535).astype(np.uint16)
    kept = ~resized_mask(mask, *grey.shape)
    codes = [local_binary_pattern(grey, 8, r, "nri_uniform")[kept] for r in (1, 2, 3)]
    return unit(np.sqrt([np.sum(each == code) for each in codes for code in range(59)]))


def scores_without(model, image, mask, only=None):
    """With `only`, the mask applies to that one of the extractors."""
    extractors, parts = parts_of(model.method, model.params), []
    rules = {"HMP": max_pooled, "pixels": painted, "hog": emptied_cells, "lbp": counted}
    for index, view in parts_in(extractors, model.views):
        extractor, copies = extractors[index], []
        sized = shrink(image, max(image.shape[:2]) // 2) if view.half else image
        for k in range(COPIES[view.symmetry]):
            pair = [np.rot90(each, k // 2) for each in (sized, mask & (only in (None, index)))]
            pair = [np.ascontiguousarray(np.fliplr(each) if k % 2 else each) for each in pair]
            copies.append(
                rules.get(extractor.name, encoded)(extractor, model.learned[index], *pair)
            )
        row = unit(np.sum(copies, axis=0)) * np.linalg.norm(copies, axis=1).mean()
        row = unit(extractor.first_cell(row[None])[0]) if view.whole else row
        parts.append(row[None].astype(np.float32))
    return model.classifier.scores(parts)[0]

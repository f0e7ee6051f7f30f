"""An image as a set of patch descriptors: what one layer hands to the next."""

from dataclasses import dataclass

from kdviewer.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class DescriptorSet:
    vectors: Floats  # (n, dimensions), float32
    centres: Floats  # (n, 2): (row, col) of each patch's centre, as a fraction of the image
    weights: Floats  # (n,): the patch's mean pixel weight, W_A of [Survey] Eq. 17
    image_shape: tuple[int, ...] = ()  # The height and width of the image, where they are known

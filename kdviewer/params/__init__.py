"""Every parameter once, grouped by the stage that a change to it invalidates."""

from kdviewer.params import kdes, sparse
from kdviewer.params.declare import Group


class DescriptorParameters(Group):
    """All that decides an image's patch descriptors."""

    patch: kdes.Patch = kdes.Patch()
    position: kdes.Position = kdes.Position()
    gradient: kdes.Gradient = kdes.Gradient()
    color: kdes.Color = kdes.Color()
    shape: kdes.Shape = kdes.Shape()
    kpca: kdes.Kpca = kdes.Kpca()


class Parameters(DescriptorParameters):
    """All that decides how a folder of images is classified."""

    image: kdes.Image = kdes.Image()


class Settings(Parameters):
    """All that the window's controls set: the methods' parameters and each page's own."""

    dictionary: sparse.Dictionary = sparse.Dictionary()
    pursuit: sparse.Pursuit = sparse.Pursuit()


DEFAULTS = Settings()

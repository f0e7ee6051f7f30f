"""Every parameter once, grouped by the stage that a change to it invalidates."""

from typing import Any

from kdviewer.params import kdes, recognition, sparse, views
from kdviewer.params.declare import Group, parameters_of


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
    words: recognition.Words = recognition.Words()
    emk: recognition.Emk = recognition.Emk()
    hkdes: recognition.Hkdes = recognition.Hkdes()
    fisher: recognition.Fisher = recognition.Fisher()
    hmp: sparse.Hmp = sparse.Hmp()
    svm: recognition.Svm = recognition.Svm()


class Settings(Parameters):
    """All that the window's controls set: the methods' parameters and each page's own."""

    dictionary: sparse.Dictionary = sparse.Dictionary()
    pursuit: sparse.Pursuit = sparse.Pursuit()
    view: views.View = views.View()
    patches: views.Patches = views.Patches()
    kernels: views.Kernels = views.Kernels()


DEFAULTS = Settings()


def paper_values() -> dict[str, Any]:
    """The papers' value of every method's parameter. What the pages show is left alone."""
    return {
        path: declared.default if declared.paper is None else declared.paper
        for path, declared in parameters_of(Settings).items()
        if type(DEFAULTS.get(path.split(".")[0])).__module__ != views.__name__
    }

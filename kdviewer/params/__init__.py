"""Every parameter once, grouped by the stage that a change to it invalidates."""

from typing import Any

from kdviewer.params import kdes, recognition, sparse, views
from kdviewer.params.declare import Group, parameters_of


class DescriptorParams(Group):
    """All that decides an image's patch descriptors."""

    patch: kdes.PatchParams = kdes.PatchParams()
    position: kdes.PositionParams = kdes.PositionParams()
    gradient: kdes.GradientParams = kdes.GradientParams()
    color: kdes.ColorParams = kdes.ColorParams()
    shape: kdes.ShapeParams = kdes.ShapeParams()
    kpca: kdes.KpcaParams = kdes.KpcaParams()


class MethodParams(DescriptorParams):
    """All that decides how a folder of images is classified."""

    image: kdes.ImageParams = kdes.ImageParams()
    words: recognition.WordsParams = recognition.WordsParams()
    emk: recognition.EmkParams = recognition.EmkParams()
    hkdes: recognition.HkdesParams = recognition.HkdesParams()
    fisher: recognition.FisherParams = recognition.FisherParams()
    hmp: sparse.HmpParams = sparse.HmpParams()
    svm: recognition.SvmParams = recognition.SvmParams()


class AppSettings(MethodParams):
    """All that the window's controls set: the methods' parameters and each page's own."""

    dictionary: sparse.DictionaryParams = sparse.DictionaryParams()
    pursuit: sparse.PursuitParams = sparse.PursuitParams()
    view: views.ViewParams = views.ViewParams()
    patches: views.PatchPlaces = views.PatchPlaces()
    kernels: views.KernelsParams = views.KernelsParams()


DEFAULTS = AppSettings()


def paper_values() -> dict[str, Any]:
    """The papers' value of every method's parameter. What the pages show is left alone."""
    return {
        path: declared.default if declared.paper is None else declared.paper
        for path, declared in parameters_of(AppSettings).items()
        if type(DEFAULTS.get(path.split(".")[0])).__module__ != views.__name__
    }

"""The groups of parameters, put together into all that a descriptor or a method reads."""

from typing import TYPE_CHECKING

from pydantic import create_model

from kdviewer.features.attributes import KINDS
from kdviewer.params import kdes, recognition, sparse
from kdviewer.params.declare import Group
from kdviewer.params.image import MethodImageParams

if TYPE_CHECKING:
    _AttributeGroups = Group
else:
    _groups = {name: (kind.params, kind.params()) for name, kind in KINDS.items()}
    _AttributeGroups = create_model("AttributeGroups", __base__=Group, **_groups)


class DescriptorParams(_AttributeGroups):
    """All that decides an image's patch descriptors. Each attribute adds a group of its name."""

    patch: kdes.PatchParams = kdes.PatchParams()
    position: kdes.PositionParams = kdes.PositionParams()
    kpca: kdes.KpcaParams = kdes.KpcaParams()


class MethodParams(DescriptorParams):
    """All that decides how a set of images is classified."""

    image: MethodImageParams = MethodImageParams()
    words: recognition.WordsParams = recognition.WordsParams()
    emk: recognition.EmkParams = recognition.EmkParams()
    hkdes: recognition.HkdesParams = recognition.HkdesParams()
    fisher: recognition.FisherParams = recognition.FisherParams()
    hmp: sparse.HmpParams = sparse.HmpParams()
    svm: recognition.SvmParams = recognition.SvmParams()

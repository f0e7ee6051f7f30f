"""The methods by name. Each is a list of feature extractors, and `+` joins any of them."""

from dataclasses import replace

from kdviewer.errors import InputError
from kdviewer.features.attributes import KINDS
from kdviewer.features.baselines import Hog, Lbp, Thumbnail
from kdviewer.features.encoded import SIFT, EncodedDescriptors
from kdviewer.features.encoders.base import Encoder
from kdviewer.features.encoders.emk import EmkEncoder
from kdviewer.features.encoders.fisher import FisherEncoder
from kdviewer.features.encoders.hierarchy import HierarchyEncoder
from kdviewer.features.extractor import FeatureExtractor
from kdviewer.features.hmp import HmpFeatures
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import paths_in


def _under(encoder: type[Encoder], *kinds: str) -> tuple[FeatureExtractor, ...]:
    return tuple(EncodedDescriptors(kind, encoder) for kind in kinds)


_PAPERS_KINDS = "gradient", "color", "shape"
_KDES = _under(EmkEncoder, *_PAPERS_KINDS)
_FISHER = _under(FisherEncoder, "gradient", "shape")

# Stored models name their method, so a name's list of parts must never change.
METHODS: dict[str, tuple[FeatureExtractor, ...]] = {
    "pixels": (Thumbnail(),),
    "hog": (Hog(),),
    "lbp": (Lbp(),),
    "sift": _under(EmkEncoder, SIFT),
    **{kind.method: _under(EmkEncoder, name) for name, kind in KINDS.items()},
    "kdes-a": _KDES,
    "hkdes": _under(HierarchyEncoder, *_PAPERS_KINDS),
    "fisher": _FISHER,
    "hmp": (HmpFeatures(),),
    "best": (*_KDES, *_FISHER, HmpFeatures()),
}


def parts_of(method: str, params: MethodParams | None = None) -> list[FeatureExtractor]:
    """The parts of a name such as `kdes-a+hmp`, each once."""
    names = _names(method)
    for name in names:
        if name not in METHODS:
            raise InputError(
                f"There is no method {name!r}. Choose from {', '.join(METHODS)}, "
                "or join several with +."
            )
    parts = {part.name: part for name in names for part in METHODS[name]}.values()
    return [replace(part, params=params) if params else part for part in parts]


def adapts(method: str) -> bool:
    """Whether training chooses the method's views, as it does for any that holds `best`."""
    return "best" in _names(method)


def _names(method: str) -> list[str]:
    return [name.strip().lower() for name in str(method).split("+")]


def paths_used(method: str) -> list[str]:
    """The parameters that can change a method's scores, in the order of their declaration."""
    parts = parts_of(method)
    weights = [set(part.weight_paths) for part in parts]
    telling = set.union(*weights) - set.intersection(*weights)  # One that all share cancels out.
    own = [path for part in parts for path in part.paths]
    return paths_in(MethodParams, ["image", "svm.kernel", "svm.c", "svm.gamma", *telling, *own])

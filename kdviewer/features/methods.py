"""The methods by name. Each is a list of parts, and `+` joins any of them."""

from kdviewer.errors import InputError
from kdviewer.features.extractors import (
    Emk,
    FeatureExtractor,
    Fisher,
    Hierarchy,
    Hmp,
    Hog,
    Thumbnail,
)
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import parameters_of

_KDES = (Emk("gradient"), Emk("color"), Emk("shape"))
_FISHER = (Fisher("gradient"), Fisher("shape"))

METHODS: dict[str, tuple[FeatureExtractor, ...]] = {
    "pixels": (Thumbnail(),),
    "hog": (Hog(),),
    "sift": (Emk("sift"),),
    "kdes-g": (Emk("gradient"),),
    "kdes-c": (Emk("color"),),
    "kdes-s": (Emk("shape"),),
    "kdes-a": _KDES,
    "hkdes": (Hierarchy("gradient"), Hierarchy("color"), Hierarchy("shape")),
    "fisher": _FISHER,
    "hmp": (Hmp(),),
    "best": (*_KDES, *_FISHER, Hmp()),
}


def parts_of(method: str) -> tuple[FeatureExtractor, ...]:
    """The parts of a name such as `kdes-a+hmp`, each once."""
    names = [name.strip().lower() for name in method.split("+")]
    for name in names:
        if name not in METHODS:
            raise InputError(
                f"There is no method {name!r}. Choose from {', '.join(METHODS)}, "
                "or join several with +."
            )
    return tuple(dict.fromkeys(part for name in names for part in METHODS[name]))


def paths_used(method: str) -> list[str]:
    """The parameters that belong to a method, in the order of their declaration."""
    used = {"image", "svm", *(path for part in parts_of(method) for path in part.paths)}
    return [path for path in parameters_of(MethodParams) if {path, path.split(".")[0]} & used]

"""The built-in pixel attributes. Pages, methods and flags are all made from this list."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

from kdviewer.features.attributes.kind import AttributeKind

# Each is a module here that defines `KIND`.
_NAMES = ("gradient", "color", "shape")

KINDS: dict[str, AttributeKind] = {n: import_module(f"{__name__}.{n}").KIND for n in _NAMES}

if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[_NAMES]

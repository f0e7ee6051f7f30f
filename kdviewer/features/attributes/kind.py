"""All that kdviewer knows of one pixel attribute."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from kdviewer.core.arrays import Floats
from kdviewer.params.declare import Group

if TYPE_CHECKING:
    from kdviewer.core.kdes.attributes import Attribute
    from kdviewer.core.kdes.pixels import Pixels


@dataclass(frozen=True)
class AttributeKind:
    label: str
    params: type[Group]  # Its parameters, the first of them `gamma`
    make: Callable[..., "Attribute"]  # Given those parameters as keywords
    method: str  # The name of the method that classifies with it alone
    # A patch as a picture, from its measurements and its pixels; perhaps with lines to draw on it.
    tile: Callable[["Pixels", Floats], tuple[Floats, Floats | None]]
    value_text: str  # What a(z) is, in the equation
    weight_text: str  # What w(z) is
    basis_text: str  # What one basis point is
    colors: tuple[str, str]  # In the light and the dark theme
    style: Literal["solid", "dash", "dot", "dashdot"] = "dot"
    source: str = "after Eq. 5"  # In the paper of Bo, Ren and Fox
    weight_path: str = ""  # The parameter that weighs it among joined features, if any


def from_core(name: str) -> Callable[..., "Attribute"]:
    """One of the core's attributes. It is imported on first use, as numba is slow to load."""
    return lambda **values: resolve_name(f"kdviewer.core.kdes.attributes:{name}")(**values)

"""Colours, with every pixel weighted alike."""

from kdviewer.features.attributes.kind import AttributeKind, from_core
from kdviewer.params.declare import Group, parameter
from kdviewer.params.kdes import gamma_parameter


class ColorParams(Group):
    gamma: float = gamma_parameter(4.0, "Colour γ", "colour")
    grid: int = parameter(5, "Colour grid", "Basis levels of each of red, green and blue.", 2, 10)


KIND = AttributeKind(
    label="Colour",
    params=ColorParams,
    make=from_core("Color"),
    method="kdes-c",
    tile=lambda pixels, _: (pixels.readings, None),
    value_text="colour",
    weight_text="the same weight for every pixel",
    basis_text="colour",
    colors=("#0072b2", "#56b4e9"),
    style="dash",
    source="Eq. 7",
    weight_path="svm.color_weight",
)

"""The built-in kinds of descriptor, made from their parameters."""

from kdviewer.core.kdes import attributes
from kdviewer.core.kdes.kpca import JointBasis, Kpca, solve_kpca
from kdviewer.features.attributes import Kind
from kdviewer.features.params import DescriptorParams

ATTRIBUTES = {
    "gradient": attributes.Gradient,
    "color": attributes.Color,
    "shape": attributes.Shape,
}


def joint_basis(kind: Kind, params: DescriptorParams) -> JointBasis:
    attribute = ATTRIBUTES[kind](**params.get(kind).model_dump())
    return JointBasis(attribute, params.position.gamma, params.position.grid)


def kpca_of(kind: Kind, params: DescriptorParams) -> Kpca:
    return solve_kpca(joint_basis(kind, params), params.kpca.n_components, params.kpca.centred)

"""Parameters of the patch descriptors."""

from typing import Any

from kdviewer.params.declare import AUTO, Auto, Group, parameter


def gamma_parameter(default: float, label: str, of: str) -> Any:
    help = f"Sharpness of the {of} kernel exp(−γ‖·‖²): the larger, the closer a match must be."
    return parameter(default, label, help, 0.001, 1000, log=True, slider_high=100)


def eps_parameter(default: float, label: str) -> Any:
    help = "Added to a patch's energy before normalising, so that faint patches stay faint."
    return parameter(default, label, help, 0, 100, log=True)


class PatchParams(Group):
    size: int | Auto = parameter(
        AUTO,
        "Patch size",
        "Side of a patch, in pixels.",
        2,
        256,
        slider_high=48,
        usual=16,
        paper=16,
    )
    stride: int | Auto = parameter(
        AUTO,
        "Stride",
        "Pixels from one patch to the next.",
        1,
        256,
        slider_high=32,
        usual=8,
        paper=8,
    )
    scales: int = parameter(
        1, "Patch scales", "Number of patch sizes: 1, 1.5, 2 and 2.5 times the patch size.", 1, 4
    )

    def grid(self) -> tuple[tuple[int, ...], int]:
        """The patches' sizes, and their stride."""
        size = self.get("size")
        return tuple(size + scale * size // 2 for scale in range(self.scales)), self.get("stride")


class PositionParams(Group):
    gamma: float = gamma_parameter(3.0, "Position γₚ", "position")
    grid: int = parameter(5, "Position grid", "Basis points along each side of a patch.", 1, 10)


class KpcaParams(Group):
    n_components: int = parameter(
        200,
        "KPCA dimension",
        "Leading principal components kept: the length of a descriptor.",
        1,
        100_000,
        slider_high=625,
    )
    centred: bool = parameter(
        False,
        "Centred KPCA",
        "Centre the basis first, as the papers do. Inner products then miss the kernel's mean.",
        paper=True,
    )

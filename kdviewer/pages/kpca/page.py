"""How many dimensions does a descriptor need? ([KDES] Fig. 2, right.)"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kdviewer.cache import cached
from kdviewer.features.attributes import KINDS, Kind
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.figures.elements import (
    Axis,
    Figure,
    Pictures,
    Plot,
    Series,
    Tile,
    Values,
    signed,
)
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.kpca.errors import PARTNERS, ErrorCurve, Errors, batch_edges
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.descriptors import (
    MAX_DIMENSIONS,
    descriptor_code,
    descriptor_remark,
    kind_controls,
    kind_method,
    patch_descriptor,
)
from kdviewer.pages.wording import bo_ren_fox
from kdviewer.progress import Progress

_USUAL_SPAN = 625
_GALLERY = 15
_TILE = 32


def draw(inputs: PageInputs, _: None) -> Iterator[Frame]:
    settings, kind = inputs.settings, inputs.settings.view.kind
    span = _USUAL_SPAN if settings.kpca.n_components <= _USUAL_SPAN else MAX_DIMENSIONS

    def curve(kind: Kind, centred: bool) -> ErrorCurve:
        spec = patch_descriptor(inputs, kind)
        longest = replace(spec, n_components=min(span, spec.basis.size), centred=centred)
        return ErrorCurve(inputs.working(), kind, longest)

    centred = settings.kpca.centred
    curves = {(each, centred): curve(each, centred) for each in KINDS}
    curves[kind, not centred] = curve(kind, not centred)
    spec = patch_descriptor(inputs, kind)
    edges = batch_edges(spec.sizes[0])
    total = edges[-1] * PARTNERS
    fixed: dict[str, Figure] = {
        "spectrum": _spectrum(settings, [curves[each, centred] for each in KINDS], span),
        "gallery": _gallery(curves[kind, centred].spec, kind),
    }
    for _batch in edges[1:]:
        errors = {key: curve.known() for key, curve in curves.items()}
        done = min(known.pairs for known in errors.values())
        own = errors[kind, centred]
        rmse = own.rmse(settings.view.relative)[spec.n_components - 1]
        yield Frame(
            fixed | _error_plots(settings, errors, spec, span),
            (
                Number("rmse", f"{KINDS[kind].label} RMSE", rmse, "{:.2g}"),
                Number("rank", "Dimensions available", spec.kpca.rank, "{:,}"),
                Number("pairs", "Patch pairs", done, "{:,}"),
            ),
            Progress("Comparing patch pairs", done, total) if done < total else None,
            descriptor_remark(inputs, spec)
            or "RMSE is least as γ → 0, so it cannot choose γ. Accuracy can.",
        )
        if done == total:
            return
        for key, known in errors.items():
            if known.pairs == done:
                curves[key].refine()


def _by_dimension(
    title: str, y: Axis, series: list[Series], settings: AppSettings, span: int
) -> Plot:
    return Plot(
        title,
        Axis("Dimensions", (0, span)),
        y,
        tuple(series),
        guide=min(settings.kpca.n_components, span),
        pointer=lambda x, _: {"kpca.n_components": min(max(round(x), 1), span)},
        hint="Drag the line",
    )


def _curve(kind: str, values: Values, label: str = "") -> Series:
    dimensions = np.arange(1, len(values) + 1)
    return Series(
        label or KINDS[kind].label, dimensions, values, kind, KINDS[kind].style, link=kind
    )


def _error_plots(
    settings: AppSettings, errors: dict[tuple[Kind, bool], Errors], spec: DescriptorSpec, span: int
) -> dict[str, Plot]:
    view, kind = settings.view, settings.view.kind
    rmse = {key: np.maximum(known.rmse(view.relative), 1e-7) for key, known in errors.items()}
    axis = Axis("Relative RMSE" if view.relative else "RMSE", log=view.log_error)
    kinds = [_curve(each, rmse[each, spec.centred]) for each in KINDS]
    centring = [
        _curve(kind, rmse[kind, False], "Uncentred"),
        replace(_curve(kind, rmse[kind, True], "Centred"), color="muted", style="dot"),
    ]
    own = errors[kind, spec.centred]
    diagonal = np.array([0, own.exact.max() or 1])
    agreement = (
        Series("", diagonal, diagonal, "muted", weight=0.5),
        Series("", own.exact, own.running[:, spec.n_components - 1], kind, "points", weight=0.55),
    )
    return {
        "rmse": _by_dimension(
            "How far descriptors are from the exact kernel", axis, kinds, settings, span
        ),
        "centring": _by_dimension(
            "Centring adds an error that stays", axis, centring, settings, span
        ),
        "agreement": Plot(
            f"Pairs of patches, at {spec.n_components} dimensions",
            Axis("Exact kernel"),
            Axis("Inner product"),
            agreement,
        ),
    }


def _spectrum(settings: AppSettings, curves: list[ErrorCurve], span: int) -> Plot:
    series = [_curve(curve.kind, curve.spec.kpca.spectrum[:span]) for curve in curves]
    return _by_dimension(
        "How much each dimension carries", Axis("Eigenvalue", log=True), series, settings, span
    )


@cached
def _gallery(spec: DescriptorSpec, kind: Kind) -> Pictures:
    """Each component through its strongest point: over the patch, and below it over the basis."""
    kpca, factor = spec.kpca, spec.basis.attribute.factor
    taps, channels = kpca.taps(_TILE), factor.vectors
    channels = channels * np.sqrt(factor.values)
    shown = np.arange(_TILE) * len(channels) // _TILE
    tiles = []
    for index in range(min(_GALLERY, kpca.rank)):
        products, amounts = kpca.terms(index)
        channel, row, col = products.T
        over_basis = channels[:, channel] * amounts
        strongest = over_basis[np.abs(over_basis).sum(axis=1).argmax()]
        image = np.full((_TILE + 9, _TILE), np.nan)
        image[:_TILE] = picture = (taps[row].T * strongest) @ taps[col]
        y, x = divmod(np.abs(picture).argmax(), _TILE)
        image[-7:] = over_basis[shown] @ (taps[row, y] * taps[col, x])
        tiles.append(Tile(image / np.abs(picture).max()))
    return Pictures(
        f"First components, by place and by {KINDS[kind].basis_text}", tuple(tiles), signed(1)
    )


def controls(inputs: PageInputs) -> Controls:
    kind = inputs.settings.view.kind
    own = kind_controls(kind)
    return Controls(
        ("view.kind", "kpca.n_components", *(p for p in own if "eps" not in p), "kpca.centred"),
        (
            "position.gamma",
            "position.grid",
            *(path for path in own if "eps" in path),
            "patch.size",
            "view.relative",
            "view.log_error",
        ),
    )


def explain(settings: AppSettings) -> Explanation:
    kind = settings.view.kind
    return Explanation(
        bo_ren_fox("Eq. 12"),
        (
            Term("K(P, Q)", "K", "the exact kernel", "agreement"),
            Term(r"\approx"),
            Term(
                rf"\sum_{{t=1}}^{{{settings.kpca.n_components}}}",
                "t",
                "the components kept",
                "kpca.n_components",
            ),
            Term(r"F^t(P) F^t(Q), \quad F^t(P) =", "F", "the descriptor", kind),
            Term(r"\sum_{i,j} \alpha_{ij}^t", "α", "component t", "gallery"),
            Term(r"\sum_{z \in P} \tilde{w}(z)", "w̃", "pixel z's weight", f"{kind}.eps"),
            Term("k_a(a(z), x_i)", "kₐ", "the attribute kernel", f"{kind}.gamma"),
            Term("k_p(z, y_j)", "kₚ", "the position kernel", "position.gamma"),
        ),
        "More dimensions lower the error, until only that of the basis grid is left. "
        "Centring removes the mean direction, and no number of dimensions brings it back.",
        "Drag the line down to 20 dimensions and watch the pairs leave the diagonal.",
        ("KPCA", "RMSE"),
    )


def script(inputs: PageInputs, _: None) -> str:
    settings, spec = inputs.settings, patch_descriptor(inputs)
    return scripts.script(
        """
        image = {image}
        kdes = {kdes}

        room = np.array(image.shape[:2]) - kdes.patch_size + 1
        corners = np.random.default_rng(0).integers(room, size=({count} + {partners}, 2))
        pairs = np.array([(i, i + step + 1) for i in range({count}) for step in range({partners})])
        exact = kdes.exact_kernel(image, corners, pairs)
        descriptors = kdes.describe_at(image, corners)
        errors = np.sum(descriptors[pairs[:, 0]] * descriptors[pairs[:, 1]], axis=1) - exact
        print("rmse", np.sqrt(np.mean(errors**2){divisor}))
        """,
        image=scripts.image_code(inputs.working()),
        kdes=descriptor_code(inputs, spec),
        count=batch_edges(spec.sizes[0])[-1],
        partners=PARTNERS,
        divisor=" / np.mean(exact**2)" if settings.view.relative else "",
    )


PAGE = Page(
    ("rmse:7 agreement|gallery|spectrum|centring:5",),
    controls,
    draw,
    explain,
    script,
    method=kind_method,
    tabs={"agreement": "Pairs", "gallery": "Components", "spectrum": "Eigenvalues"},
)

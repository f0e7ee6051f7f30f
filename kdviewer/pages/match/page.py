"""Does a descriptor find the same place again?"""

import inspect
from collections.abc import Iterator
from textwrap import dedent

import numpy as np

from kdviewer import cache
from kdviewer.features.descriptors import DescriptorSpec
from kdviewer.features.encoded import SIFT
from kdviewer.figures.elements import Box
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.match import pictures, steps
from kdviewer.pages.match.curves import ShareCurves
from kdviewer.pages.match.pair import ImagePair, inliers, matches, share
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.descriptors import (
    descriptor_code,
    descriptor_remark,
    kind_controls,
    kind_method,
    patch_descriptor,
)
from kdviewer.progress import Progress

_QUICK_TRIALS = 20  # Enough for RANSAC while most matches are right
_PER_FRAME = 4  # Comparisons


def draw(inputs: PageInputs, _: None) -> Iterator[Frame]:
    spec, kind = patch_descriptor(inputs), inputs.settings.view.kind
    pair = ImagePair.of(inputs, *spec.sizes)
    found, a, curves = matches(pair, spec), inputs.box("a", pair.size), ShareCurves.of(inputs, pair)
    alike = pictures.likeness(pair, spec, a)
    likeness = pictures.likeness_figure(alike)
    remark = descriptor_remark(inputs, spec) + _remark(pair, a, alike.best)

    def frame(trials: int, progress: Progress | None) -> Frame:
        agreeing = inliers(pair, spec, trials)
        lines = pictures.matches_figure(pair, found, agreeing, a, alike.best)
        numbers = [
            Number("matches", "Matches", len(agreeing), "{:,}"),
            Number("inliers", "Inliers", int(agreeing.sum()), "{:,}"),
        ]
        if found.right is not None:
            right = int(found.right.sum())
            numbers.append(Number("right", "Right", right, f"{{:,}} of {found.possible} possible"))
        for name, label, key in ("share", "Share", kind), ("sift_share", "With SIFT", SIFT):
            if (value := curves.known(key)) is not None:
                numbers.append(Number(name, label, value, "{:.0f}%"))
        figures = {"matches": lines, "likeness": likeness, **curves.figures()}
        return Frame(figures, tuple(numbers), progress, remark)

    if pair.copy:
        share(pair, spec)  # With the truth known it needs no RANSAC, and is free.
    trials = steps.TRIALS if cache.holds(inliers, pair, spec, steps.TRIALS) else _QUICK_TRIALS
    missing = curves.recall()
    for done in range(0, len(missing) or int(trials < steps.TRIALS), _PER_FRAME):
        yield frame(trials, Progress("Matching", done, len(missing)))
        trials = steps.TRIALS
        curves.measure(missing[done : done + _PER_FRAME])
    yield frame(steps.TRIALS, None)


def _remark(pair: ImagePair, a: Box, best: tuple[Box, ...]) -> str:
    if not all(map(len, pair.corners())):
        return "There are no corners to match: an image is too flat or too small."
    if not best:
        return "Patch A is flat, so it is like nothing."
    if not pair.copy:
        return "With two photos the truth is unknown, so inliers stand in for right matches."
    centre, found = (np.array([(box.left, box.top)]) + (pair.size - 1) / 2 for box in (a, best[0]))
    if not steps.in_view(centre, pair.size, pair.copy.truth, pair.first.pixels.shape)[0]:
        return "Patch A has left the copy's frame."
    error = np.linalg.norm(pair.copy.truth(centre) - found)
    return f"A's best match is {error:.0f} px from its true place."


def controls(inputs: PageInputs) -> Controls:
    # ε only scales a descriptor, which a cosine ignores.
    gamma, *rest = (p for p in kind_controls(inputs.settings.view.kind) if "eps" not in p)
    change = "match.change", f"match.{inputs.settings.match.change}"
    return Controls(
        (*(() if inputs.second_photo else change), "view.kind", gamma, "kpca.n_components"),
        ("patch.size", *rest, "position.gamma", "position.grid", "kpca.centred"),
    )


def explain(settings: AppSettings) -> Explanation:
    kind = settings.view.kind
    return Explanation(
        "Fischler and Bolles, Random Sample Consensus (Communications of the ACM, 1981)",
        (
            Term(r"q = \arg\max_{q'}", "q", "the match of corner p", "matches"),
            Term(r"\cos(F(p), F(q')), \;", "F", "the kernel descriptor", "likeness"),
            Term(r"\gamma ="),
            Term(f"{settings.get(kind).gamma:g}", "γ", "its sharpness", f"{kind}.gamma"),
            Term(r", \; \dim F ="),
            Term(
                str(settings.kpca.n_components),
                "dim",
                "its length, after KPCA",
                "kpca.n_components",
            ),
            Term(
                rf"; \; \text{{right if}} \; \|T(p) - q\| \le {steps.TOLERANCE}",
                "T",
                "the true map",
                "shares",
            ),
        ),
        "Corners match if each is the other's most alike. Inliers agree on one map, by random "
        "sample consensus (RANSAC). SIFT (scale-invariant feature transform) gets the same "
        "upright patches.",
        "Lower γ: a soft kernel forgives a turn.",
        ("KPCA", "RANSAC", "SIFT"),
    )


def script(inputs: PageInputs, _: None) -> str:
    """The page's own steps in full, and then the calls to them."""
    spec = patch_descriptor(inputs)
    pair = ImagePair.of(inputs, *spec.sizes)
    return inspect.getsource(steps) + "\n" + _calls(inputs, pair, spec)


def _calls(inputs: PageInputs, pair: ImagePair, spec: DescriptorSpec) -> str:
    if copy := pair.copy:
        second = f"changed_copy(first, {copy.change!r}, {copy.amount!r})"
        in_view = f"""
        truth = true_map(first.shape, {copy.change!r}, {copy.amount!r})
        p = p[in_view(p, size, truth, first.shape)]
        q = q[in_view(q, size, truth.inverse, first.shape)]"""
        score = """right = right_pairs(p, q, truth)
        print("right", right[i, j].sum())
        print("share", 100 * right[i, j].sum() / max(right.any(axis=1).sum(), 1))"""
    else:
        second, in_view = scripts.image_code(inputs.working(inputs.second_photo)), ""
        score = """print("share", 100 * inliers.sum() / min(len(p), len(q)))"""
    body = f"""
        first = {{first}}
        second = {{second}}
        kdes = {{kdes}}
        size = kdes.patch_size

        p, q = (find_corners(corner_strength(each), size) for each in (first, second)){in_view}
        p, q = p[:MOST_CORNERS], q[:MOST_CORNERS]
        if not (len(p) and len(q)):
            raise SystemExit("There are no corners to match.")
        i, j = mutual_matches(
            kdes.describe_at(first, top_lefts(p, size)),
            kdes.describe_at(second, top_lefts(q, size)),
        ).T
        inliers = find_inliers(p[i], q[j])
        print("matches", len(i))
        print("inliers", inliers.sum())
        {score}
        """
    first, kdes = scripts.image_code(pair.first), descriptor_code(inputs, spec)
    return dedent(body).format(first=first, second=second, kdes=kdes)


PAGE = Page(
    ("matches:4 likeness:2",) * 8 + ("shares|gamma:6",) * 7,
    controls,
    draw,
    explain,
    script,
    tabs={"shares": "By change", "gamma": "By γ"},
    method=kind_method,
)

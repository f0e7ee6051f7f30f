"""Why does this image get this label?"""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from scipy.special import softmax

from kdviewer.features.attributes import KINDS
from kdviewer.features.methods import paths_used
from kdviewer.figures.elements import Figure, Pictures, Tile
from kdviewer.lab.verdicts import TileMap, tile_steps
from kdviewer.pages.classify import figures as shown
from kdviewer.pages.classify.labelling import Labelled, Labelling
from kdviewer.pages.classify.subject import Subject, brushed_out, photo_on_show, subject_of
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Controls, Explanation, Frame, Number, Page, Term
from kdviewer.pages.settings import AppSettings
from kdviewer.pages.shared import scripts
from kdviewer.pages.shared.model import LoadedModel
from kdviewer.pages.sources import ModelFile
from kdviewer.params.declare import AUTO
from kdviewer.progress import mapped_steps
from kdviewer.tuning.trials import Candidate

_QUIET_SECONDS = 0.2  # Evidence that is found sooner comes with no frame before it.
_MAIN_CONTROLS = 2
_OFFERED = (
    "kpca.n_components",
    "hmp.patch_nonzero",
    "hmp.n_atoms",
    "patch.size",
    "position.gamma",
    "words.count",
    "emk.pyramid",
    "svm.c",
)


def draw(inputs: PageInputs, labelled: Labelled) -> Iterator[Frame]:
    loaded, own = labelled.loaded, inputs.settings.classify
    model, subject = loaded.model, subject_of(loaded, photo_on_show(inputs, loaded))
    began = time.monotonic()
    for step in subject.evidence.steps():
        if time.monotonic() - began > _QUIET_SECONDS:
            waiting = Pictures("Finding the evidence…", (Tile(subject.judged.pixels),))
            yield Frame({"evidence": waiting}, progress=step)
    classes, verdict = list(map(str, model.classes)), subject.judged.verdict
    label = int(verdict.scores.argmax()) if own.label == AUTO else min(own.label, len(classes)) - 1
    mask = brushed_out(inputs.strokes, subject.judged.pixels.shape)
    before = now = verdict.scores if verdict.probabilities is None else verdict.probabilities
    if mask.any():
        now = subject.evidence.without(mask)
        now = softmax(now) if model.is_calibrated else now
    figures: dict[str, Figure] = {
        "evidence": shown.evidence_picture(subject, loaded, label, mask),
        "confidence": shown.confidence_plot(classes, label, before, now, model.is_calibrated),
        "parts": shown.parts_plot(subject, classes[label], label),
        "nearest": shown.nearest_pictures(subject, loaded, inputs.labelled.folder),
        "folder": shown.strip_pictures(labelled, first_shown(inputs, labelled), subject.photo.path),
    }
    name, form = ("Confidence", "{:.0%}") if model.is_calibrated else ("Score", "{:.2f}")
    numbers = [Number("confidence", name, float(before[label]), form)]
    if mask.any():
        numbers.append(Number("brushed", "After brushing", float(now[label]), form))
    if (accuracy := labelled.accuracy) is not None:
        numbers.append(Number("accuracy", "Accuracy on held-out images", accuracy, "{:.0%}"))
    remark = " ".join([model.lacks, *labelled.notes]).strip()
    frame = Frame(figures, tuple(numbers), remark=remark, warning=verdict.unfamiliar or "")
    if not (own.tiles and verdict.is_oversized):
        offer = "Label it in tiles", {"classify.tiles": True}
        yield replace(frame, offer=offer) if verdict.is_oversized else frame
        return
    if not (tiles := _tile_map(subject)):
        steps = tile_steps(model, subject.photo.file)
        tiles.append((yield from mapped_steps(lambda step: replace(frame, progress=step), steps)))
    picture, shares = shown.tile_figures(subject, model.reading.params, tiles[0])
    yield replace(
        frame,
        figures=figures | {"evidence": picture, "confidence": shares},
        numbers=(),
        offer=("Label it whole", {"classify.tiles": False}),
    )


@lru_cache(1)
def _tile_map(subject: Subject) -> list[TileMap]:
    """Empty until the map is made."""
    return []


def first_shown(inputs: PageInputs, labelled: Labelled) -> int:
    """The place of the strip's first image, counted from 0."""
    last = max(len(labelled.verdicts) - 1, 0) // shown.STRIP_LENGTH
    return min(inputs.settings.classify.page - 1, last) * shown.STRIP_LENGTH


def method(inputs: PageInputs) -> str | None:
    return None if inputs.model else inputs.settings.classify.method


def controls(inputs: PageInputs) -> Controls:
    used = paths_used(name) if (name := method(inputs)) else []
    first, *others = [p for kind in KINDS if (p := f"{kind}.gamma") in used] or [""]
    paths = [path for path in (first, *_OFFERED, *others) if path in used]
    brush = ("classify.brush",) * bool(inputs.strokes)
    return Controls((*paths[:_MAIN_CONTROLS], *brush), tuple(paths[_MAIN_CONTROLS:]))


def explain(settings: AppSettings) -> Explanation:
    return Explanation(
        "Zeiler and Fergus (2014), Visualizing and Understanding Convolutional Networks",
        (
            Term("p_c =", "p", "the confidence in class c", "confidence"),
            Term(r"e^{s_c} / \sum_k e^{s_k},", "s", "a class's score", "parts"),
            Term(r"\quad E_c(R) =", "E", "the evidence", "evidence"),
            Term(r"\ell_c(\text{image}) - ", "ℓ", "the log odds of class c", "confidence"),
            Term(r"\ell_c(\text{image without } R)", "R", "a small region", "evidence"),
        ),
        "A region is orange if the class becomes less likely when its patches are left out. That "
        "shows what the model relies on, which need not be what you would look at.",
        "Brush over the most orange place, and see which class takes the lead.",
        ("KPCA", "SVM"),
    )


def script(inputs: PageInputs, labelled: Labelled) -> str:
    loaded, label = labelled.loaded, inputs.settings.classify.label
    scores = "predict_proba" if loaded.model.is_calibrated else "decision_function"
    return scripts.script(
        """
        {model}
        image = {image!r}
        label = {label}
        evidence = model.evidence(image, label)
        print("confidence", model.{scores}([image])[0, list(model.classes_).index(label)])
        """,
        model=_model_code(loaded),
        image=str(photo_on_show(inputs, loaded).file),
        label="model.predict([image])[0]"
        if label == AUTO
        else repr(loaded.model.classes[min(label, len(loaded.model.classes)) - 1]),
        scores=scores,
    )


def _model_code(loaded: LoadedModel) -> str:
    source, dataset, split = loaded.source, loaded.dataset, loaded.split
    if isinstance(source, ModelFile):
        return f"model = {scripts.call('kd.load_model', str(source.path))}"
    assert dataset is not None
    assert split is not None
    rows = "".join(
        f"    ({str(dataset.paths[i])!r}, {loaded.truths[dataset.paths[i]]!r}, {block}),\n"
        for i, block in zip(split.train, dataset.groups.blocks[split.train].tolist(), strict=True)
    )
    changes = Candidate(source.method, source.values).changes
    return (
        f"training = [  # File, class and group\n{rows}]\n"
        f"model = {scripts.call('kd.ImageClassifier', source.method, params=changes)}\n"
        "model.fit(*zip(*training))"
    )


PAGE = Page(
    (*["evidence:9 confidence:7 parts|nearest:7"] * 8, *["folder:23"] * 3),
    controls,
    draw,
    explain,
    script,
    Labelling.of,
    method=method,
    tabs={"nearest": "Most alike"},
)

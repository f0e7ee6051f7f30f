"""The Classify page's figures."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kdviewer.cache import cached
from kdviewer.core.arrays import Floats
from kdviewer.core.image import to_grey
from kdviewer.figures.elements import (
    Axis,
    Box,
    Changes,
    Note,
    Pictures,
    Plot,
    Scale,
    Series,
    Tile,
)
from kdviewer.io.changes import Stamp, stamp_of
from kdviewer.lab.evidence.pictures import overlay
from kdviewer.lab.verdicts import TileMap, Verdict
from kdviewer.pages.classify.labelling import Labelled
from kdviewer.pages.classify.subject import Subject
from kdviewer.pages.inputs import ImageRef
from kdviewer.pages.lab.albums import thumbnail
from kdviewer.pages.shared.model import LoadedModel
from kdviewer.params.image import ImageParams

STRIP_LENGTH = 10
_MOST_BARS = 8
_NEAREST = 4
_FRAME_SIZE = 900
_CLASS_COLORS = "1", "2", "3", "4", "5", "6", "a", "b"


_map = lru_cache(2)(lambda subject, label: subject.evidence.map(label))
_part_maps = lru_cache(1)(lambda subject, label: subject.evidence.part_maps(label))


def evidence_picture(
    subject: Subject, loaded: LoadedModel, label: int, mask: NDArray[np.bool_]
) -> Pictures:
    evidence, pixels, verdict = subject.evidence, subject.judged.pixels, subject.judged.verdict
    whole, (height, width) = _map(subject, label), pixels.shape[:2]
    limit = float(np.abs([whole, _map(subject, evidence.predicted)]).max()) or 1
    picture = overlay(pixels, whole, limit)
    if mask.any():
        stripes = np.add.outer(np.arange(height), np.arange(width)) * 48 // max(height, width) % 2
        picture = np.where(mask[..., None], 0.5 + 0.12 * stripes[..., None], picture)

    def reading(row: int, col: int) -> str:
        adds = _part_maps(subject, label)[:, row, col]
        parts = (f"{name} {add:+.2f}" for name, add in zip(evidence.part_names, adds, strict=True))
        return ", ".join(parts).replace("-", "−")

    truth = loaded.truths.get(subject.photo.path)
    notes = [
        f"labelled {verdict.label}",
        "rightly" if truth == verdict.label else truth and f"but is {truth}",
    ]
    notes.append("unfamiliar" * bool(verdict.unfamiliar))
    tile = Tile(
        picture,
        f"{subject.photo.name}: {', '.join(filter(None, notes))}",
        pointer=lambda row, col: {"brush": (round(row / height, 4), round(col / width, 4))},
        reading=reading,
        scene="photo",
    )
    title = f"Where it sees “{loaded.model.classes[label]}”"
    return Pictures(
        title,
        (tile,),
        Scale(-limit, limit, "evidence", ("Against", "For")),
        hint="Drag to brush out",
    )


def confidence_plot(
    classes: Sequence[str], label: int, before: Floats, now: Floats, is_calibrated: bool
) -> Plot:
    """`before` is without the brush. It sets the order, so that bars stay put while brushing."""
    order = np.argsort(-before, kind="stable").tolist()
    shown = order[:_MOST_BARS]
    for wanted in {label, int(now.argmax())} - {*shown}:
        shown.remove(next(k for k in reversed(shown) if k not in (label, now.argmax())))
        shown.append(wanted)
    values, rows = now[shown] * (100 if is_calibrated else 1), _rows(len(shown))
    series = _beams(values, ["accent" if k == label else "faint" for k in shown])
    earlier = before[shown] * (100 if is_calibrated else 1)
    if now is not before:
        series.append(Series("Before brushing", earlier, rows, "ink", "rings"))

    def choose(x: float, y: float) -> Changes:
        return {"classify.label": shown[int(np.abs(rows - y).argmin())] + 1}

    percent = Axis("Confidence, %", (0, 118), ticks=tuple((at, str(at)) for at in (0, 50, 100)))
    texts = (f"{value:.0f}%" if is_calibrated else f"{value:.2f}" for value in values)
    most = f" for the first {len(shown)} of {len(classes)} classes" * (len(shown) < len(classes))
    return Plot(
        ("Confidence" if is_calibrated else "Score") + (most or " for each class"),
        percent if is_calibrated else _signed_axis("Score", np.append(values, before[shown])),
        _names([classes[k] for k in shown]),
        tuple(series),
        notes=_notes(np.maximum(values, earlier), texts),
        pointer=choose,
        hint="Click one",
    )


def parts_plot(subject: Subject, name: str, label: int) -> Plot:
    values = subject.evidence.contributions() @ subject.evidence.odds_weights(label)
    return Plot(
        f"What each part adds to “{name}”",
        _signed_axis("Added to its log odds", values),
        _names(subject.evidence.part_names),
        tuple(_beams(values, ["for" if value >= 0 else "against" for value in values])),
        notes=_notes(values, (f"{value:+.1f}".replace("-", "−") for value in values)),
    )


def nearest_pictures(subject: Subject, loaded: LoadedModel, folder: Path) -> Pictures:
    nearest = subject.judged.verdict.nearest
    found = ((loaded.find(example, folder), str(example.label)) for example in nearest[:_NEAREST])
    tiles = tuple(_thumbnail_tile(path, name) for path, name in found if path)
    absent = (
        "A model file holds no pixels. Open its training folder in the Lab to see them."
        if nearest
        else "This model does not know its training files."
    )
    return Pictures("The most alike training images", tiles, absent=absent)


def strip_pictures(labelled: Labelled, first: int, chosen: Path) -> Pictures:
    tiles = []
    for path in labelled.least_sure_first[first : first + STRIP_LENGTH]:
        verdict, truth = labelled.verdicts[path], labelled.loaded.truths.get(path)
        is_wrong = truth not in (None, verdict.label)
        outline = "accent" if path == chosen else "danger" * is_wrong
        caption = f"{'✗ ' * is_wrong}{verdict.label}\n{_percent(verdict)}"
        caption += " ⚠" * bool(verdict.unfamiliar)
        remarks = f", really {truth}" * is_wrong + ", unfamiliar" * bool(verdict.unfamiliar)
        tiles.append(_thumbnail_tile(path, caption, outline, remarks))
    what = labelled.folder.name if labelled.folder else "Images held out from training"
    key = "✗ wrong   " * (not labelled.folder) + "⚠ unfamiliar   Click one to see why"
    return Pictures(
        f"{what}, least sure first" if labelled.paths else "A folder of new images",
        tuple(tiles),
        columns=STRIP_LENGTH,
        absent="None of them can be read." if labelled.paths else "Drop one here to label it.",
        hint=key if tiles else "",
    )


def tile_figures(subject: Subject, reading: ImageParams, tiles: TileMap) -> tuple[Pictures, Plot]:
    """The frame with each tile outlined in its class's colour, and each class's share of them."""
    names = [str(verdict.label) for verdict in tiles.verdicts]
    known = [n for n, verdict in zip(names, tiles.verdicts, strict=True) if not verdict.unfamiliar]
    shown = sorted(set(known), key=lambda name: (-known.count(name), name))[:_MOST_BARS]
    colors = dict(zip(shown, _CLASS_COLORS, strict=False))
    picture = to_grey(ImageRef(subject.photo, reading.updated({"max_size": _FRAME_SIZE})).pixels)
    areas = tiles.boxes * len(picture) / subject.judged.full_size[0]
    placed = zip(areas.tolist(), names, tiles.verdicts, strict=True)
    boxes = tuple(
        Box(top, left, height, width, colors[name], filled=True)
        for (top, left, height, width), name, verdict in placed
        if name in colors and not verdict.unfamiliar
    )

    def read(row: int, col: int) -> str:
        middles = areas[:, :2] + areas[:, 2:] / 2
        verdict = tiles.verdicts[int(np.linalg.norm(middles - (row, col), axis=1).argmin())]
        return f"{verdict.label} {_percent(verdict)}" + ", unfamiliar" * bool(verdict.unfamiliar)

    caption = f"{subject.photo.name}: {tiles.shape[1]}×{tiles.shape[0]} tiles"
    counts = np.array([*map(known.count, shown), len(names) - len(known)])
    shares = Plot(
        "Tiles of each class",
        Axis("Tiles", (0, 1.2 * counts.max())),
        _names([*shown, "Unfamiliar"]),
        tuple(_beams(counts, [*colors.values(), "faint"])),
        notes=_notes(counts, map(str, counts)),
    )
    tile = Tile(picture, caption, boxes, reading=read)
    return Pictures("Labelled tile by tile, at the training scale", (tile,)), shares


def _percent(verdict: Verdict) -> str:
    return "" if verdict.confidence is None else f"{verdict.confidence:.0%}"


def _thumbnail_tile(path: Path, caption: str, outline: str = "", remarks: str = "") -> Tile:
    return Tile(
        _thumbnail(path, stamp_of(path)),
        caption,
        outline=outline,
        pointer=lambda *_: {"open": path},
        reading=lambda *_: path.name + remarks,
    )


@cached
def _thumbnail(path: Path, stamp: Stamp) -> Floats:
    return thumbnail(path)


def _rows(count: int) -> NDArray[np.int_]:
    return -np.arange(count)


def _names(names: Sequence[str]) -> Axis:
    spare = max(0, 3 - len(names)) / 2  # A lone bar should not fill the card.
    limits = 0.5 - len(names) - spare, 0.5 + spare
    return Axis("", limits, ticks=tuple(zip(_rows(len(names)).tolist(), names, strict=True)))


def _signed_axis(label: str, values: Floats) -> Axis:
    low, high = min(0, values.min()), max(0, values.max())
    room = 0.28 * (high - low) or 1
    return Axis(label, (float(low - room / 6 * (low < 0)), float(high + room)))


def _beams(values: Floats, colors: Sequence[str]) -> list[Series]:
    rows = _rows(len(values))
    return [Series("", values[None, k], rows[None, k], c, "beams") for k, c in enumerate(colors)]


def _notes(values: Floats, texts: Iterable[str]) -> tuple[Note, ...]:
    places = zip(values.tolist(), _rows(len(values)).tolist(), texts, strict=True)
    return tuple(Note(max(value, 0), row, text, beside=True) for value, row, text in places)

"""`kdviewer predict`: the classes that a saved model gives to image files."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from kdviewer.cli import report
from kdviewer.cli.flags import Flags, given
from kdviewer.errors import InputError
from kdviewer.params.declare import Group
from kdviewer.params.image import ImageParams

if TYPE_CHECKING:
    from kdviewer.lab.model import Model
    from kdviewer.lab.verdicts import Predictions, TileMap, Verdict


class _ReadingFlags(Group):
    image: ImageParams = ImageParams()


def predict(
    model: Path,
    /,
    *images: Path,
    tiles: Annotated[bool, Parameter(negative=())] = False,
    csv: Path | None = None,
    evidence: Path | None = None,
    force: report.ForceFlag = False,
    as_json: report.JsonFlag = False,
    flags: Annotated[_ReadingFlags | None, Flags] = None,
) -> None:
    """Label images with a saved model, and flag those that are unlike its training images.

    Files are read as the training images were, unless a flag says otherwise. Unreadable files are
    listed on standard error.

    Parameters
    ----------
    model
        A file that `kdviewer train` wrote.
    images
        Image files, or folders of them.
    tiles
        Also label each frame that is much larger than the training images in tiles of their size.
    csv
        Write each image's result to this file.
    evidence
        Write a picture for each image to this folder, which shows what spoke for its label.
    """
    from kdviewer.io.dataset.layout import find_images, find_unread
    from kdviewer.io.outputs import EVIDENCE, LABELS
    from kdviewer.lab.evidence.pictures import picture_paths, picture_steps
    from kdviewer.lab.model_file import load_model
    from kdviewer.lab.verdicts import tile_steps, write_verdicts

    paths, unread = find_images(images), find_unread(images)
    report.print_skipped(unread)
    if not paths:
        raise InputError("No image was given or found.")
    if csv:
        LABELS.check(csv, [model, *paths, *(file.path for file in unread)], force)
    if evidence:
        evidence.mkdir(parents=True, exist_ok=True)
    pictures = picture_paths(paths, evidence) if evidence else {}
    for picture in pictures.values():
        EVIDENCE.check(picture, [model], force)
    stored = load_model(model)
    stored = replace(stored, params=stored.params.updated(given(flags)))
    if tiles:
        stored.require_memory()
    predictions = _labelled(stored, paths)
    verdicts = predictions.verdicts
    report.print_skipped(predictions.skipped)
    if not verdicts:
        raise InputError("None of the images can be read.")
    large = [path for path, verdict in verdicts.items() if verdict.is_oversized]
    notes = [*predictions.notes, stored.lacks, _tiles_note(len(large), tiles)]
    report.print_notes(filter(None, notes), stderr=True)
    maps = {path: report.run(tile_steps(stored, path)) for path in large if tiles}
    if csv:
        write_verdicts(csv, stored, verdicts, maps)
    if evidence:
        report.run(picture_steps(stored, {path: pictures[path] for path in verdicts}))
    if as_json:
        report.print_json(
            [
                {"path": str(path), **_result(stored, verdict), **_tiles(stored, maps.get(path))}
                for path, verdict in verdicts.items()
            ]
        )
    else:
        _print_verdicts(verdicts)
        for path, tiled in maps.items():
            _print_map(path, tiled)


def _labelled(model: "Model", paths: list[Path]) -> "Predictions":
    from kdviewer.lab.verdicts import labelling_steps

    with report.progress_bar() as show:
        for step, so_far in labelling_steps(model, paths):
            show(step)
            predictions = so_far
    return predictions


def _tiles_note(n_large: int, tiles: bool) -> str:
    if n_large and not tiles:
        return "Add --tiles to label the much larger frames at the scale of the training images."
    if tiles and not n_large:
        return "No image is much larger than the training images, so none was cut into tiles."
    return ""


def _result(model: "Model", verdict: "Verdict") -> dict[str, Any]:
    scores = verdict.scores if verdict.probabilities is None else verdict.probabilities
    return {
        "label": verdict.label,
        "confidence": verdict.confidence,
        "scores": dict(zip(model.classes, scores.tolist(), strict=True)),
        "unfamiliar": verdict.unfamiliar,
    }


def _tiles(model: "Model", tiled: "TileMap | None") -> dict[str, Any]:
    if tiled is None:
        return {}
    places = zip(tiled.boxes.tolist(), tiled.verdicts, strict=True)
    tiles = [{"box": box, **_result(model, verdict)} for box, verdict in places]
    return {"tile_shape": tiled.shape, "tiles": tiles}


def _print_verdicts(verdicts: "dict[Path, Verdict]") -> None:
    columns = {
        "Image": [str(path) for path in verdicts],
        "Class": [str(each.label) for each in verdicts.values()],
        "Confidence": [
            f"{each.confidence:.0%}" if each.confidence else "" for each in verdicts.values()
        ],
        "Unfamiliar": [each.unfamiliar or "" for each in verdicts.values()],
    }
    shown = {header: cells for header, cells in columns.items() if any(cells)}
    report.print_table([*shown], zip(*shown.values(), strict=True))


def _print_map(path: Path, tiled: "TileMap") -> None:
    """A grid of marks, and the class that each stands for."""
    counts = Counter(verdict.label for verdict in tiled.verdicts).most_common()
    marks = {label: str(number) for number, (label, _) in enumerate(counts, 1)}
    digits, (n_rows, n_columns) = len(str(len(marks))), tiled.shape
    cells = [
        marks[verdict.label].rjust(digits) + ("?" if verdict.unfamiliar else " ")
        for verdict in tiled.verdicts
    ]
    report.print_line(f"\n{path}: {n_rows} rows of {n_columns} tiles; ? marks an unfamiliar one\n")
    for start in range(0, len(cells), n_columns):
        print(" ".join(cells[start : start + n_columns]).rstrip())
    print()
    rows = [(marks[label], str(label), f"{count:,}") for label, count in counts]
    report.print_table(["Mark", "Class", "Tiles"], rows)

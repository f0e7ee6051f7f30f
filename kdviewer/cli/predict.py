"""`kdviewer predict`: the classes that a saved model gives to image files."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from kdviewer.cli import report
from kdviewer.cli.flags import Flags, given
from kdviewer.errors import InputError
from kdviewer.params.declare import Group
from kdviewer.params.image import ImageParams


class _ReadingFlags(Group):
    image: ImageParams = ImageParams()


def predict(
    model: Path,
    /,
    *images: Path,
    as_json: report.JsonFlag = False,
    flags: Annotated[_ReadingFlags | None, Flags] = None,
) -> None:
    """Label images with a saved model. Unreadable files are listed on standard error.

    Files are read as the training images were, unless a flag says otherwise.

    Parameters
    ----------
    model
        A file that `kdviewer train` wrote.
    images
        Image files, or folders of them.
    """
    from scipy.special import softmax

    from kdviewer.io.dataset.layout import find_images, find_unread
    from kdviewer.lab.model import load_model

    paths = find_images(images)
    report.print_skipped(find_unread(images))
    if not paths:
        raise InputError("No image was given or found.")
    stored = load_model(model)
    stored = replace(stored, params=stored.params.updated(given(flags)))
    predictions = report.run(stored.prediction_steps(paths))
    report.print_skipped(predictions.skipped)
    report.print_notes(predictions.notes, stderr=True)
    if not predictions.labels:
        raise InputError("None of the images can be read.")
    results, rows = [], []
    for path, label in predictions.labels.items():
        scores, confidence = predictions.scores[path].astype(float), None
        if stored.is_calibrated:
            scores = softmax(scores)
            confidence = float(scores.max())
        by_class = dict(zip(stored.classes, scores.tolist(), strict=True))
        results.append(
            {"path": str(path), "label": label, "confidence": confidence, "scores": by_class}
        )
        rows.append([str(path), str(label), *([f"{confidence:.0%}"] if confidence else [])])
    if as_json:
        report.print_json(results)
    else:
        report.print_table(["Image", "Class", *["Confidence"] * stored.is_calibrated], rows)

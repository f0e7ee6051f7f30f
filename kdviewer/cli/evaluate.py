"""`kdviewer evaluate`: a method's accuracy on a folder of labelled images."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from kdviewer.cli import report
from kdviewer.cli.flags import Flags, WorkspaceFlag, resolve
from kdviewer.features.params import MethodParams
from kdviewer.params.recognition import Splitting

if TYPE_CHECKING:
    from kdviewer.io.dataset.dataset import Dataset
    from kdviewer.lab.evaluation import Evaluation

SplitFlags = Annotated[Splitting | None, Parameter(name="*", group="Splits")]


def evaluate(
    folder: Path,
    /,
    *,
    labels: report.LabelsFlag = None,
    method: report.MethodFlag = "kdes-a",
    csv: Path | None = None,
    force: report.ForceFlag = False,
    as_json: report.JsonFlag = False,
    splitting: SplitFlags = None,
    workspace: WorkspaceFlag = None,
    flags: Annotated[MethodParams | None, Flags] = None,
) -> None:
    """Score a method on a folder of labelled images, by its mean accuracy per class.

    Parameters
    ----------
    folder
        A folder with a subfolder for each class, with train/ and test/, or with a table of labels.
    csv
        Write each test image's result to this file.
    """
    start = time.perf_counter()
    from kdviewer.features.methods import parts_of
    from kdviewer.io.dataset.folder import files_of
    from kdviewer.io.formats import write_rows
    from kdviewer.io.outputs import RESULTS
    from kdviewer.io.writing import check_writable
    from kdviewer.lab.evaluation import evaluation_steps
    from kdviewer.lab.image_results import image_rows
    from kdviewer.lab.images import set_notes
    from kdviewer.lab.splits import draw_splits

    params, splitting = resolve(MethodParams, flags, workspace), splitting or Splitting()
    parts_of(method)  # A mistyped name is refused before the images are read.
    if csv:
        check_writable(csv)
    images = report.open_folder(folder, labels, splitting)
    if csv:
        RESULTS.check(csv, [*files_of(images), *filter(None, [workspace])], force)
    splits = draw_splits(images, splitting)
    notes = set_notes(images, splits[0].train, params.image)
    report.print_notes(notes, as_json)
    evaluation = report.run(evaluation_steps(images, method, params, splits), len(splits))
    chosen = list(dict.fromkeys(note for result in evaluation.results for note in result.notes))
    report.print_notes(chosen, as_json)
    rows = image_rows(images, splits, evaluation.predicted, evaluation.confidences.tolist())
    seconds = time.perf_counter() - start
    if as_json:
        summary = _summary(images, evaluation, seconds)
        report.print_json(summary | {"notes": notes + chosen, "predictions": rows})
    else:
        _print_tables(images, evaluation, seconds)
    if csv:
        write_rows(csv, rows)


def _summary(folder: "Dataset", evaluation: "Evaluation", seconds: float) -> dict[str, Any]:
    first = evaluation.results[0]
    return {
        "method": evaluation.method,
        "balanced_accuracy": evaluation.balanced_accuracy,
        "interval": evaluation.interval,
        "std": evaluation.std,
        "scores": evaluation.scores,
        "classes": folder.classes,
        "n_train": len(first.split.train),
        "n_test": len(first.split.test),
        "n_groups": folder.groups.count,
        "n_features": first.n_features,
        "skipped": [asdict(file) for file in folder.skipped],
        "seconds": seconds,
        "params": first.values,
        "gain": first.gain,
        "confusion": evaluation.confusion.tolist(),
    }


def _print_tables(folder: "Dataset", evaluation: "Evaluation", seconds: float) -> None:
    first, rows = evaluation.results[0], []
    for index, (name, given) in enumerate(zip(folder.classes, evaluation.confusion, strict=True)):
        tested, right = given.sum(), given[index]
        given[index] = 0
        mistake = f"{folder.classes[given.argmax()]} ({given.max():,})" if given.any() else ""
        rows.append((name, f"{tested:,}", f"{right / tested:.1%}" if tested else "", mistake))
    report.print_table(["Class", "Tested", "Right", "Most often taken for"], rows)
    print()
    report.print_values(first.values, first.gain)
    n_splits = len(evaluation.results)
    spread = f" ± {100 * evaluation.std:.1f} over {n_splits} splits" if n_splits > 1 else ""
    print(
        f"\n{evaluation.method}: {evaluation.balanced_accuracy:.1%}{spread}, mean per class\n"
        f"95% interval: {evaluation.interval[0]:.1%} to {evaluation.interval[1]:.1%}\n"
        f"{len(first.split.train):,} training and {len(first.split.test):,} test images, "
        f"{len(folder.skipped):,} skipped; {first.n_features:,} features; {seconds:.1f} s"
    )

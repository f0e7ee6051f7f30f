"""`kdviewer train`: a model file from a folder of labelled images."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kdviewer.cli import report
from kdviewer.cli.flags import Flags, WorkspaceFlag, resolve
from kdviewer.features.params import MethodParams
from kdviewer.params.recognition import Grouping


def train(
    folder: Path,
    /,
    *,
    out: Path,
    labels: report.LabelsFlag = None,
    method: report.MethodFlag = "kdes-a",
    force: report.ForceFlag = False,
    grouping: Annotated[Grouping | None, Parameter(name="*", group="Splits")] = None,
    workspace: WorkspaceFlag = None,
    flags: Annotated[MethodParams | None, Flags] = None,
) -> None:
    """Train a method on a folder of labelled images, and save the model.

    Parameters
    ----------
    folder
        A folder with a subfolder for each class, or with a table of labels. Any test/ is left out.
    out
        The .npz file to write.
    """
    from kdviewer.features.methods import parts_of, paths_used
    from kdviewer.io.dataset.folder import files_of
    from kdviewer.io.outputs import MODEL
    from kdviewer.io.writing import check_writable
    from kdviewer.lab.images import set_notes
    from kdviewer.lab.model_file import save_model
    from kdviewer.lab.training import training_steps

    params = resolve(MethodParams, flags, workspace)
    parts_of(method)  # A mistyped name is refused before the images are read.
    check_writable(out)
    images = report.open_folder(folder, labels, grouping or Grouping())
    MODEL.check(out, [*files_of(images), *filter(None, [workspace])], force)
    report.print_notes(set_notes(images, images.outside_test, params.image))
    model = report.run(training_steps(images, method, params))
    save_model(model, out)
    report.print_notes(model.notes)
    report.print_values(
        {path: model.params.get(path) for path in paths_used(method)}, model.reading.gain
    )
    print(f"\nWrote a {method} model of {len(model.classes):,} classes to {out}")

"""`kdviewer sweep`: the lab, in a terminal."""

from collections.abc import Sequence
from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from kdviewer.cli import report
from kdviewer.cli.flags import Flags, WorkspaceFlag, resolve
from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.params.tuning import Budget, Holdout
from kdviewer.progress import Progress

if TYPE_CHECKING:
    from kdviewer.tuning.trials import Trial, Update
    from kdviewer.tuning.tuner import Updates


def sweep(
    folder: Path,
    /,
    *,
    labels: report.LabelsFlag = None,
    method: Annotated[str | None, report.MethodFlag.__metadata__[0]] = None,
    vary: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    experiment: str | None = None,
    study: Path | None = None,
    scheduler: str | None = None,
    csv: Path | None = None,
    predictions: Path | None = None,
    force: report.ForceFlag = False,
    as_json: report.JsonFlag = False,
    budget: Annotated[Budget | None, Parameter(name="*", group="Search")] = None,
    holdout: Annotated[Holdout | None, Parameter(name="*", group="Splits")] = None,
    workspace: WorkspaceFlag = None,
    flags: Annotated[MethodParams | None, Flags] = None,
) -> None:
    """Score settings on validation images, and the best of them on reserved test images.

    The method is kdes-g unless another is named. The same command resumes where it was stopped.

    Parameters
    ----------
    folder
        A folder with a subfolder for each class, with train/ and test/, or with a table of labels.
    vary
        `PATH=1,5,20`, `PATH=LOW:HIGH:STEPS`, the same with `:log`, or `PATH` for its usual range.
        Repeat it for a grid over several parameters, or for a search.
    experiment
        A ready-made experiment instead: kernels, classifiers, speed, size, hmp or features.
    study
        A SQLite file for this sweep's trials. Without it they join the window's.
    scheduler
        The address of a Dask scheduler to run the trials on.
    csv
        Write the trials to this file too.
    predictions
        Write the chosen trial's result for each validation and test image to this CSV file.
    """
    from kdviewer.io.formats import write_rows
    from kdviewer.io.outputs import RESULTS, TRIALS
    from kdviewer.io.writing import check_writable, refuse_overwriting
    from kdviewer.tuning.executors.choice import open_executor
    from kdviewer.tuning.ranges import Range
    from kdviewer.tuning.sweeps import Sweep
    from kdviewer.tuning.trials import Candidate, best_of, count_looks, ties_of, write_trials

    if experiment and (method or vary or budget or study or predictions):
        raise InputError(
            "--experiment takes no --method, --vary, --trials, --minutes, --study or --predictions."
        )
    outputs = [path for path in (study, csv, predictions) if path]
    for first, second in combinations(outputs, 2):
        if first.resolve() == second.resolve():
            raise InputError(
                f"Writing {second} would overwrite the {'study' if first is study else 'trials'}."
            )
    params = resolve(MethodParams, flags, workspace)
    plan = Sweep(Candidate.of(method or "kdes-g", params), tuple(map(Range.parse, vary)), budget)
    for path in outputs:
        check_writable(path)
    rows, looks = [], 0
    with open_executor(scheduler) as executor:  # First, so that it starts during our imports.
        from kdviewer.io.dataset.folder import files_of
        from kdviewer.tuning import api
        from kdviewer.tuning.data import Data
        from kdviewer.tuning.estimate import duration, seconds_for
        from kdviewer.tuning.experiments import catalog
        from kdviewer.tuning.history import earlier_trials
        from kdviewer.tuning.tuner import Tuner

        chosen = catalog.experiment_named(experiment) if experiment else None
        data = report.run(Data.steps(folder, holdout or Holdout(), labels))
        report.print_notes(data.notes(params.image), as_json)
        inputs = [*files_of(data.folder), *filter(None, [workspace])]
        if study:
            refuse_overwriting(study, inputs)
        for table, kind in (csv, TRIALS), (predictions, RESULTS):
            if table:
                kind.check(table, inputs, force)
        if chosen:
            panels = chosen.panels(params, data)
            with closing(Tuner.open(data, executor)) as tuner:
                report.print_notes(tuner.study.notes, as_json)
                last = _follow(catalog.experiment_steps(tuner, panels), [])
            assert isinstance(last, catalog.Findings)
            trials, places = catalog.tabulate(panels, last.results)
        else:
            each = duration(seconds_for(data, plan.base))
            report.console(stderr=True).print(
                f"Expect {each} per trial, or less with cached stages."
            )
            with closing(api.tuner_for(data, plan, executor, study)) as tuner:
                report.print_notes(tuner.study.notes, as_json)
                trials = list(_follow(api.sweep_steps(tuner, plan), plan.paths).trials)
            best, ties = best_of(trials), {trial.setting for trial in ties_of(trials)}
            places = [{"best": trial is best, "tied": trial.setting in ties} for trial in trials]
            rows = tuner.data.image_rows(best) if best else []
            earlier = [*earlier_trials(data), *tuner.study.outdated]
            looks = count_looks([*tuner.study.trials.values(), *earlier])
    if as_json:
        details = {"predictions": rows, "test_looks": looks}
        report.print_json(
            [
                trial.summary(plan.paths) | place | (details if place.get("best") else {})
                for trial, place in zip(trials, places, strict=True)
            ]
        )
    elif chosen:
        _print_table(trials, places)
    else:
        _print_sweep(trials, plan.paths, looks)
    if csv:
        write_trials(csv, trials, places)
    if predictions:
        write_rows(predictions, rows)
    if best_of(trials) is None:
        raise InputError(f"Every trial failed. {trials[0].error}")


def _follow(updates: "Updates", paths: Sequence[str]) -> "Update":
    """Show progress, and in a log a line for each trial. Returns the last update."""
    errors, told = report.console(stderr=True), set()
    with report.progress_bar() as show, closing(updates):
        for update in updates:
            for trial in () if errors.is_terminal else update.trials:
                if id(trial.validation or trial) not in told:
                    told.add(id(trial.validation or trial))
                    outcome = trial.validation.text if trial.validation else trial.error
                    line = f"{len(told)}/{update.total} {_name(trial, paths)}: {outcome}"
                    errors.print(line, soft_wrap=True)
            show(Progress(update.stage, len(update.trials), update.total))
    return update


def _name(trial: "Trial", paths: Sequence[str]) -> str:
    values = trial.setting.values
    shown = {path: values[path] for path in paths} or trial.setting.changes
    return " ".join([trial.setting.method, *(f"{path}={value}" for path, value in shown.items())])


def _print_table(trials: Sequence["Trial"], places: Sequence[dict[str, Any]]) -> None:
    rows = []
    for trial, place in zip(trials, places, strict=True):
        cells = [trial.error, "", "", ""]
        if score := trial.validation:
            times = f"{score.seconds:.1f}", f"{1000 * score.image_seconds:.2f}"
            cells = [score.text, *times, f"{score.n_features:,}"]
        rows.append([*map(str, place.values()), *cells])
    report.print_table([*places[0], "Validation", "Seconds", "ms per image", "Features"], rows)


def _print_sweep(trials: Sequence["Trial"], paths: Sequence[str], looks: int) -> None:
    from kdviewer.tuning.trials import best_of, ties_of

    best, ties = best_of(trials), {trial.setting for trial in ties_of(trials)}
    marks = ["chosen" if trial is best else "tie" * (trial.setting in ties) for trial in trials]
    _print_table(
        trials,
        [t.summary(paths)["params"] | {"": mark} for t, mark in zip(trials, marks, strict=True)],
    )
    if best and best.validation and best.test:
        print("\nBrackets hold 95% intervals.")
        if len(ties) > 1:
            print(f"{len(ties):,} settings tie. Ties go to the default, then to the cheaper.")
        report.print_notes(best.test.notes)
        print(
            f"Chosen on validation: {_name(best, paths)}, {best.validation.text}\n"
            f"On {len(best.test.images):,} reserved test images: {best.test.text}\n"
            f"Looks at the test set so far: {looks:,}"
        )

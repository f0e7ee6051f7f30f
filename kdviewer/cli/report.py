"""Progress bars on standard error, and results as tables or JSON on standard output."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter
from rich import box, progress
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Column, Table

from kdviewer.features.methods import METHODS
from kdviewer.params.recognition import Grouping
from kdviewer.progress import Progress, Result, Steps, finish

if TYPE_CHECKING:
    from collections.abc import Callable

    from kdviewer.io.dataset.dataset import Dataset
    from kdviewer.io.dataset.layout import Skipped

_PIPE_WIDTH = 100_000  # A pipe has no edge, and a program that reads it needs each row whole.
_MOST_WRAPPED_ROWS = 200  # rich is slow to lay out more.

JsonFlag = Annotated[
    bool, Parameter(name="--json", negative=(), help="Print one JSON value instead of tables.")
]
ForceFlag = Annotated[
    bool,
    Parameter(negative=(), help="Replace a file that is not an earlier output of the same kind."),
]
LabelsFlag = Annotated[
    Path | None, Parameter(help="A CSV table that gives each image its class, in place of folders.")
]
MethodFlag = Annotated[str, Parameter(help=f"One of {', '.join(METHODS)}; + joins several.")]


def console(stderr: bool = False) -> Console:
    """A console that takes file and class names as plain text."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bar(n_splits: int = 1) -> Iterator["Callable[[Progress], None]"]:
    """A function that shows each step: as a bar in a terminal, or a line per stage in a log."""
    errors = console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal
    ) as bar:
        task = bar.add_task("", visible=False)

        def show(step: Progress) -> None:
            label = f"Split {step.split + 1} of {n_splits}: " * (n_splits > 1) + step.stage
            if label != bar.tasks[0].description:
                bar.reset(task, description=label, visible=True)
                if not errors.is_terminal:
                    errors.print(label)
            bar.update(task, completed=step.done, total=step.total)

        yield show


def run(steps: Steps[Result], n_splits: int = 1) -> Result:
    with progress_bar(n_splits) as show:
        return finish(steps, show)


def open_folder(path: Path, labels: Path | None, grouping: Grouping) -> "Dataset":
    from kdviewer.io.dataset.folder import folder_steps

    return run(folder_steps(path, labels)).grouped(grouping.groups)


def print_notes(notes: Iterable[str], stderr: bool = False) -> None:
    """Part of the report, unless standard output is kept for JSON."""
    for note in notes:
        print_line(f"Note: {note}", stderr)


def print_line(text: str, stderr: bool = False) -> None:
    console(stderr).print(_printable(text), soft_wrap=True)


def print_skipped(skipped: Iterable["Skipped"]) -> None:
    from kdviewer.io.dataset.layout import skipping_notes

    print_notes(skipping_notes(skipped), stderr=True)


def _printable(text: str) -> str:
    """A file name that is not UTF-8 cannot be printed as it is."""
    return text.encode(errors="replace").decode()


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    cells = [[*map(_printable, row)] for row in rows]
    if len(cells) > _MOST_WRAPPED_ROWS:
        _print_unwrapped([headers, *cells])
        return
    columns = [Column(header, overflow="fold") for header in headers]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    output = console()
    if not output.is_terminal:
        output.width = _PIPE_WIDTH
    output.print(table)


def _print_unwrapped(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    head, *lines = ("   ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
    print(head, "-" * cell_len(head), *lines, sep="\n")


def print_values(values: Mapping[str, object], gain: float) -> None:
    """The parameters in use, one group per line."""
    groups: dict[str, list[str]] = {}
    for path, value in {**values, "image.gain": gain}.items():
        group, name = path.split(".", 1)
        text = f"{value:g}" if isinstance(value, float) else value
        groups.setdefault(group, []).append(f"{name}={text}")
    print_table(["Group", "Values used"], [(name, "  ".join(row)) for name, row in groups.items()])

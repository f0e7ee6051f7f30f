"""A table of labels: its cells, and which column holds what."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from kdviewer.errors import InputError
from kdviewer.io.dataset.names import IMAGE_WORDS, Part, part_named, some_of, subject_of, words

_FILE_WORDS = IMAGE_WORDS | {"file", "filename", "filepath", "fname", "path", "photo", "picture"}
_LABEL_WORDS = (  # The surest first
    {"truth"},
    {"label", "labels", "class", "classes", "classname"},
    {"category", "target", "diagnosis", "dx", "species", "breed", "type", "grade", "condition"},
)
_GROUP_WORDS = (
    {"patient", "subject", "participant", "person", "donor", "animal", "mouse", "individual"},
    {"specimen", "case", "lesion", "slide"},
    {"group", "groups"},
)
_SPLIT_WORDS = {"split", "set", "subset", "partition", "usage", "fold"}
_KNOWN_WORDS = _FILE_WORDS.union(*_LABEL_WORDS, *_GROUP_WORDS, _SPLIT_WORDS, {"id"})
_QUALIFIERS = {"id", "name", "no", "nr", "number", "code", "index", "idx", "ground", "true"}
_OWN_COLUMNS = {"path", "label", "confidence"}, {"method", "balanced", "accuracy"}
_MISSING = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "?"}
_YES, _NO = {"1", "true", "yes"}, {"0", "false", "no", ""}
_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]0+$")


class TableRow(NamedTuple):
    file: str
    label: str
    part: Part | None
    group: str


@dataclass(frozen=True)
class LabelTable:
    path: Path
    rows: list[TableRow]
    columns: str  # Which were used for what, in words
    is_guessed: bool  # The labels' column was merely the only one left.


@dataclass(frozen=True, eq=False)
class _Column:
    title: str
    cells: Sequence[str]

    def __str__(self) -> str:
        return f'"{self.title}"'

    def mentions(self, wanted: set[str] | frozenset[str]) -> bool:
        return not wanted.isdisjoint(words(self.title))

    def is_titled(self, wanted: set[str]) -> bool:
        """By these words alone, as "class name" is, but not "class weight"."""
        rest = {word.removesuffix("id") for word in {*words(self.title)} - _QUALIFIERS}
        return bool(rest) and rest <= wanted

    @property
    def is_binary(self) -> bool:
        return {cell.lower() for cell in self.cells} <= _YES | _NO


def may_hold_labels(path: Path) -> bool:
    """False for kdviewer's own results, and for a competition's form for answers."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        header = set(words(file.readline(2**16)))
        return "submission" not in words(path.stem) and not any(c <= header for c in _OWN_COLUMNS)
    return False


def read_table(path: Path, is_image: Callable[[str], bool]) -> LabelTable:
    """`is_image` says whether a cell names one of the set's images."""
    columns = _columns(path, _cells(path), is_image)
    try:
        return _interpret(path, columns, is_image)
    except InputError as error:
        found = some_of(list(map(str, columns)), 12)
        raise InputError(f"{path}: {error} Its columns are {found}.") from None


def _cells(path: Path) -> list[list[str]]:
    try:
        text = path.read_text("utf-8-sig")
        readings = [
            list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
            for mark in "\t;,|"
        ]
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f'{path} is not a table in UTF-8. Save it as "CSV UTF-8".') from None
    rows = max(readings, key=lambda rows: sum(len(row) > 1 for row in rows))
    cleaned = ([_WHOLE_NUMBER.sub(r"\1", cell.strip()) for cell in row] for row in rows)
    return [row for row in cleaned if any(row)]


def _columns(path: Path, rows: list[list[str]], is_image: Callable[[str], bool]) -> list[_Column]:
    """Without any titles above the header. Columns that have no heading get their number."""
    if not rows:
        raise InputError(f"{path} is empty.")
    grid = list(zip_longest(*rows, fillvalue=""))
    files = max(grid, key=lambda cells: sum(map(is_image, set(cells))))
    first = next((place for place, cell in enumerate(files) if is_image(cell)), 1)

    def likeness_to_header(place: int) -> tuple[int, int, int]:
        known = sum(_KNOWN_WORDS.issuperset(words(cell) or [""]) for cell in rows[place])
        return sum(map(bool, rows[place])) > 1, known, place

    # A row with a number or a file name in this column is about an image that is missing.
    above = [place for place in range(first) if not re.search(r"\d|\.\w{3,4}$", files[place])]
    header = max(above, key=likeness_to_header, default=None)
    if header is not None and not likeness_to_header(header)[0] and sum(map(bool, rows[-1])) > 1:
        header = header if not files[header] else None  # A title, unless pandas left it blank
    start = 0 if header is None else header + 1
    if header is None and above:
        start = above[-1] + 1
    return [
        _Column((header is not None and cells[header]) or f"column {number}", cells[start:])
        for number, cells in enumerate(grid, 1)
        if any(cells[start:]) or (header is not None and cells[header])
    ]


def _interpret(path: Path, columns: list[_Column], is_image: Callable[[str], bool]) -> LabelTable:
    files = _file_column(columns, is_image)
    # Totals, remarks and repeated headers must not decide what a column is.
    kept = [place for place, cell in enumerate(files.cells) if is_image(cell)]
    rest = [_Column(c.title, [c.cells[p] for p in kept]) for c in columns if c is not files]
    rest = [column for column in rest if any(column.cells)]
    split = next(filter(_is_split, rest), None)
    rest = [column for column in rest if column is not split]
    groups = [c for wanted in _GROUP_WORDS for c in rest if c.is_titled(wanted)]
    others = [column for column in rest if column not in groups]
    labels, said, is_guessed = _labels(others or [c for c in groups if c.mentions({"group"})])
    group = next((column for column in groups if column.cells is not labels), None)
    said += f", groups from {group}" * bool(group) + f", the split from {split}" * bool(split)
    given = zip(
        [files.cells[place] for place in kept],
        ["" if label in _MISSING else label for label in labels],
        _parts(split) if split else [None] * len(kept),
        group.cells if group else [""] * len(kept),
        strict=True,
    )
    lost = [TableRow(cell, "", None, "") for cell in files.cells if cell and not is_image(cell)]
    return LabelTable(path, [*map(TableRow._make, given), *lost], said, is_guessed)


def _file_column(columns: list[_Column], is_image: Callable[[str], bool]) -> _Column:
    """Row numbers and class numbers may look like the names of files too."""
    counts = {column: sum(map(is_image, set(column.cells))) for column in columns}
    if not (most := max(counts.values(), default=0)):
        raise InputError("No column names the images in the folder.")

    def rank(column: _Column) -> tuple[bool, ...]:
        other_role = column.mentions(set().union(*_LABEL_WORDS, *_GROUP_WORDS))
        named = column.mentions(_FILE_WORDS), column.mentions({"id", "name"})
        return not all(map(str.isdigit, filter(is_image, column.cells))), not other_role, *named

    fitting = [c for c in columns if 2 * counts[c] > most or (counts[c] and rank(c)[0])]
    best = max(fitting, key=lambda c: (rank(c), counts[c], "/" in c.cells[0].replace("\\", "/")))
    for other in fitting:
        tied = rank(other) == rank(best) and counts[other] == counts[best] and not rank(best)[0]
        if tied and other.cells != best.cells:
            raise InputError(f'Both {best} and {other} may name the images. Head one "file".')
    return best


def _is_split(column: _Column) -> bool:
    title = words(column.title)
    if title[:1] == ["is"]:
        return column.is_binary and part_named(column.title) is not None
    values = set(column.cells) - {""}
    if column.mentions(_SPLIT_WORDS):
        return any(map(part_named, values))
    parts = {part_named(value) for value in values if not subject_of(value)}
    return Part.TRAIN in parts and len(parts - {None}) == len(values)


def _parts(column: _Column) -> list[Part | None]:
    if column.is_binary:  # is_train or is_valid
        part = part_named(column.title)
        other = Part.TEST if part is Part.TRAIN else Part.TRAIN
        return [part if cell.lower() in _YES else other for cell in column.cells]
    parts = {cell: part_named(cell) for cell in column.cells}
    if odd := [cell for cell, part in parts.items() if cell and not part]:
        raise InputError(f'{column} has "{odd[0]}", which is none of train, val and test.')
    return [parts[cell] for cell in column.cells]


def _labels(columns: list[_Column]) -> tuple[Sequence[str], str, bool]:
    """Each row's label, where the labels came from, and whether that is a guess."""
    titled = [[c for c in columns if c.is_titled(wanted)] for wanted in _LABEL_WORDS]
    binary = [column for column in columns if column.is_binary]
    if not any(titled) and len(binary) > 1 and (labels := _one_hot(binary)):
        return labels, f"classes from {len(binary)} columns of 0 and 1", False
    mentioning = [[c for c in columns if c.mentions(wanted)] for wanted in _LABEL_WORDS]
    named = next(filter(None, titled + mentioning), [])
    # A column in which no value repeats, such as row numbers, holds no classes.
    rivals = named or [c for c in columns if len(set(c.cells)) < len(c.cells)]
    if not rivals:
        raise InputError('No column holds classes. Add one that is headed "label".')
    together = len(set(zip(*(column.cells for column in rivals), strict=True)))
    if any(len(set(column.cells)) != together for column in rivals):
        raise InputError(
            f"The classes may be in {some_of(list(map(str, rivals)))}. Keep one of these, "
            'or head only the right one "label".'
        )
    best = min(rivals, key=lambda column: column.cells[0].isdigit())  # Names before numbers
    return best.cells, f"classes from {best}", not named


def _one_hot(columns: list[_Column]) -> list[str]:
    marks = [
        [column.title for column, cell in zip(columns, row, strict=True) if cell.lower() in _YES]
        for row in zip(*(column.cells for column in columns), strict=True)
    ]
    if several := [row for row in marks if len(row) > 1]:
        raise InputError(
            f"An image can have only one class, but {len(several):,} of the rows mark several, "
            f'such as {" and ".join(several[0])}. Mend those, or add a column headed "label".'
        )
    unlabelled = {c.title for c in columns if c.title.lower() in ("unlabeled", "unlabelled")}
    return [row[0] if row and row[0] not in unlabelled else "" for row in marks]

"""Giving a folder's images the labels of a table's rows."""

from collections import defaultdict
from pathlib import Path

from kdviewer.errors import InputError
from kdviewer.io.dataset.layout import LabelledFile, Layout
from kdviewer.io.dataset.names import Part, counted, folded, is_named_after, part_named, some_of
from kdviewer.io.dataset.table import LabelTable, TableRow, read_table
from kdviewer.io.image.files import IMAGE_SUFFIXES


class _Index:
    """The images by name, with or without the extension, and by number."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._files: dict[str | int, list[LabelledFile]] = defaultdict(list)
        for file in layout.files:
            for key in _keys(folded(file.path.name)):
                self._files[key].append(file)
        parents = {file.path.parent for file in layout.files}
        self._folders = {folded(parent.name) for parent in parents}
        self._parts_share_names = any(
            len({file.part for file in files}) > 1 for files in self._files.values()
        )

    def named(self, cell: str) -> list[LabelledFile]:
        """The images whose paths end most like the cell."""
        *folders, name = folded(cell).replace("\\", "/").split("/")
        files = next(filter(None, map(self._files.get, _keys(name))), [])
        for depth, folder in enumerate(reversed(folders), 2):
            inside = [f for f in files if folded("".join(f.path.parts[-depth:][:1])) == folder]
            if not inside:  # Unless it is one of ours, the path is from another computer.
                return [] if depth == 2 and folder in self._folders else files
            files = inside
        return files

    def file_of(self, row: TableRow, table: Path) -> LabelledFile | None:
        files = self.named(row.file)
        part = row.part or part_named(table.stem)
        if len(files) == 1 and self._parts_share_names and Path(row.file).name == row.file:
            # With 7.png missing from train/, train.csv does not speak of test/7.png.
            return None if part is Part.TRAIN and files[0].part is Part.TEST else files[0]
        for fits in (
            lambda file: table.parent in file.path.parents,
            lambda file: file.part is part,
            lambda file: file.part is Part.TRAIN and part is Part.VALIDATION,
            lambda file: is_named_after(table.stem, file.path.parent.name),
            lambda file: row.file in (file.path.name, file.path.stem),
        ):
            if len(files) > 1:
                files = list(filter(fits, files)) or files
        if len(files) > 1:
            names = some_of([self._layout.name(file.path) for file in files])
            raise InputError(
                f'{table}: "{row.file}" may be any of {names}. Give each image with its folder '
                "and extension."
            )
        return files[0] if files else None


def label_from_tables(layout: Layout) -> None:
    """Images that no table labels are skipped."""
    index = _Index(layout)
    tables = _usable_tables(layout, index)
    layout.tables = [table.path for table in tables]
    labelled: dict[Path, LabelledFile] = {}
    for table in tables:
        own_part = part_named(table.path.stem) if len(tables) > 1 else None
        matched, lost = set(), []
        for row in table.rows:
            if not (file := index.file_of(row, table.path)):
                lost.append(row.file)
            elif row.label and row.part is not Part.UNLABELLED:
                part = row.part or (file.part is Part.TRAIN and own_part) or file.part
                new = LabelledFile(file.path, row.label, part, row.group)
                _check_agreement(layout, labelled.setdefault(file.path, new), new)
                matched.add(file.path)
        name = layout.name(table.path) if layout.root in table.path.parents else table.path.name
        layout.notes.append(f"{name} labels {counted(len(matched), 'image')}: {table.columns}.")
        if lost:
            rows = counted(len(lost), "row")
            layout.notes.append(f"No image was found for {rows} of {name}: {some_of(lost)}.")
    unlabelled = [file.path for file in layout.files if file.path not in labelled]
    layout.skip(unlabelled, "it is unlabelled in the table")
    layout.files = [labelled[file.path] for file in layout.files]


def _usable_tables(layout: Layout, index: _Index) -> list[LabelTable]:
    """A download may bring several: train.csv and test.csv, and others that hold no labels."""
    tables, problems = [], []
    for path in layout.tables:
        try:
            tables.append(read_table(path, lambda cell: bool(index.named(cell))))
        except InputError as error:
            problems.append((path, str(error)))
    trains = any(part_named(table.path.stem) is Part.TRAIN for table in tables)
    needed = [said for path, said in problems if part_named(path.stem) is Part.TRAIN and not trains]
    if needed or not tables:
        raise InputError(" ".join(needed or [said for _, said in problems[:3]]))
    tables = [table for table in tables if not table.is_guessed] or tables
    used = {table.path for table in tables}
    if unused := [layout.name(path) for path in layout.tables if path not in used]:
        found = counted(len(unused), "table")
        layout.notes.append(f"No labels were taken from {found}: {some_of(unused)}.")
    return tables


def _check_agreement(layout: Layout, first: LabelledFile, second: LabelledFile) -> None:
    for one, other in (first.label, second.label), (first.part, second.part):
        if folded(one) != folded(other):
            tables = some_of([table.name for table in layout.tables])
            way_out = ", or name one table with --labels" * (len(layout.tables) > 1)
            raise InputError(
                f'{layout.name(first.path)} is given as both "{one}" and "{other}" in {tables}. '
                f"Keep one row for it{way_out}."
            )


def _keys(name: str) -> list[str | int]:
    """The surest first. A spreadsheet turns 001 into 1."""
    stem = name.rpartition(".")[0] if name.endswith(IMAGE_SUFFIXES) else name
    keys: list[str | int] = [name] if stem == name else [name, stem]
    return [*keys, int(stem)] if stem.isdecimal() else keys

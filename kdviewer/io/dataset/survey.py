"""A folder's layout, as far as names tell it. No image is opened."""

from pathlib import Path

from kdviewer.errors import InputError
from kdviewer.io.dataset.layout import LabelledFile, Layout, Skipped, skipping_notes, unread_under
from kdviewer.io.dataset.names import (
    Part,
    counted,
    folded,
    is_named_after,
    part_named,
    some_of,
    subject_of,
)
from kdviewer.io.dataset.parts import are_stores, class_names, split_folders, unwrapped
from kdviewer.io.dataset.table import may_hold_labels
from kdviewer.io.dataset.tree import Folder, why_unread

NAME_A_TABLE = "name a table of labels with --labels, or under Labels in the Lab"
_MOST_TABLES = 12  # In one folder. More are measurements of single images.


def find_layout(root: Path, table: Path | None = None) -> Layout:
    """Labels come from `table`, or else from class folders, or else from the tables found."""
    top = _opened(root)
    layout = Layout(root, skipped=unread_under(top))
    if not any(folder.images for folder in top.walk()):
        found = " ".join(skipping_notes(layout.skipped, root))
        raise InputError(f"{root} holds no image that can be read. {found}".strip())
    if table:
        if not table.is_file():
            raise InputError(f"There is no table {table}.")
        layout.tables = [table]
    else:
        base = unwrapped(top)
        tables = _tables_in(top)
        parts = split_folders(base, bool(tables))
        classes = unwrapped(parts.get(Part.TRAIN, base)).filled
        if len(classes) < 2 or are_stores(classes):
            layout.tables = tables or _tables_beside(root)
        if not layout.tables:
            _label_by_folders(layout, top, base, parts)
            if unused := [layout.name(path) for path in tables if path.parent in (root, base.path)]:
                layout.notes.append(
                    f"The folders give the classes, so {counted(len(unused), 'table')} went "
                    f"unused: {some_of(unused)}. To use one, {NAME_A_TABLE}."
                )
            return layout
    _list_for_table(layout, top)
    return layout


def _opened(root: Path) -> Folder:
    if root.is_dir():
        return Folder(root)
    if root.is_file():
        raise InputError(f"{root} is not a folder: {why_unread(root) or 'it is a single file'}.")
    raise InputError(f"There is no folder {root}.")


def _tables_in(top: Folder) -> list[Path]:
    few = [folder.tables for folder in top.walk() if len(folder.tables) <= _MOST_TABLES]
    return [table for tables in few for table in tables if may_hold_labels(table)]


def _tables_beside(root: Path) -> list[Path]:
    """Only those named after the folder, since its neighbours may have nothing to do with it."""
    tables = sorted(root.parent.glob("*.[cCtT][sS][vV]"))
    return [t for t in tables if is_named_after(t.stem, root.name) and may_hold_labels(t)]


def _list_for_table(layout: Layout, top: Folder) -> None:
    part_of: dict[Path, Part] = {}
    for folder in top.walk():
        part = part_of.setdefault(folder.path, part_of.get(folder.path.parent, Part.TRAIN))
        layout.files += [LabelledFile(path, "", part) for path in folder.images]
        for part, inner in split_folders(folder, has_table=True).items():
            part_of[inner.path] = Part.TEST if part is Part.UNLABELLED else part


def _label_by_folders(layout: Layout, top: Folder, base: Folder, parts: dict[Part, Folder]) -> None:
    if base is not top:
        layout.notes.append(f"The set was found inside {layout.name(base.path)}/.")
    homes = [base]
    if parts:
        homes = list(parts.values())
        _add_parts(layout, parts)
    elif _holds_classes_split_inside(base):
        homes = []
        for folder in base.folders:
            for part, inner in split_folders(folder, has_table=True).items():
                if part is not Part.UNLABELLED:
                    homes.append(inner)
                    layout.files += _labelled(inner, folder.name, part)
    else:
        _add_classes(layout, base, Part.TRAIN)
    _skip_the_rest(layout, top, homes)


def _holds_classes_split_inside(base: Folder) -> bool:
    """cat/train/, cat/test/, dog/train/ and so on."""
    return len(base.folders) > 1 and all(
        not folder.images and len(split_folders(folder, has_table=True)) > 1
        for folder in base.folders
    )


def _add_parts(layout: Layout, parts: dict[Part, Folder]) -> None:
    known = class_names(unwrapped(parts[Part.TRAIN]))
    for part, folder in parts.items():
        inner = folder if class_names(folder) & known else unwrapped(folder)
        # test/, test/test/ and test/unknown/ are ways to keep images that have no labels.
        has_classes = any(
            folded(each.name) in known or subject_of(each.name) not in ((), subject_of(folder.name))
            for each in inner.filled
        )
        if part is Part.TRAIN or (has_classes and part is not Part.UNLABELLED):
            _add_classes(layout, inner, part)
        else:
            reason = f"it is unlabelled, in {layout.name(folder.path)}/ without class folders"
            layout.skip(folder.all_images(), reason)


def _add_classes(layout: Layout, parent: Folder, part: Part) -> None:
    if not parent.folders:
        raise InputError(
            f"{parent.path} needs a subfolder of images for each class, and has none. "
            f"Make them, or {NAME_A_TABLE}."
        )
    if len(parent.folders) > 1 and all(
        part_named(each.name) and each.filled and not subject_of(each.name)
        for each in parent.folders
    ):
        names = some_of([each.name for each in parent.folders])
        raise InputError(f"{parent.path} has {names}, but no train/. Choose one of them.")
    empty = [each for each in parent.folders if not each.all_images()]
    if empty and part is Part.TRAIN:
        unread = [file for folder in empty for file in unread_under(folder)]
        problem = f"{parent.path} has no images of {listed([each.name for each in empty])}."
        raise InputError(" ".join([problem, *skipping_notes(unread, layout.root)]))
    for folder in parent.folders:
        layout.files += _labelled(folder, folder.name, part)


def _labelled(folder: Folder, label: str, part: Part) -> list[LabelledFile]:
    return [LabelledFile(path, label, part) for path in folder.all_images()]


def _skip_the_rest(layout: Layout, top: Folder, homes: list[Folder]) -> None:
    if len(layout.files) == len(top.all_images()):
        return
    placed = {file.path for file in layout.files} | {file.path for file in layout.skipped}
    inside = {folder for home in homes for folder in home.walk()}
    names = list(dict.fromkeys(f"{home.name}/" for home in homes))
    outside = f"it is outside {' and '.join(names)}"
    for folder in top.walk():
        reason = "it is in no class folder" if folder in inside else outside
        layout.skipped += [Skipped(path, reason) for path in folder.images if path not in placed]


def listed(classes: list[str]) -> str:
    return ("the class " if len(classes) == 1 else "the classes ") + some_of(classes, 12)

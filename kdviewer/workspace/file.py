"""Workspaces: the state as versioned JSON, with every value written out."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from kdviewer.errors import InputError
from kdviewer.io.formats import located, read_json, relative, write_json
from kdviewer.io.samples import set_path
from kdviewer.io.writing import refuse_overwriting
from kdviewer.pages.catalog import check_page
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.models import ClassifyInputs, located_folder, stored_folder
from kdviewer.workspace.pins import Pin
from kdviewer.workspace.record import Record
from kdviewer.workspace.references import (
    DictionaryReference,
    MissingImageError,
    Relinks,
    StoredImage,
)
from kdviewer.workspace.state import State

SUFFIX = ".kdv"
_FORMAT = "kdviewer workspace"
_VERSION = 3


class _Workspace(Record):
    page: Annotated[str, AfterValidator(check_page)]
    image: StoredImage
    image_is_chosen: bool = False
    second_image: StoredImage | None = None
    dictionary: DictionaryReference = DictionaryReference()
    folder: str | None = None
    labels: str | None = None
    parameters: AppSettings
    pins: tuple[Pin, ...] = ()
    lab: LabSettings = Field(default_factory=LabSettings)
    classify: ClassifyInputs | None = None  # Versions 1 and 2 have none.


def save_workspace(path: Path, state: State) -> None:
    inputs = state.inputs
    refuse_overwriting(path, [*inputs.files(), *filter(None, [state.labels])])
    stored = _Workspace(
        page=state.page,
        image=StoredImage.of(inputs.photo, path),
        image_is_chosen=inputs.photo_is_chosen,
        second_image=StoredImage.of(inputs.second_photo, path) if inputs.second_photo else None,
        dictionary=DictionaryReference.of(inputs.dictionary, path),
        folder=stored_folder(state.folder, path) if state.folder else None,
        labels=relative(state.labels, path) if state.labels else None,
        parameters=inputs.settings,
        pins=state.pins,
        lab=state.lab,
        classify=ClassifyInputs.of(inputs, path),
    )
    write_json(path, _FORMAT, _VERSION, stored.model_dump(mode="json", exclude_none=True))


def open_workspace(path: Path, relinks: Relinks | None = None) -> State:
    """The stored state, once its images have proved readable."""
    stored = _read(path)
    photos = {}
    for field in "image", "second_image":
        if image := getattr(stored, field):
            photos[field] = image.photo(path, relinks or {})
            try:
                PageInputs(stored.parameters, photos[field]).working().load()
            except InputError as error:
                if image.path and (named := located(image.path, path)) not in (relinks or {}):
                    raise MissingImageError(path, named, f"{field}: {error}") from None
                raise InputError(f"{path}: {field}: {error}") from None
    dictionary = stored.dictionary.source(path)
    inputs = PageInputs(
        stored.parameters,
        photos["image"],
        photos.get("second_image"),
        dictionary,
        stored.image_is_chosen,
        **(stored.classify or ClassifyInputs()).parts(path),
    )
    folder = located_folder(stored.folder, path) if stored.folder else None
    if stored.page == "lab" and not (folder or stored.classify):
        folder = set_path("fashion")  # The Lab began with this set in versions 1 and 2.
    labels = located(stored.labels, path) if stored.labels else None
    return State(inputs, stored.page, stored.pins, folder, stored.lab, labels)


def read_settings(path: Path) -> AppSettings:
    """The parameters alone, for commands that bring their own images."""
    return _read(path).parameters


def _read(path: Path) -> _Workspace:
    return _Workspace.from_file(path, read_json(path, _FORMAT, _VERSION))

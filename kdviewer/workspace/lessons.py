"""Lessons: TOML files of steps, each a short text and a change to the state."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import AfterValidator, Field, model_validator

from kdviewer.errors import InputError
from kdviewer.figures.layout import figure_keys
from kdviewer.io.formats import atomic_write, check_format, refuse_overwriting
from kdviewer.io.image.sources import ImageSource
from kdviewer.io.samples import PHOTOS, set_image_name, set_images
from kdviewer.pages.catalog import PAGES, check_page, load_page
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import parameters_of
from kdviewer.workspace.models import ClassifyInputs, located_folder, stored_folder
from kdviewer.workspace.record import Record
from kdviewer.workspace.references import DictionaryReference, StoredImage
from kdviewer.workspace.slips import parse_lesson
from kdviewer.workspace.state import State

SUFFIX = ".toml"
_FORMAT = "kdviewer lesson"
_VERSION = 2
_MAX_BYTES = 256 * 2**20
_NONE = "none"
_WORDS = ("ask", "text", "play", "hide", "focus", "claims")


@dataclass(frozen=True)
class Step:
    state: State
    text: str
    ask: str = ""  # A prediction to make first, while the previous step is still shown
    play: bool = False
    hide: tuple[str, ...] = ()  # Figures that would give the answer away
    focus: str = ""  # A figure or control to highlight, "explain" (the equation) or "accuracy"
    claims: Mapping[str, str] = field(default_factory=dict)  # The page's numbers that `text` quotes


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]


class _Written(Record):
    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, content: dict[str, Any]) -> dict[str, Any]:
        """Name a misspelt key, rather than the key that it leaves missing."""
        for key in content:
            if key not in cls.model_fields:
                near = get_close_matches(key, cls.model_fields, n=1)
                if any(path.startswith(f"{key}.") for path in parameters_of(AppSettings)):
                    near = [f"set.{key}"]
                hint = "".join(f" Did you mean {name}?" for name in near)
                raise ValueError(f"{key} is not a known field.{hint}")
        return content


class _Step(_Written):
    """What is left out stays as the step before left it; the first step starts from defaults."""

    ask: str = ""
    text: str
    page: Annotated[str, AfterValidator(check_page)] | None = None
    image: str | None = None
    second_image: str | None = None
    dictionary: DictionaryReference | None = None
    folder: str | None = None
    classify: ClassifyInputs | None = None
    play: bool = False
    hide: tuple[str, ...] = ()
    focus: str = ""
    set: dict[str, Any] = Field(default_factory=dict)
    claims: dict[str, str] = Field(default_factory=dict)


class _Lesson(_Written):
    title: str
    step: Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=1000)]
    images: dict[str, StoredImage] = Field(default_factory=dict)


def bundled_lessons() -> list[Path]:
    return sorted(Path(str(files("kdviewer.assets") / "lessons")).glob(f"*{SUFFIX}"))


def lesson_title(path: Path) -> str:
    return str(_parse(path)["title"])


def open_lesson(path: Path) -> Lesson:
    stored = _Lesson.from_file(path, _parse(path))
    state = State()
    steps: list[Step] = []
    for number, content in enumerate(stored.step, start=1):
        step = _Step.from_file(f"{path}: step {number}", content)
        try:
            asked_on, state = state.page, _after(step, state, stored.images, path)
            _check_names("hide", step.hide, asked_on if steps else state.page)
            if step.focus not in ("", "explain", "accuracy", *parameters_of(AppSettings)):
                _check_names("focus", [step.focus], state.page)
        except InputError as error:
            raise InputError(f"{path}: step {number}: {error}") from None
        steps.append(Step(state, **{name: getattr(step, name) for name in _WORDS}))
    return Lesson(stored.title, tuple(steps))


def _figures(page: str) -> list[str]:
    layout = () if PAGES[page].own_widget else load_page(page).layout
    return sorted(figure_keys(layout))


def _check_names(field: str, names: Sequence[str], page: str) -> None:
    for name in names:
        if name not in (known := _figures(page)):
            raise InputError(f"{field} names {name!r}, but the figures are {', '.join(known)}.")


def save_lesson(path: Path, lesson: Lesson) -> None:
    """Users' images and dictionaries are written into the file, so that it opens anywhere."""
    refuse_overwriting(path, (file for step in lesson.steps for file in step.state.inputs.files()))
    keys: dict[ImageRef, str] = {}
    size = max(step.state.settings.image.max_size for step in lesson.steps)

    def key_of(inputs: PageInputs, photo: ImageSource | None) -> str:
        """Each plane or choice of channels is stored as an image of its own."""
        if photo is None or photo.origin == "sample":
            return photo.name if photo else _NONE
        if name := set_image_name(photo.path):
            return name
        image = ImageRef(photo, inputs.working(photo).params.updated({"max_size": size}))
        return keys.setdefault(image, f"image-{len(keys) + 1}")

    before = State()
    steps: list[dict[str, Any]] = []
    for step in lesson.steps:
        inputs, earlier = step.state.inputs, before.settings.flat()
        stored: dict[str, Any] = {
            "set": {p: value for p, value in inputs.settings.flat().items() if value != earlier[p]}
        }
        for name, slot in ("image", "photo"), ("second_image", "second_photo"):
            old, new = (key_of(each, getattr(each, slot)) for each in (before.inputs, inputs))
            if new != old:
                stored[name] = new
        if inputs.has_own_photo != before.inputs.has_own_photo:
            stored["image"] = key_of(inputs, inputs.photo if inputs.has_own_photo else None)
        if (own := ClassifyInputs.of(inputs, path)) != ClassifyInputs.of(before.inputs, path):
            stored["classify"] = own
        if (folder := step.state.folder) != before.folder:
            stored["folder"] = stored_folder(folder, path) if folder else _NONE
        if inputs.dictionary != before.inputs.dictionary:
            stored["dictionary"] = DictionaryReference.of(inputs.dictionary, path, embed=True)
        words = {name: getattr(step, name) for name in _WORDS}
        # A step that was added or deleted can leave a question on another page.
        words["hide"] = tuple(
            key for key in step.hide if key in _figures((before if steps else step.state).page)
        )
        steps.append(
            _Step(page=step.state.page, **words, **stored).model_dump(
                mode="json", exclude_defaults=True
            )
        )
        before = step.state
    images = {key: StoredImage.copy_of(image) for image, key in keys.items()}
    content = _Lesson(title=lesson.title, step=tuple(steps), images=images)
    header = {"format": _FORMAT, "version": _VERSION}
    with atomic_write(path) as file:
        document = header | content.model_dump(mode="json", exclude_defaults=True)
        tomli_w.dump(document, file, multiline_strings=True)


def _parse(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {_MAX_BYTES // 2**20} MiB.")
    try:
        document = parse_lesson(path.read_text("utf-8-sig"))
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    if "step" in document and not {"format", "version"} <= document.keys():
        raise InputError(f'{path} must start with format = "{_FORMAT}" and version = {_VERSION}.')
    return check_format(path, _FORMAT, _VERSION, document)


def _after(step: _Step, state: State, images: Mapping[str, StoredImage], path: Path) -> State:
    state = replace(state.with_values(dict(_paths(step.set))), page=step.page or state.page)
    known = {name: StoredImage(sample=name) for name in PHOTOS} | dict(images)

    def photo(key: str, field: Literal["image", "second_image"]) -> ImageSource:
        if key in set_images():
            return StoredImage(sample=key).photo(path, {})
        if key not in known:
            raise InputError(f"{field} must be one of {', '.join(known)}, not {key!r}.")
        found = known[key].photo(path, {})
        if found.origin != "sample":
            state.inputs.working(found).load()
        return found

    if key := step.image:
        main = PageInputs().photo if key == _NONE and key not in known else photo(key, "image")
        state = state.with_inputs(photo=main, photo_is_chosen=key != _NONE)
    if step.folder:
        state = replace(
            state, folder=None if step.folder == _NONE else located_folder(step.folder, path)
        )
    if step.classify:
        state = state.with_inputs(**step.classify.parts(path))
    if key := step.second_image:
        second = None if key == _NONE else photo(key, "second_image")
        state = state.with_inputs(second_photo=second)
    if step.dictionary:
        state = state.with_inputs(dictionary=step.dictionary.source(path))
    return state


def _paths(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML nests `gradient.gamma = 7`, but not `"gradient.gamma" = 7`. Both are one path."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value

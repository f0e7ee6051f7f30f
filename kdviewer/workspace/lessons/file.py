"""A lesson's file: TOML, in which each step says how it differs from the one before."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import AfterValidator, Field, model_validator

from kdviewer.errors import InputError
from kdviewer.figures.zoom import Zoom
from kdviewer.io.formats import check_format, located, relative
from kdviewer.io.image.sources import ImageSource
from kdviewer.io.samples import PHOTOS, set_image_name, set_images
from kdviewer.io.writing import atomic_write, refuse_overwriting
from kdviewer.pages.catalog import PAGES, check_page, finished_frame, load_page
from kdviewer.pages.inputs import ImageRef, PageInputs
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import parameters_of
from kdviewer.workspace.lab import LabSettings
from kdviewer.workspace.lessons.slips import parse_lesson
from kdviewer.workspace.lessons.steps import MOST_SHOWN, Lesson, Shot, Step, figures_of
from kdviewer.workspace.lessons.text import to_html
from kdviewer.workspace.models import ClassifyInputs, located_folder, stored_folder
from kdviewer.workspace.pins import Pin, pin_page
from kdviewer.workspace.record import Record
from kdviewer.workspace.references import DictionaryReference, StoredImage
from kdviewer.workspace.state import State
from kdviewer.workspace.values import values_in_use

SUFFIX = ".toml"
_FORMAT = "kdviewer lesson"
_VERSION = 2
_MAX_BYTES = 256 * 2**20
_NONE = "none"
_WORDS = ("ask", "text", "play", "hide", "focus", "claims")


def _ordered(sides: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if min(sides[1] - sides[0], sides[3] - sides[2]) < 1e-12 or max(map(abs, sides)) > 1e12:
        raise ValueError("a zoom is [left, right, low, high], each pair in rising order.")
    return sides


class _Written(Record):
    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, content: Any) -> Any:
        """Name a misspelt key, rather than the key that it leaves missing."""
        for key in content if isinstance(content, dict) else ():
            if key not in cls.model_fields:
                near = get_close_matches(key, cls.model_fields, n=1)
                if any(path.startswith(f"{key}.") for path in parameters_of(AppSettings)):
                    near = [f"set.{key}"]
                hint = "".join(f" Did you mean {name}?" for name in near)
                raise ValueError(f"{key} is not a known field.{hint}")
        return content


class _Shot(_Written):
    # What is left out of these stays as the step before left it.
    page: Annotated[str, AfterValidator(check_page)] | None = None
    image: str | None = None
    second_image: str | None = None
    dictionary: DictionaryReference | None = None
    folder: str | None = None
    labels: str | None = None
    lab: LabSettings | None = None
    classify: ClassifyInputs | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    # These hold for one step.
    show: Annotated[tuple[str, ...], Field(max_length=MOST_SHOWN)] = ()
    enlarge: str = ""
    zoom: dict[str, Annotated[tuple[float, float, float, float], AfterValidator(_ordered)]] = Field(
        default_factory=dict
    )
    tab: str = ""
    pins: tuple[int | str, ...] = ()  # An earlier step's number, or a key of the lesson's pins


class _Step(_Shot):
    ask: str = ""
    text: str
    asked_on: _Shot | None = None  # Without it, the step before
    play: bool = False
    hide: tuple[str, ...] = ()
    focus: str = ""
    claims: dict[str, str] = Field(default_factory=dict)


class _Lesson(_Written):
    title: str
    step: Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=1000)]
    images: dict[str, StoredImage] = Field(default_factory=dict)
    pins: dict[str, Pin] = Field(default_factory=dict)


def bundled_lessons() -> list[Path]:
    return sorted(Path(str(files("kdviewer.assets") / "lessons")).glob(f"*{SUFFIX}"))


def lesson_title(path: Path) -> str:
    return str(_parse(path)["title"])


def open_lesson(path: Path) -> Lesson:
    reader = _Reader(path, _Lesson.from_file(path, _parse(path)))
    for number, content in enumerate(reader.stored.step, start=1):
        step = _Step.from_file(f"{path}: step {number}", content)
        try:
            reader.add(step)
        except InputError as error:
            raise InputError(f"{path}: step {number}: {error}") from None
    return Lesson(reader.stored.title, tuple(reader.steps))


def save_lesson(path: Path, lesson: Lesson) -> None:
    """Users' images and dictionaries are written into the file, so that it opens anywhere."""
    states = [lesson.shot_at(stop).state for stop in lesson.stops]
    refuse_overwriting(path, lesson.files())
    writer = _Writer(path, max(state.settings.image.max_size for state in states))
    steps, before = [], None
    for step in lesson.steps:
        stored = writer.differences(before.state if before else State(), step.shot)
        asked_on = step.asked_on or step.shot
        if step.ask and asked_on != (before or step.shot):
            stored["asked_on"] = writer.differences(before.state if before else State(), asked_on)
        words: dict[str, Any] = {name: getattr(step, name) for name in _WORDS} | (
            {} if step.ask else {"hide": ()}
        )
        written = _Step(**stored, **words).model_dump(mode="json", exclude_defaults=True)
        steps.append({name: written.pop(name) for name in _WORDS if name in written} | written)
        before = step.shot
    images = {key: StoredImage.copy_of(image) for image, key in writer.images.items()}
    pins = {f"pin-{number}": pin for number, pin in enumerate(writer.pins, 1)}
    content = _Lesson(title=lesson.title, step=tuple(steps), images=images, pins=pins)
    with atomic_write(path) as file:
        document = content.model_dump(mode="json", exclude_defaults=True)
        tomli_w.dump(
            {"format": _FORMAT, "version": _VERSION} | document, file, multiline_strings=True
        )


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


@dataclass
class _Reader:
    path: Path
    stored: _Lesson
    steps: list[Step] = field(default_factory=list)

    def add(self, step: _Step) -> None:
        shot, before = self._shot(step), self.steps[-1].shot if self.steps else None
        asked_on = (self._shot(step.asked_on) if step.asked_on else before) or shot
        _check_names("hide", step.hide, asked_on.state.page)
        if step.focus not in ("", "explain", *parameters_of(AppSettings)):
            _check_names("focus", [step.focus], shot.state.page)
        to_html(f"{step.ask}\n\n{step.text}")  # Typesetting is slow, and remembered.
        own = asked_on if step.ask and asked_on != shot else None
        self.steps.append(
            Step(shot, asked_on=own, **{name: getattr(step, name) for name in _WORDS})
        )

    def _shot(self, own: _Shot) -> Shot:
        state, path = self.steps[-1].shot.state if self.steps else State(), self.path
        state = replace(state.with_values(dict(_paths(own.set))), page=own.page or state.page)
        if own.image:
            photo = self._photo(own.image, "image", state)
            state = state.with_inputs(
                photo=photo or PageInputs().photo, photo_is_chosen=bool(photo)
            )
        if own.second_image:
            second = self._photo(own.second_image, "second_image", state)
            state = state.with_inputs(second_photo=second)
        if own.dictionary:
            state = state.with_inputs(dictionary=own.dictionary.source(path))
        if own.classify:
            state = state.with_inputs(**own.classify.parts(path))
        if own.folder:
            folder = None if own.folder == _NONE else located_folder(own.folder, path)
            state = replace(
                state, folder=folder, labels=located(own.labels, path) if own.labels else None
            )
        state = replace(state, lab=own.lab or state.lab, pins=tuple(map(self._pin, own.pins)))
        _check_names("show", own.show, state.page)
        if own.enlarge and not PAGES[state.page].own_widget:
            _check_names("enlarge", [own.enlarge], state.page)
        zooms = {scene: Zoom(*sides) for scene, sides in own.zoom.items()}
        return Shot(state, tuple(dict.fromkeys(own.show)), own.enlarge, zooms, own.tab)

    def _photo(self, key: str, field: str, state: State) -> ImageSource | None:
        known = {name: StoredImage(sample=name) for name in PHOTOS} | self.stored.images
        if key in known:
            found = known[key].photo(self.path, {})
            if found.origin != "sample":
                state.inputs.working(found).load()
            return found
        if key != _NONE and key not in set_images():
            raise InputError(f"{field} must be one of {', '.join(known)}, not {key!r}.")
        return None if key == _NONE else StoredImage(sample=key).photo(self.path, {})

    def _pin(self, key: int | str) -> Pin:
        if isinstance(key, str):
            if key not in self.stored.pins:
                raise InputError(f"pins names {key!r}, which the lesson does not hold.")
            return self.stored.pins[key]
        if not 1 <= key <= len(self.steps):
            raise InputError(f"pins names step {key}, which is not an earlier one.")
        state = self.steps[key - 1].shot.state
        if PAGES[state.page].own_widget:
            raise InputError(f"pins names step {key}, whose page can be pinned only in the window.")
        page, inputs = load_page(state.page), state.page_inputs
        frame = finished_frame(page, inputs)
        values = values_in_use(state, page.controls(inputs), frame.figures)
        return pin_page(state.page, frame.figures, frame.numbers, values)


@dataclass
class _Writer:
    path: Path
    image_size: int
    images: dict[ImageRef, str] = field(default_factory=dict)
    pins: list[Pin] = field(default_factory=list)

    def differences(self, before: State, shot: Shot) -> dict[str, Any]:
        state, path = shot.state, self.path
        inputs, earlier = state.inputs, before.settings.flat()
        self.pins += [pin for pin in state.pins if pin not in self.pins]
        stored: dict[str, Any] = {
            "page": state.page,
            "set": {p: value for p, value in state.settings.flat().items() if value != earlier[p]},
            "show": shot.show,
            "enlarge": shot.enlarged,
            "zoom": shot.zooms,
            "tab": shot.tab,
            "pins": tuple(f"pin-{self.pins.index(pin) + 1}" for pin in state.pins),
        }
        old = self._carried(before)
        stored |= {name: new for name, new in self._carried(state).items() if new != old[name]}
        if inputs.dictionary != before.inputs.dictionary:
            stored["dictionary"] = DictionaryReference.of(inputs.dictionary, path, embed=True)
        if (state.folder, state.labels) != (before.folder, before.labels):
            stored["folder"] = stored_folder(state.folder, path) if state.folder else _NONE
            stored["labels"] = relative(state.labels, path) if state.labels else None
        return stored

    def _carried(self, state: State) -> dict[str, Any]:
        inputs = state.inputs
        return {
            "image": self._key(inputs, inputs.photo if inputs.has_own_photo else None),
            "second_image": self._key(inputs, inputs.second_photo),
            "classify": ClassifyInputs.of(inputs, self.path),
            "lab": state.lab,
        }

    def _key(self, inputs: PageInputs, photo: ImageSource | None) -> str:
        """Each plane or choice of channels is stored as an image of its own."""
        if photo is None or photo.origin == "sample":
            return photo.name if photo else _NONE
        if name := set_image_name(photo.path):
            return name
        reading = inputs.working(photo).params.updated({"max_size": self.image_size})
        return self.images.setdefault(ImageRef(photo, reading), f"image-{len(self.images) + 1}")


def _check_names(field: str, names: Sequence[str], page: str) -> None:
    for name in names:
        if name not in (known := sorted(figures_of(page))):
            raise InputError(f"{field} names {name!r}, but the figures are {', '.join(known)}.")


def _paths(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML nests `gradient.gamma = 7`, but not `"gradient.gamma" = 7`. Both are one path."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value

"""How a parameter is declared, once, for forms, flags, files, sweeps and the reference table."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, reduce
from numbers import Integral, Real
from typing import Any, Final, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from kdviewer.errors import InputError
from kdviewer.params.numerals import comma_hint, read_number

AUTO: Final = "auto"
Auto = Literal["auto"]


@dataclass(frozen=True)
class Parameter:
    """What is known of one parameter. `parameter` explains the fields."""

    default: Any
    label: str
    help: str
    low: float = 0
    high: float = 0
    log: bool = False
    slider_high: float | None = None
    paper: Any = None
    usual: Any = None
    kind: type = float
    choices: tuple[Any, ...] = ()
    words: tuple[str, ...] = ()  # What a number may be replaced by, such as auto
    text: Callable[[Any], str] | None = None

    def read(self, value: Any) -> Any:
        """Typed text as the value that it spells. Anything else is left for `check` to judge."""
        if self.text or not isinstance(value, str):
            return value
        text = value.strip().lower()
        if self.choices:
            return {str(choice).lower(): choice for choice in self.choices}.get(text, value)
        return read_number(text, self.kind)

    def check(self, value: Any, name: str) -> Any:
        """Return `value` as a plain Python value, or say why `name` cannot have it."""
        if isinstance(value, str) and value in self.words:
            return value
        if self.text:
            try:
                return self.text(value)
            except ValueError as error:
                wanted = str(error)
        elif self.choices:
            if value in self.choices:
                return self.choices[self.choices.index(value)]
            wanted = "one of " + ", ".join(map(str, self.choices))
        else:
            is_number = isinstance(value, Integral if self.kind is int else Real)
            if is_number and not isinstance(value, bool) and self.low <= value <= self.high:
                return self.kind(value)
            noun = "a whole number" if self.kind is int else "a number"
            wanted = f"{noun} from {self.low:,.10g} to {self.high:,.10g}"
        or_words = "".join(f" or {word}" for word in self.words)
        hint = "" if self.text else comma_hint(value)
        raise InputError(f"{name} must be {wanted}{or_words}, not {value!r}.{hint}")


def parameter(
    default: Any,
    label: str,
    help: str,
    low: float = 0,
    high: float = 0,
    *,
    log: bool = False,
    slider_high: float | None = None,
    paper: Any = None,
    usual: Any = None,
    text: Callable[[Any], str] | None = None,
) -> Any:
    """Declare a field of type `int`, `float`, `bool`, `str`, `Literal[...]`, or a number or word.

    `low` and `high` bound a number; its slider is logarithmic if `log`, and may end early, at
    `slider_high`. `paper` is the papers' value where the default departs from it. A field that
    may be `auto` gives a `usual` value, at which its slider rests. A `str` gives `text`, which
    tidies a value, or raises a ValueError that says what is wanted.
    """
    field = Field(default, title=label, description=help)
    field.metadata.append(
        Parameter(default, label, help, low, high, log, slider_high, paper, usual, text=text)
    )
    return field


def show_value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


class Group(BaseModel):
    """Frozen, hashable parameters and further groups, addressed by dotted paths."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _check(cls, value: Any, info: ValidationInfo) -> Any:
        declared = parameters_of(cls).get(str(info.field_name))
        return declared.check(declared.read(value), "") if declared else value

    @classmethod
    def parse(cls, values: Any) -> Self:
        """Build from nested dictionaries; an error names the path at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(first_problem(error)) from None

    def get(self, path: str) -> Any:
        return reduce(getattr, path.split("."), self)

    def or_usual(self, path: str) -> Any:
        """The value at `path`, with `auto` taken as its usual value."""
        value = self.get(path)
        return declaration(type(self), path).usual if value == AUTO else value

    def flat(self) -> dict[str, Any]:
        return {path: self.get(path) for path in parameters_of(type(self))}

    def changes(self) -> dict[str, Any]:
        """The values that are not the defaults, by path."""
        declared = parameters_of(type(self))
        return {
            path: value for path, value in self.flat().items() if value != declared[path].default
        }

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy with new values at the given paths."""
        values = self.model_dump()
        for path, value in changes.items():
            declaration(type(self), path)
            *groups, name = path.split(".")
            reduce(dict.__getitem__, groups, values)[name] = value
        return self.parse(values)


@cache
def parameters_of(group: type[Group]) -> dict[str, Parameter]:
    """Every parameter in `group` and the groups inside it, by path."""
    found: dict[str, Parameter] = {}
    for name, field in group.model_fields.items():
        kind: Any = field.annotation
        if isinstance(kind, type) and issubclass(kind, Group):
            found |= {f"{name}.{path}": inner for path, inner in parameters_of(kind).items()}
            continue
        declared = next(item for item in field.metadata if isinstance(item, Parameter))
        if kind is bool:
            found[name] = replace(declared, kind=bool, choices=(False, True))
        elif get_origin(kind) is Literal:
            found[name] = replace(declared, kind=type(declared.default), choices=get_args(kind))
        else:
            kind, *words = get_args(kind) or [kind]
            found[name] = replace(declared, kind=kind, words=get_args(words[0]) if words else ())
    return found


def paths_in(group: type[Group], names: Collection[str]) -> list[str]:
    """The paths of the named parameters, and of those in the named groups, in declared order."""
    return [path for path in parameters_of(group) if path in names or path.split(".")[0] in names]


def declaration(group: type[Group], path: str) -> Parameter:
    known = parameters_of(group)
    if path not in known:
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(path, known, n=1))
        raise InputError(f"There is no parameter {path!r}.{hint}")
    return known[path]


def first_problem(error: ValidationError) -> str:
    """One sentence on pydantic's first complaint, starting with the field's path."""
    problem = error.errors()[0]
    path = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{path} is not a known field."
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
        # A parameter's own complaint lacks only its name.
        return f"{path}{reason}" if reason.startswith(" ") or not path else f"{path}: {reason}"
    return f"{path}: {problem['msg']}." if path else f"{problem['msg']}."

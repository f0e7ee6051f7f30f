"""Parameters as flags: `--gradient.gamma 7`, over those of `--workspace FILE`."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter

from kdviewer.params.declare import Group, parameters_of

Values = TypeVar("Values", bound=Group)

Flags = Parameter(name="*", group="Parameters")
WorkspaceFlag = Annotated[
    Path | None, Parameter(help="Take parameters from a saved workspace. Flags override them.")
]


def resolve(group: type[Values], flags: Values | None, workspace: Path | None) -> Values:
    """The workspace's values, or else the defaults, with the given flags laid over them."""
    values = group()
    if workspace:
        from kdviewer.workspace.file import read_settings

        stored = read_settings(workspace)
        values = values.updated({path: stored.get(path) for path in parameters_of(group)})
    return values.updated(given(flags))


def given(flags: Group | None) -> dict[str, Any]:
    """The values that were typed, by path."""
    values: dict[str, Any] = {}
    for name in flags.model_fields_set if flags else ():
        value = getattr(flags, name)
        if isinstance(value, Group):
            values |= {f"{name}.{path}": inner for path, inner in given(value).items()}
        else:
            values[name] = value
    return values

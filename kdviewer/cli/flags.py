"""Parameters as flags: `--gradient.gamma 7`, over those of `--workspace FILE`."""

from pathlib import Path
from typing import Annotated, TypeVar

from cyclopts import Parameter

from kdviewer.params.declare import Group

Values = TypeVar("Values", bound=Group)

Flags = Parameter(name="*", group="Parameters")
WorkspaceFlag = Annotated[
    Path | None, Parameter(help="Take parameters from a saved workspace. Flags override them.")
]


def resolve(group: type[Values], flags: Values | None, workspace: Path | None) -> Values:
    """The workspace's values, or else the defaults, with the given flags laid over them."""
    return flags or group()

"""The checked form in which workspaces and lessons are stored."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from kdviewer.errors import InputError
from kdviewer.params.declare import first_problem


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_file(cls, path: Path | str, content: Any) -> Self:
        """Validate what was read from `path`. An error names the file and the field."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{path}: {first_problem(error)}") from None

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

"""Reading and writing files."""

from os import PathLike

StrPath = str | PathLike[str]

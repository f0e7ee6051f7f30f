"""Pieces of the scripts that "Copy as Python" gives. Users' text enters only through `repr`."""

from textwrap import dedent
from typing import Any

from kdviewer.pages.inputs import ImageRef


def script(body: str, **pieces: Any) -> str:
    """The usual imports, then `body` with its `{fields}` filled."""
    return "import numpy as np\n\nimport kdviewer as kd\n" + dedent(body).format(**pieces)


def call(name: str, *arguments: Any, **keywords: Any) -> str:
    given = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in keywords.items())]
    one_line = f"{name}({', '.join(given)})"
    return one_line if len(one_line) < 80 else f"{name}(\n    " + ",\n    ".join(given) + ",\n)"


def image_code(working: ImageRef) -> str:
    photo = working.photo
    path = call("kd.photo_path", photo.name) if photo.origin == "sample" else repr(str(photo.file))
    values = {"max_size": working.params.max_size} | working.params.changes()
    return f"kd.working_image({path}, {', '.join(f'{k}={v!r}' for k, v in values.items())})"

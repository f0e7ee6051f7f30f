"""Renew the generated parts of the manual: `python docs/generate.py parameters|pictures`."""

import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from kdviewer.features.auto import resolve_auto
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import Parameter, parameters_of

DOCS = Path(__file__).parent
_SIGN, _BRUSHED = "stop/027.jpg", ((0.65, 0.3), (0.65, 0.6))  # A held-out image, and its sign
_INTRODUCTION = """# Parameters

Each is a control in the window, a flag such as `--gradient.gamma 7`, and a field of a workspace.
*Papers* gives their value where the default departs from it. `auto` follows the training images,
by [these rules](recognition.md#automatic-values). The pages and `describe` take the value in
brackets. `docs/generate.py` writes this page from the declarations.
"""


def _row(path: str, declared: Parameter) -> str:
    span = declared.choices or [f"{declared.low:,.10g} to {declared.high:,.10g}"] * (
        not declared.text
    )
    allowed = ", ".join(map(str, [*span, *(word for word in declared.words if word != "auto")]))
    default, resolved = declared.default, resolve_auto(AppSettings()).get(path)
    default = default if resolved == default else f"{default} ({resolved})"
    paper = "" if declared.paper is None else declared.paper
    meaning = declared.help.replace("|", r"\|")
    return f"| `{path}` | {default} | {paper} | {allowed} | {meaning} |"


def parameters_page() -> str:
    lines = [_INTRODUCTION]
    for group, items in groupby(
        parameters_of(AppSettings).items(), lambda item: item[0].split(".")[0]
    ):
        lines += [
            f"## {group}\n",
            "| Path | Default | Papers | Allowed | Meaning |\n|---|---|---|---|---|",
        ]
        lines += [*(_row(*item) for item in items), ""]
    return "\n".join(lines)


def pictures() -> None:
    from PIL import ImageQt
    from PyQt6.QtCore import QEventLoop

    from kdviewer.gui.app import start_qt
    from kdviewer.gui.shell.window import Window
    from kdviewer.gui.theme import look
    from kdviewer.io.image.sources import file_photo
    from kdviewer.io.samples import set_path
    from kdviewer.pages.catalog import PAGES
    from kdviewer.pages.shared.model import loaded_model, model_source
    from kdviewer.workspace.state import State

    application = start_qt()
    look().choose("light")
    window = Window(State())
    window.accuracy.set_open(True)
    window.show()
    window.cursor().setPos(window.mapToGlobal(window.rect().bottomLeft()))  # Over no figure

    def grab() -> Image.Image:
        while not window.settled or window.accuracy.busy:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        application.processEvents()
        return ImageQt.fromqpixmap(window.grab()).convert("RGB")

    def shot(state: State) -> Image.Image:
        window.store.enter(state)
        return grab()

    for name in PAGES:
        shot(State(page=name)).save(DOCS / "images" / f"{name}.png", optimize=True)
    sign = State(page="classify").with_photo(file_photo(set_path("signs") / _SIGN))
    path = tuple(zip(*np.linspace(*_BRUSHED, 5).T.tolist(), strict=True))
    loaded = loaded_model(model_source(sign.page_inputs))
    all_inputs = [
        [shot(sign)],
        [shot(sign.with_inputs(strokes=((0.13, path[:count]),))) for count in range(1, 6)],
        [shot(replace(sign.following(loaded), page="descriptors"))],
        [shot(replace(sign.following(loaded), page="emk"))],
        [shot(sign.with_values({"gradient.gamma": gamma})) for gamma in (0.1, 0.3, 1, 2, 5)],
    ]
    first, *rest = (frame for inputs in all_inputs for frame in inputs)
    pauses = [2000 if frame is inputs[-1] else 600 for inputs in all_inputs for frame in inputs]
    first.save(
        DOCS / "images" / "tour.gif",
        save_all=True,
        append_images=rest,
        duration=pauses,
        loop=0,
    )
    window.shut_down()


if __name__ == "__main__":
    if "parameters" in sys.argv:
        (DOCS / "parameters.md").write_text(parameters_page(), "utf-8")
    if "pictures" in sys.argv:
        pictures()

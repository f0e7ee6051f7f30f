"""Renew the generated parts of the manual: `python docs/generate.py parameters|pictures`."""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from kdviewer.features.auto import resolve_auto
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import Parameter, parameters_of

DOCS = Path(__file__).parent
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
    from kdviewer.pages.catalog import PAGES
    from kdviewer.workspace.state import State

    application = start_qt()
    look().choose("light")
    window = Window(State())
    window.show()
    window.cursor().setPos(window.mapToGlobal(window.rect().bottomLeft()))  # Over no figure

    def shot(page: str, changes: dict[str, float]) -> Image.Image:
        window.store.show_page(page)
        window.store.use_defaults()
        window.store.set(changes)
        while not window.settled:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        application.processEvents()
        return ImageQt.fromqpixmap(window.grab()).convert("RGB")

    for name in PAGES:
        shot(name, {}).save(DOCS / "images" / f"{name}.png", optimize=True)
    path = zip(np.linspace(0.2, 0.62, 9), np.linspace(0.4, 0.72, 9), strict=True)
    all_inputs = [
        [shot("descriptors", {"patches.a_row": row, "patches.a_col": col}) for row, col in path],
        [shot("kernels", {"gradient.gamma": gamma}) for gamma in (1, 2, 3, 5, 8, 13, 20, 32, 5)],
        [shot("kpca", {"kpca.n_components": count}) for count in (5, 10, 20, 50, 100, 200)],
        [shot("dictionary", {"view.iteration": step}) for step in (0, 1, 2, 4, 8, 20)],
    ]
    first, *rest = (frame for inputs in all_inputs for frame in inputs)
    pauses = [1400 if frame is inputs[-1] else 350 for inputs in all_inputs for frame in inputs]
    first.save(
        DOCS.parent / "assets" / "tour.gif",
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

"""`kdviewer render`: pages and figures as files, with no display."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from kdviewer.cli.flags import Flags, WorkspaceFlag, given, resolve
from kdviewer.cli.report import ForceFlag
from kdviewer.errors import InputError
from kdviewer.io.image.sources import file_photo
from kdviewer.io.outputs import FIGURE
from kdviewer.pages.catalog import PAGES, check_page
from kdviewer.pages.patch_places import textured_places
from kdviewer.pages.settings import AppSettings
from kdviewer.workspace.file import SUFFIX, open_workspace
from kdviewer.workspace.lessons import file as lessons
from kdviewer.workspace.lessons.handout import Handout
from kdviewer.workspace.state import State

_SIZE = "1366x768"
_MAX_PIXELS = 100_000_000


def render(
    source: Path | None = None,
    /,
    *,
    page: str | None = None,
    figure: str | None = None,
    format: Literal["png", "pdf", "svg", "csv"] | None = None,
    out: Path = Path("rendered"),
    size: str = _SIZE,
    scale: float = 1.0,
    theme: Literal["light", "dark"] = "light",
    equation: Annotated[bool, Parameter(negative=())] = False,
    worksheet: Annotated[bool, Parameter(negative=())] = False,
    force: ForceFlag = False,
    workspace: WorkspaceFlag = None,
    flags: Annotated[AppSettings | None, Flags] = None,
) -> None:
    """Draw pages, single figures or a lesson's slides to files, with no display.

    Parameters
    ----------
    source
        An image, a workspace or a lesson. Without one, the sample image is used.
    page
        A page's name, or all. The default is a workspace's own page, or else all.
    figure
        One figure of the page, or all for a file each, named PAGE-FIGURE. Live accuracy is
        drawn only when named, as accuracy.
    format
        A page as PNG shows the whole window; as PDF or SVG, its figures. CSV gives figures' data.
        The default is png. A lesson is always a PDF.
    out
        The folder to write to.
    size
        The window's width and height.
    scale
        Pixels in a PNG for each pixel of the window.
    theme
        The colours.
    equation
        Write the equation under exported figures.
    worksheet
        In place of a lesson's slides, write its questions, with room to write and no answers.
    """
    if source and source.suffix.lower() == lessons.SUFFIX:
        if format not in (None, "pdf"):
            raise InputError(f"A lesson is drawn as PDF, not as {format.upper()}.")
        others: dict[str, object] = {"page": page, "figure": figure, "workspace": workspace}
        others |= {"size": size != _SIZE, "scale": scale != 1} | dict.fromkeys(given(flags), True)
        if name := next((name for name, value in others.items() if value), None):
            raise InputError(f"--{name} does not apply to a lesson, whose steps say what to draw.")
        _render_lesson(
            source, Handout("worksheet" if worksheet else "slides", theme=theme), out, force
        )
        return
    if worksheet:
        raise InputError("--worksheet needs a lesson: kdviewer render LESSON.toml --worksheet")
    format = format or "png"
    stored = source if source and source.suffix.lower() == SUFFIX else None if source else workspace
    state = open_workspace(stored) if stored else State()
    if source and not stored:
        state = state.with_photo(file_photo(source))
    if workspace:
        state = state.with_inputs(settings=resolve(AppSettings, None, workspace))
    pixels = state.with_values(given(flags)).inputs.working().pixels
    places = textured_places(pixels) if source and not (stored or workspace) else {}
    state = state.with_values(places | given(flags))
    page = page or (state.page if stored else "all")
    pages = list(PAGES) if page == "all" else [check_page(page)]
    if not (sides := re.fullmatch(r"(\d{3,4})[x×](\d{3,4})", size)):
        raise InputError(f"--size must look like 1366x768, not {size!r}.")
    if not 0.25 <= scale <= 8:
        raise InputError(f"--scale must be from 0.25 to 8, not {scale}.")
    if int(sides[1]) * int(sides[2]) * scale**2 > _MAX_PIXELS:
        raise InputError(f"--size {size} at --scale {scale:g} is over {_MAX_PIXELS:,} pixels.")

    from kdviewer.gui.offscreen import Request, render_pages

    out.mkdir(parents=True, exist_ok=True)
    figure = figure or ("all" if format == "csv" else None)
    request = Request(
        out, format, figure, (int(sides[1]), int(sides[2])), scale, theme, equation, force
    )
    for path in render_pages([replace(state, page=name) for name in pages], request):
        print(path)


def _render_lesson(source: Path, handout: Handout, out: Path, force: bool) -> None:
    from kdviewer.gui.offscreen import start_offscreen

    lesson = lessons.open_lesson(source)
    start_offscreen(handout.theme)
    from kdviewer.gui.handouts.document import write_handout

    out.mkdir(parents=True, exist_ok=True)
    FIGURE.check(path := out / f"{source.stem}.pdf", force=force)
    write_handout(path, lesson, handout)
    print(path)

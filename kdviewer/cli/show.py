"""`kdviewer show`: the window, started with chosen parameters."""

from pathlib import Path
from typing import Annotated

from kdviewer.cli.flags import Flags, WorkspaceFlag, given, resolve
from kdviewer.pages.catalog import check_page
from kdviewer.pages.settings import AppSettings


def show(
    path: Path | None = None,
    /,
    *,
    page: str | None = None,
    workspace: WorkspaceFlag = None,
    flags: Annotated[AppSettings | None, Flags] = None,
) -> None:
    """Open the window, with parameters as flags.

    Parameters
    ----------
    path
        An image, a folder of labelled images, a workspace or a lesson.
    page
        The page to start on.
    """
    from kdviewer.gui.app import run

    changes = resolve(AppSettings, flags, workspace).flat() if workspace else given(flags)
    run(path, changes, page and check_page(page))

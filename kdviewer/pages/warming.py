"""Compiling the pages' code before they are asked for.

numba compiles one kernel at a time, so the sparse pages are left to a second process, which runs
this module. The window then finds their machine code on disk.
"""

from collections import deque
from collections.abc import Iterator

from kdviewer.pages.catalog import PAGES, draw, load_page, train
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.settings import DEFAULTS

_APART = "Sparse"  # A section of the pages
_LITTLE_WORK = {"image.max_size": 64, "dictionary.n_patches": 1000, "hmp.n_patches": 1000}


def warming_steps() -> Iterator[None]:
    """Draw each page once, but for the sparse ones, which are only imported."""
    for name, entry in PAGES.items():
        if not entry.own_widget:
            load_page(name)
            if entry.section != _APART and name != "start":  # That one uses the code of both.
                yield from _first_frame(name, PageInputs())


def _first_frame(name: str, inputs: PageInputs) -> Iterator[None]:
    page, learned = load_page(name), None
    for _, learned in train(page.training(inputs)) if page.training else ():
        yield None
        if learned is not None:
            break
    next(draw(page, inputs, learned))


if __name__ == "__main__":
    for page_name in (name for name, entry in PAGES.items() if entry.section == _APART):
        deque(_first_frame(page_name, PageInputs(DEFAULTS.updated(_LITTLE_WORK))), maxlen=0)

"""The pages in order, known by name before their slow imports are made."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from kdviewer import cache
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.figures.elements import Figure
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Frame, Page, Training
from kdviewer.progress import Progress


@dataclass(frozen=True)
class Entry:
    section: str
    title: str
    question: str
    icon: str


PAGES = {
    "kernels": Entry(
        "Kernel", "Kernels", "How few basis vectors reproduce a kernel?", "chart-bell-curve"
    ),
    "kpca": Entry("Kernel", "KPCA", "How many dimensions does a descriptor need?", "chart-ppf"),
    "descriptors": Entry("Kernel", "Descriptors", "What does a descriptor see?", "eye-outline"),
    "emk": Entry("Kernel", "EMK", "Why not just count visual words?", "chart-bubble"),
    "hkdes": Entry("Kernel", "Hierarchy", "What does a second layer add?", "layers-outline"),
    "dictionary": Entry("Sparse", "Dictionary", "What does K-SVD learn?", "view-grid-outline"),
    "pursuit": Entry("Sparse", "Pursuit", "Which atoms does OMP choose, and why?", "target"),
    "hmp": Entry(
        "Sparse", "HMP", "How do sparse codes become an image feature?", "sitemap-outline"
    ),
    "lab": Entry("Tuning", "Lab", "Which settings classify my images best?", "flask-outline"),
}


def check_page(name: str) -> str:
    """A page's name, given that or its title in any case."""
    for known, entry in PAGES.items():
        if name.lower() in (known, entry.title.lower()):
            return known
    raise InputError(f"There is no page {name!r}. Choose from {', '.join(PAGES)}.")


def load_page(name: str) -> Page:
    return import_module(f"kdviewer.pages.{check_page(name)}").PAGE


def draw(page: Page, inputs: PageInputs, learned: Any) -> Iterator[Frame]:
    """The page's frames, leaving a core to the window unless the work is spread on purpose."""
    with one_blas_thread():
        yield from page.draw(inputs, learned)


def train(training: Training) -> Iterator[tuple[Progress | None, Any]]:
    """A training's steps, ending with no progress and the result, which is remembered."""
    learned = cache.recall(training)
    if learned is None:
        with one_blas_thread():
            for progress, learned in training.steps():
                yield progress, learned
        cache.remember(training, learned)
    yield None, learned


def learn(page: Page, inputs: PageInputs) -> Any:
    """What the page's training ends with, if it has any."""
    return deque(train(page.training(inputs)), maxlen=1)[0][1] if page.training else None


def finished_frame(page: Page, inputs: PageInputs) -> Frame:
    """The page once all its work is done."""
    figures: dict[str, Figure] = {}
    for frame in page.draw(inputs, learn(page, inputs)):
        figures.update(frame.figures)
    return Frame(figures, frame.numbers, remark=frame.remark)

"""The list of pages. A page's own module is slow to import, and is loaded only when needed."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Literal

from kdviewer import cache
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.figures.elements import Figure
from kdviewer.pages.inputs import PageInputs
from kdviewer.pages.page import Frame, Page, Training
from kdviewer.progress import Progress, check_stop

InputKind = Literal["image", "second", "dictionary", "folder", "model"]


@dataclass(frozen=True)
class Entry:
    section: str
    title: str
    question: str
    icon: str
    reads: tuple[InputKind, ...] = ("image",)
    opens: InputKind | None = None  # Opening this leads here, from a page that does not read it.
    no_second: str = "Automatic"  # What stands in for a second image until one is chosen
    own_widget: bool = False  # `VIEW` in gui/NAME/page.py, instead of `PAGE` in pages/NAME
    adds_widgets: bool = False  # It has both, and its `VIEW` extends the usual host.
    follows_model: bool = False  # It shows the words or atoms of `PageInputs.followed`.


PAGES = {
    "start": Entry("", "Start", "How does a photo become a label?",
                   "map-outline", adds_widgets=True),
    "kernels": Entry("Kernel", "Kernels", "How few basis vectors reproduce a kernel?",
                     "chart-bell-curve", reads=()),
    "kpca": Entry("Kernel", "KPCA", "How many dimensions does a descriptor need?",
                  "chart-ppf"),
    "descriptors": Entry("Kernel", "Descriptors", "What does a descriptor see?",
                         "eye-outline", reads=("image", "second"), opens="image"),
    "match": Entry("Kernel", "Match", "Does a descriptor find the same place again?",
                   "vector-line", reads=("image", "second"), no_second="A changed copy"),
    "emk": Entry("Kernel", "EMK", "Why not just count visual words?",
                 "chart-bubble", reads=("image", "second"), follows_model=True),
    "hkdes": Entry("Kernel", "Hierarchy", "What does a second layer add?",
                   "layers-outline", follows_model=True),
    "dictionary": Entry("Sparse", "Dictionary", "What does K-SVD learn?",
                        "view-grid-outline", reads=("image", "dictionary"), opens="dictionary"),
    "pursuit": Entry("Sparse", "Pursuit", "Which atoms does OMP choose, and why?",
                     "target", reads=("image", "dictionary")),
    "denoise": Entry("Sparse", "Denoise", "What is a learned dictionary good for?", "blur-off"),
    "hmp": Entry("Sparse", "HMP", "How do sparse codes become an image feature?",
                 "sitemap-outline", follows_model=True),
    "classify": Entry("Recognition", "Classify", "Why does this image get this label?",
                      "tag-outline", reads=("image", "model"), opens="model", adds_widgets=True),
    "lab": Entry("Recognition", "Lab", "Which settings classify my images best?",
                 "flask-outline", reads=("folder",), opens="folder", own_widget=True),
}  # fmt: skip


def page_for(opened: InputKind, current: str) -> str:
    """The page to show after the user has opened an image, dictionary or folder."""
    if opened in PAGES[current].reads:
        return current
    return next(name for name, entry in PAGES.items() if entry.opens == opened)


def check_page(name: str) -> str:
    """A page's name, given that or its title in any case."""
    for known, entry in PAGES.items():
        if name.lower() in (known, entry.title.lower()):
            return known
    raise InputError(f"There is no page {name!r}. Choose from {', '.join(PAGES)}.")


def load_page(name: str) -> Page:
    return import_module(f"kdviewer.pages.{check_page(name)}").PAGE


def draw(page: Page, inputs: PageInputs, learned: Any) -> Iterator[Frame]:
    """The page's frames. BLAS gets one thread, which leaves a core free for the window."""
    with one_blas_thread():
        yield from page.draw(inputs, learned)


def train(training: Training) -> Iterator[tuple[Progress | None, Any]]:
    """A training's steps. The last is (None, the result), and the result is cached."""
    learned = cache.recall(training)
    if learned is None:
        with one_blas_thread():
            for progress, learned in training.steps():
                check_stop()
                yield progress, learned
        if not getattr(training, "rereads", False):
            cache.remember(training, learned)
    yield None, learned


def learn(page: Page, inputs: PageInputs) -> Any:
    """The result of the page's training, if it has any."""
    return deque(train(page.training(inputs)), maxlen=1)[0][1] if page.training else None


def finished_frame(page: Page, inputs: PageInputs, learned: Any = None) -> Frame:
    """The page once all its work is done. Its training is run unless the result is given."""
    figures: dict[str, Figure] = {}
    for frame in page.draw(inputs, learn(page, inputs) if learned is None else learned):
        check_stop()
        figures.update(frame.figures)
    return replace(frame, figures=figures)

"""A step's text: Markdown with $…$ mathematics and {{live}} numbers. It fetches nothing."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from kdviewer.figures.typeset import Typeset, typeset
from kdviewer.pages.page import Number
from kdviewer.params.declare import show_value
from kdviewer.workspace.state import State

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FORMULA = "\ufffc"  # Stands where a formula goes.
_REFERENCE = re.compile(r"\{\{\s*([A-Za-z_][\w.]*)\s*\}\}")
# As in Pandoc, so that "$5 or $6" stays money. Code and escaped dollars come first, to be kept.
_MATHEMATICS = re.compile(
    r"`[^`]*`|\\\$|(\$\$?)(?=\S)((?:[^$\\]|\\.){1,500}?)(?<=\S)\1(?!\d)", re.S
)
_PRODUCT = re.compile(r"(`[^`]*`)|(?<=\w)\*(?=\w)")  # 2*3*4 is not emphasis.


def live_values(state: State, numbers: Sequence[Number]) -> dict[str, str]:
    """What a reference can name: a parameter, a number of the page, or one of its latest pin."""
    values = {path: show_value(value) for path, value in state.settings.flat().items()}
    for pin in state.page_pins[-1:]:
        values |= {f"pinned.{name}": text for name, text in pin.numbers.items()}
    return values | {number.name: number.text for number in numbers}


def references_in(text: str) -> list[str]:
    return _REFERENCE.findall(text)


def filled(text: str, values: Mapping[str, str], is_final: bool = True) -> str:
    """An unknown reference stays as it is written, once no more numbers are to come."""
    return _REFERENCE.sub(lambda found: values.get(found[1], found[0] if is_final else "…"), text)


def to_html(text: str) -> tuple[str, list[Typeset]]:
    """With a `FORMULA` for each of the formulas. One that cannot be typeset stays as text."""
    formulas = []

    def take(found: re.Match[str]) -> str:
        if found[1]:
            try:
                formulas.append(typeset(found[2].replace("%", r"\%").replace(r"\\%", r"\%")))
            except Exception:  # The typesetter has no one kind of error for bad LaTeX.
                return found[0].replace("\\", "\\\\")
            return FORMULA
        return found[0]

    marked = _MATHEMATICS.sub(take, text.replace(FORMULA, ""))
    marked = _PRODUCT.sub(lambda found: found[1] or r"\*", marked)
    return _markdown().render(marked).strip(), formulas


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # The first page is drawn without it.

    # HTML, pictures and links stay as text. An indent is not code, as TOML is often indented.
    absent = ["image", "link", "autolink", "reference", "code", "entity"]
    return MarkdownIt("commonmark", {"html": False}).disable(absent)

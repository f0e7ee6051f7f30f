"""Numbers and lists of them as people type them, with a decimal point or a decimal comma."""

import re

from kdviewer.errors import InputError

_LEADING_GROUP = r"[+-]?[1-9]\d{0,2}"
_AMBIGUOUS = re.compile(rf"{_LEADING_GROUP},\d{{3}}")
_GROUPED = re.compile(rf"{_LEADING_GROUP}([,.\s])\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[,.]\d+)?")
_COMMA_INSIDE = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")


def read_number(text: str, kind: type) -> object:
    """The `int` or `float` that `text` spells, or else `text` itself."""
    if kind is float and _AMBIGUOUS.fullmatch(text):
        return text
    plain = text.replace("\N{MINUS SIGN}", "-")
    # A lone point is always a decimal point.
    if (grouped := _GROUPED.fullmatch(plain)) and not re.fullmatch(r"[+-]?\d+\.\d+", plain):
        plain = plain.replace(grouped[1], "")
    try:
        return kind(plain.replace(",", "."))
    except ValueError:
        return text


def comma_hint(value: object) -> str:
    """A sentence to add to a refusal, if the comma in `value` can be read in two ways."""
    if isinstance(value, str) and _AMBIGUOUS.fullmatch(value):
        whole, decimal = value.replace(",", ""), float(value.replace(",", "."))
        return f" Its comma can be read in two ways: write {whole} or {decimal:g}."
    return ""


def split_list(text: str, name: str) -> list[str]:
    """The items between semicolons, or else between commas, unless those may be inside numbers."""
    items = [item.strip() for item in text.split(";" if ";" in text else ",") if item.strip()]
    if ";" not in text and _commas_may_be_inside(text, items):
        raise InputError(
            f"The commas in {text.strip()!r} can be read in two ways. Write the values of {name} "
            "with a decimal point and no thousands separator, as in 1.5, 2.5, 1000."
        )
    return items


def _commas_may_be_inside(text: str, items: list[str]) -> bool:
    words = [word.strip(",") for word in text.split() if word.strip(",")]
    if len(words) > 1:  # 1,5, 2,5
        if any(map(_COMMA_INSIDE.fullmatch, words)):
            return True
    elif all(map(str.isdecimal, items)) and len(items) % 2 == 0 and len(set(items)) < len(items):
        return True  # 1,5,2,5
    return bool(re.search(r"\d,0\d", text))  # 1,000 or 0,05

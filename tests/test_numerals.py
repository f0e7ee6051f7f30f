import pytest

from kdviewer.errors import InputError
from kdviewer.pages.settings import DEFAULTS
from kdviewer.params.numerals import read_number


@pytest.mark.parametrize(
    ("text", "kind", "number"),
    [
        ("2,5", float, 2.5),
        ("0,001", float, 0.001),
        ("\u22121,5e-3", float, -0.0015),
        ("1.000", float, 1),
        ("1,000.5", float, 1000.5),
        ("1.000,5", float, 1000.5),
        ("1,000,000", float, 1e6),
        ("1\u202f000", float, 1000),
        ("1,000", int, 1000),
    ],
)
def test_numbers_are_read_as_typed(text, kind, number):
    assert read_number(text, kind) == number


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("gradient.gamma", "1,500", r"write 1500 or 1\.5"),
        ("gradient.gamma", "1,5,20", "not '1,5,20'"),
        ("gradient.grid", "2,5", "whole number"),
    ],
)
def test_a_doubtful_number_is_refused(path, text, words):
    with pytest.raises(InputError, match=words):
        DEFAULTS.updated({path: text})

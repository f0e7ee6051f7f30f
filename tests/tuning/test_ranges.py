import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.errors import InputError
from kdviewer.features.params import MethodParams
from kdviewer.params.declare import parameters_of
from kdviewer.params.tuning import Budget
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import Sweep


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("gradient.gamma=1, 5,20,5", (1, 5, 20)),
        ("gradient.gamma=0.1:100:4:log", (0.1, 1, 10, 100)),
        ("gradient.gamma=1:3", (1, 1.5, 2, 2.5, 3)),
        ("position.grid=1:3:9:lin", (1, 2, 3)),
        ("gradient.gamma=1,5,20", (1, 5, 20)),
        ("gradient.gamma=0.1,1, 100", (0.1, 1, 100)),
        ("gradient.gamma=1,100", (1, 100)),
        ("gradient.gamma=1,5; 2,5", (1.5, 2.5)),
        ("gradient.gamma=0,5:1,5:3", (0.5, 1, 1.5)),
        ("svm.c=auto,1", ("auto", 1)),
        ("kpca.centred=false,True", (False, True)),
        ("svm.kernel", ("linear", "laplacian", "intersection")),
    ],
)
def test_lists_and_ranges(text, values):
    assert Range.parse(text).values == values


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gradient.gama=1", "Did you mean gradient.gamma"),
        ("gradient.gamma=", "needs 1 to"),
        ("gradient.gamma=1,-2", "not -2"),
        ("gradient.gamma=1,5, 2,5", "decimal point"),
        ("gradient.gamma=1,5 2,5", "decimal point"),
        ("gradient.gamma=1,5,2,5", "decimal point"),
        ("gradient.gamma=1, 2,5", "decimal point"),
        ("gradient.gamma=10,100,1,000", "thousands"),
        ("gradient.gamma=1:1,000", "write 1000 or 1"),
        ("gradient.gamma=nan", "not nan"),
        ("gradient.gamma=5:1", "must rise"),
        ("gradient.gamma=1:5:1", "number of steps"),
        ("gradient.gamma=1:5:3:cubic", "LOW:HIGH:STEPS"),
        ("gradient.eps=0:1:3:log", "above 0"),
        ("svm.c=auto:5", "List its values"),
    ],
)
def test_a_bad_range_is_named(text, words):
    with pytest.raises(InputError, match=words):
        Range.parse(text)


@pytest.mark.parametrize("path", parameters_of(MethodParams))
def test_every_parameter_has_a_usual_range_that_survives_as_text(path):
    usual = Range.usual(path)

    assert len(usual.values) > 1 or usual.declared.text
    assert usual.declared.default in usual.values or usual.declared.words
    assert Range.parse(f"{path}={usual.text}") == usual


@given(st.floats(0.001, 10), st.floats(1.00001, 100), st.integers(2, 30), st.booleans())
def test_a_range_rises_from_one_end_to_the_other(low, factor, steps, log):
    values = Range.between("gradient.gamma", low, low * factor, steps, log).values

    assert (values[0], values[-1]) == (low, low * factor)
    assert list(values) == sorted(set(values))


def test_sweeps_that_cannot_work_are_refused(base):
    wide = [Range.parse(f"{path}=1:90:90") for path in ("gradient.gamma", "emk.gamma")]

    with pytest.raises(InputError, match=r"does not use shape\.gamma"):
        Sweep(base, (Range.usual("shape.gamma"),))
    with pytest.raises(InputError, match="twice"):
        Sweep(base, (wide[0], wide[0]))
    with pytest.raises(InputError, match="8,100 points"):
        Sweep(base, tuple(wide))
    with pytest.raises(InputError, match="needs a parameter"):
        Sweep(base, (), Budget(trials=3))

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdviewer.errors import InputError
from kdviewer.pages.settings import DEFAULTS, AppSettings, paper_values
from kdviewer.params.declare import parameters_of

DECLARED = parameters_of(AppSettings)


@pytest.mark.parametrize("path", DECLARED)
def test_every_value_reads_back_from_its_text(path):
    declared = DECLARED[path]
    ends = [
        *declared.words,
        *(declared.choices or map(declared.kind, (declared.low, declared.high))),
    ]
    ends = ["1,3"] if declared.text else ends

    for value in declared.default, paper_values().get(path, declared.default), *ends:
        assert DEFAULTS.updated({path: str(value)}).get(path) == value


@given(
    path=st.sampled_from(list(DECLARED)),
    value=st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.none()),
)
def test_any_value_is_taken_or_refused_by_name(path, value):
    try:
        settings = DEFAULTS.updated({path: value})
    except InputError as error:
        assert str(error).startswith(f"{path} must be")  # noqa: PT017
    else:
        assert AppSettings.parse(settings.model_dump(mode="json")) == settings

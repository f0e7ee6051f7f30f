"""An estimator's arguments, named as scikit-learn's users expect, as a group of parameters."""

from typing import Any, TypeVar

from kdviewer.params.declare import Group, parameters_of
from kdviewer.params.recognition import WordsParams
from kdviewer.params.sparse import HmpParams

Values = TypeVar("Values", bound=Group)

_RENAMED: dict[type[Group], dict[str, str]] = {
    WordsParams: {
        "count": "n_words",
        "samples": "samples_per_word",
        "dimensions": "word_dimensions",
        "seed": "random_state",
    },
    HmpParams: {"iterations": "max_iter", "seed": "random_state"},
}


def group_of(estimator: Any, group: type[Values]) -> Values:
    """The estimator's values for this group, each checked under its argument's name."""
    values = {}
    for field, declared in parameters_of(group).items():
        argument = _RENAMED.get(group, {}).get(field, field)
        values[field] = declared.check(getattr(estimator, argument), argument)
    return group(**values)


def arguments_of(group: Group) -> dict[str, Any]:
    return {
        _RENAMED.get(type(group), {}).get(field, field): value
        for field, value in group.flat().items()
    }

"""How the lab divides a folder, and how long it searches."""

from kdviewer.params.declare import AUTO, Auto, Group, parameter
from kdviewer.params.recognition import Splitting

MAX_TRIALS = 2500


class Holdout(Splitting):
    """One split reserves the test images. Its training part is split again, for validation."""

    splits: int = parameter(
        3, "Validation splits", "Splits of the training part to average over.", 1, 100
    )
    seed: int = parameter(0, "Split seed", "Seed of the splits and of a search.", 0, 2**31 - 1)
    subset: int | Auto = parameter(
        AUTO,
        "Quick subset",
        "Most images per class in the training part, and in the test part; auto takes all.",
        2,
        10**7,
        usual=20,
    )


class Budget(Group):
    """A search ends at whichever limit comes first."""

    trials: int = parameter(
        MAX_TRIALS, "Trials", "Search, and try at most this many settings.", 1, MAX_TRIALS
    )
    minutes: float = parameter(
        10**6, "Minutes", "Search, for at most this many minutes.", 0.001, 10**6
    )

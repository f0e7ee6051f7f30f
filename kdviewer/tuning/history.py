"""Runs on the same folder before its images, labels or splits changed, or kdviewer did."""

from contextlib import suppress

from kdviewer.errors import InputError
from kdviewer.tuning.data import Data
from kdviewer.tuning.study import default_study_path, read_trials
from kdviewer.tuning.study_file import read_identity
from kdviewer.tuning.trials import Trial

_SAME_DRAW = "seed", "splits", "subset", "train_per_class", "test_per_class"


def earlier_trials(data: Data) -> list[Trial]:
    """Oldest first. They lie in other default studies, and are listed but never ranked."""
    own, now, trials = default_study_path(data), data.identity, []
    for path in sorted(own.parent.glob("*.db"), key=lambda path: path.stat().st_mtime_ns):
        # Another run's damaged study must not stop this one.
        with suppress(InputError, OSError, KeyError):
            then = read_identity(path)
            is_here = then.get("folder") == str(data.folder.root) or then["images"] == now["images"]
            if path != own and is_here and all(then[name] == now[name] for name in _SAME_DRAW):
                trials += read_trials(path)
    return trials

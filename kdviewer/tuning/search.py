"""Automatic search with Optuna's tree-structured Parzen estimator.

Proposals come in rounds, from the validation scores of earlier rounds alone. So the settings do
not depend on how many workers there are, and a resumed search retraces its steps for nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import optuna
from optuna.trial import TrialState

from kdviewer.tuning.ranges import Range, tidy
from kdviewer.tuning.study_file import quiet_optuna
from kdviewer.tuning.trials import Candidate, Trial

_RANDOM_TRIALS = 8
_ROUND = 4
_MOST_REPEATS = 60  # Proposing only old settings for this long means that there are no new ones.


def search_rounds(
    base: Candidate,
    ranges: Sequence[Range],
    most: int,
    trials: Mapping[Candidate, Trial],
    seed: int,
) -> Iterator[list[Candidate]]:
    guided = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
    blind = optuna.samplers.RandomSampler(seed)
    with quiet_optuna():
        study = optuna.create_study(direction="maximize")
    seen: set[Candidate] = set()

    def propose() -> dict[Candidate, optuna.Trial]:
        for repeats in range(_MOST_REPEATS):
            study.sampler = blind if repeats else guided
            asked = study.ask()
            candidate = base.with_values({each.path: _suggest(asked, each) for each in ranges})
            if candidate not in seen:
                seen.add(candidate)
                return {candidate: asked}
            study.tell(asked, state=TrialState.FAIL)
        return {}

    while len(seen) < most:
        proposed: dict[Candidate, optuna.Trial] = {}
        for _ in range(min(_ROUND if seen else _RANDOM_TRIALS, most - len(seen))):
            proposed |= propose()
        if not proposed:
            return
        yield list(proposed)
        for candidate, asked in proposed.items():
            score = trials[candidate].validation
            study.tell(asked, score.balanced_accuracy if score else 0.0)


def _suggest(trial: optuna.Trial, within: Range) -> Any:
    if within.listed:
        return trial.suggest_categorical(within.path, within.values)
    low, high = within.values[0], within.values[-1]
    if within.declared.kind is int:
        return trial.suggest_int(within.path, low, high, log=within.log)
    value = trial.suggest_float(within.path, low, high, log=within.log)
    return min(max(tidy(within.declared, value), low), high)

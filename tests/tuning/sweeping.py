from contextlib import closing

from kdviewer.tuning import api


def sweep_steps(data, plan, executor, study):
    with closing(api.tuner_for(data, plan, executor, study)) as tuner:
        yield from api.sweep_steps(tuner, plan)

import os
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from kdviewer.tuning.executors.worker import Worker, WorkerDiedError


def test_a_worker_streams_fails_dies_and_stops():
    with closing(Worker()) as worker:
        before = set(psutil.Process().children())
        assert [step for step in worker.stream(partial(range, 1, 4)) if step] == [1, 2, 3]
        with pytest.raises(ValueError, match="invalid literal"):
            list(worker.stream(partial(int, "x")))
        with pytest.raises(WorkerDiedError, match="status 7"):
            list(worker.stream(partial(os._exit, 7)))

        endless = worker.stream(partial(time.sleep, 3600))
        assert next(endless) is None
        [child] = set(psutil.Process().children()) - before
        endless.close()
        assert not child.is_running()

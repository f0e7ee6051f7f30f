import errno
import os
import signal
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


def test_ctrl_c_is_left_to_the_parent():
    with closing(Worker()) as worker:
        assert not any(worker.stream(partial(map, signal.raise_signal, [signal.SIGINT])))


def test_a_pipe_that_is_dead_in_the_manner_of_windows_is_a_death(monkeypatch):
    def send_to_the_dead(pipe, message):
        pipe.close()
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("kdviewer.tuning.executors.worker._send", send_to_the_dead)
    with closing(Worker()) as worker, pytest.raises(WorkerDiedError):
        list(worker.stream(list))


def test_a_jobs_own_oserror_is_reported(tmp_path):
    with closing(Worker()) as worker, pytest.raises(FileNotFoundError):
        list(worker.stream(partial(os.listdir, tmp_path / "missing")))

"""A real scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import closing
from dataclasses import replace

import pytest

from kdviewer.errors import InputError
from kdviewer.params.tuning import Budget
from kdviewer.tuning.executors.choice import open_executor
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import Sweep
from tests.tuning.sweeping import sweep_steps

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The scheduler's address and process, and the workers' processes by name."""
    file, processes = tmp_path / "scheduler.json", []
    monkeypatch.setattr("kdviewer.tuning.executors.cluster.CONNECT_SECONDS", 3)

    def start(program, *arguments):
        common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *common, *arguments]
        processes.append(subprocess.Popen([*command, "--scheduler-file", file], cwd=tmp_path))
        return processes[-1]

    try:
        with monkeypatch.context() as patch:
            patch.setenv("KDVIEWER_CACHE", str(tmp_path / "their cache"))
            patch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
            scheduler = start("scheduler", "--port", "0")
            workers = {n: start("worker", "--no-nanny", "--nthreads=1", "--name", n) for n in "ab"}
        with distributed.Client(scheduler_file=file, set_as_default=False, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], scheduler, workers
    finally:
        for process in processes:
            process.kill()
            process.wait()


def outcomes(trials):
    return [(t.setting, t.validation.predicted, t.test and t.test.predicted) for t in trials]


def test_a_cluster_that_loses_a_worker_gives_the_same_results(
    cluster, load, base, executor, tmp_path
):
    (address, scheduler, workers), data = cluster, load()
    search = Sweep(base, (Range.parse("gradient.gamma=0.1:50:log"),), Budget(trials=10))
    here = deque(sweep_steps(data, search, executor, tmp_path / "here.db"), maxlen=1)[0].trials

    with (
        open_executor(address) as remote,
        distributed.Client(address, set_as_default=False) as client,
    ):
        for update in sweep_steps(data, search, remote, tmp_path / "there.db"):
            if len(workers) == 2 and update.trials:
                # A busy worker if there is one, since its trial must then be run again.
                tasks = client.processing()
                lost = max(tasks, key=lambda worker: len(tasks[worker]))
                workers.pop(client.scheduler_info()["workers"][lost]["name"]).kill()
        assert len(workers) == 1
        assert outcomes(update.trials) == outcomes(here)

        other = replace(data, folder=replace(data.folder, labels=data.folder.labels[::-1]))
        with pytest.raises(InputError, match="has other images"):
            list(sweep_steps(other, Sweep(base), remote, None))

        long = Sweep(base, (Range.parse("gradient.gamma=1:99:99"),))
        with closing(sweep_steps(data, long, remote, None)) as updates:
            next(update for update in updates if update.trials)
        while any(client.processing().values()):
            time.sleep(0.05)

        updates = sweep_steps(data, long, remote, None)
        next(update for update in updates if "Dask" in update.stage)
        scheduler.kill()
        with pytest.raises(InputError, match="was lost"):
            list(updates)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("kdviewer.tuning.executors.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"answers at {address}"), open_executor(address):
            pass

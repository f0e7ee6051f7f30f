"""A real scheduler and worker processes, on loopback."""

import json
import re
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from tiny_sets import QUICK, QUICK_FLAGS, write_table

import kdviewer as kd
from kdviewer.cli import main
from kdviewer.core.threads import one_blas_thread
from kdviewer.errors import InputError
from kdviewer.params.tuning import Budget
from kdviewer.tuning.executors.choice import open_executor
from kdviewer.tuning.ranges import Range
from kdviewer.tuning.sweeps import Sweep
from tests.tuning.sweeping import sweep_steps

distributed = pytest.importorskip("distributed")


MANUAL = (Path(__file__).parents[2] / "docs" / "tuning.md").read_text("utf-8")


@pytest.fixture
def start_cluster(tmp_path, monkeypatch):
    """Runs the manual's commands on a free port, with further flags for each worker."""
    file, processes = tmp_path / "scheduler.json", []
    (home := tmp_path / "their home").mkdir()
    monkeypatch.setattr("kdviewer.tuning.executors.cluster.CONNECT_SECONDS", 3)

    def start(program, *arguments):
        [flags] = re.findall(rf"^dask {program} .*?(--.*)", MANUAL, re.MULTILINE)
        command = [sys.executable, "-m", "dask", program, *flags.split(), *arguments]
        processes.append(subprocess.Popen([*command, "--scheduler-file", file], cwd=home))
        return processes[-1]

    def start_all(**flags):
        """The scheduler's address and process, and the workers' processes by name."""
        with monkeypatch.context() as patch:
            patch.setenv("KDVIEWER_CACHE", str(home / "cache"))
            patch.setenv("DASK_TEMPORARY_DIRECTORY", str(home))
            scheduler = start("scheduler", "--port", "0")
            workers = {name: start("worker", "--name", name, *own) for name, own in flags.items()}
        with distributed.Client(scheduler_file=file, set_as_default=False, timeout=300) as client:
            client.wait_for_workers(len(workers), timeout=300)
        return json.loads(file.read_text())["address"], scheduler, workers

    yield start_all
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(process.pid).children(True) if process.poll() is None else []
            process.kill()
            for child in children:
                child.kill()
        process.wait()


def outcomes(trials):
    return [(t.setting, t.validation.predicted, t.test and t.test.predicted) for t in trials]


def test_a_cluster_that_loses_a_worker_gives_the_same_results(
    start_cluster, load, base, executor, tmp_path
):
    (address, scheduler, workers), data = start_cluster(a=["--no-nanny"], b=["--no-nanny"]), load()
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


def test_the_manuals_worker_has_all_the_cores_and_memory(start_cluster, load):
    def report_threads(folder):
        with one_blas_thread() as n_threads:
            raise RuntimeError(n_threads)

    address, _, _ = start_cluster(only=[])
    with open_executor(address) as remote:
        *_, ended = remote.run(load().folder, [report_threads])
    with distributed.Client(address, set_as_default=False) as client:
        [worker] = client.scheduler_info()["workers"].values()

    assert ended.outcome.args == (pytest.importorskip("dask.system").CPU_COUNT,)
    assert worker["memory_limit"] == distributed.system.MEMORY_LIMIT


def test_a_table_and_groups_give_the_same_results_on_a_cluster(
    start_cluster, folder, tmp_path, monkeypatch, capsys
):
    address, _, _ = start_cluster(only=[])
    monkeypatch.chdir(tmp_path)  # The workers are elsewhere, and the paths are relative.
    table, pattern = write_table(folder, Path("labels.csv")), r"(\d)\.png"
    options = {"labels": table, "groups": pattern, "splits": 2, "params": QUICK}
    vary = {"gradient.gamma": [1, 5]}

    here = kd.sweep(folder.name, vary=vary, study="here.db", **options)
    there = kd.sweep(folder.name, vary=vary, study="there.db", scheduler=address, **options)
    flags = ["--labels", str(table), "--groups", pattern, "--splits=2", "--scheduler", address]
    main(["sweep", folder.name, "--vary", "gradient.gamma=1,5", "--json", *flags, *QUICK_FLAGS])

    assert outcomes(there) == outcomes(here)
    assert [t.validation.interval for t in there] == [t.validation.interval for t in here]
    printed = json.loads(capsys.readouterr().out)
    assert [t["balanced_accuracy"] for t in printed] == [
        t.validation.balanced_accuracy for t in here
    ]
    [rows] = [trial["predictions"] for trial in printed if trial["best"]]
    assert {row["label"] for row in rows} == {"FLAT", "RISING", "STEEP"}
    tested = [Path(row["path"]).name for row in rows if row["part"] == "test"]
    assert {tested.count(name) for name in tested} == {3}  # A group has one image of each class.


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("kdviewer.tuning.executors.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"answers at {address}"), open_executor(address):
            pass

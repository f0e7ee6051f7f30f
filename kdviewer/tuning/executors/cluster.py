"""Jobs on an existing Dask cluster, whose workers see the images at the same path."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from dask.system import CPU_COUNT
from distributed import Client, get_client, get_worker
from distributed.comm import get_address_host
from threadpoolctl import threadpool_limits

from kdviewer.errors import InputError
from kdviewer.io.dataset.dataset import Dataset, OtherImagesError
from kdviewer.lab.disk_cache import cache_key
from kdviewer.progress import Progress, finish
from kdviewer.tuning.data import reading_steps
from kdviewer.tuning.executors.base import Ended, Events, Job
from kdviewer.tuning.executors.worker import HEARTBEAT_SECONDS
from kdviewer.tuning.trials import Score

CONNECT_SECONDS = 10


class ClusterExecutor:
    """The scheduler itself gives a lost worker's jobs to another."""

    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None

    def run(self, folder: Dataset, jobs: Sequence[Job]) -> Events:
        shared = folder.root, folder.named_table, folder.grouping, folder.digest, cache_key()
        waiting = {}
        try:
            for place, job in enumerate(jobs):
                waiting[self._client.submit(_run, job, *shared, pure=False, priority=-place)] = (
                    place
                )
            while waiting:
                time.sleep(HEARTBEAT_SECONDS)
                count = len(self._client.nthreads())
                running = f"Running on {count} Dask worker{'s' * (count > 1)}"
                yield Progress(running if count else "Waiting for a Dask worker", 0, 0)
                for future in [future for future in waiting if future.done()]:
                    yield Ended(waiting.pop(future), future.exception() or future.result())
        except Exception as error:  # A broken connection takes many forms.
            raise InputError(
                f"The scheduler at {self._address} was lost, but no finished trial: {error}"
            ) from error
        finally:
            for future in waiting:
                future.release()

    def close(self) -> None:
        self._client.close()


def _run(
    job: Job, root: Path, labels: Path | None, grouping: str, digest: str, code: str
) -> Score | None:
    worker = get_worker()
    if code != cache_key():
        raise OtherImagesError(f"The worker {worker.address} has another version of kdviewer.")
    with _share_of_cores(worker.address) if worker.nanny else nullcontext():
        try:
            folder = finish(reading_steps(root, labels, grouping))
        except InputError as error:
            raise OtherImagesError(
                f"The worker {worker.address} lacks the images. {error}"
            ) from None
        if folder.digest != digest:
            raise OtherImagesError(f"The worker {worker.address} has other images in {root}.")
        task = worker.state.tasks[worker.get_current_task()]
        for step in job(folder):
            if isinstance(step, Score):
                return step
            if task.state == "cancelled":  # Dask marks a running task, but cannot interrupt it.
                break
    return None


@contextmanager
def _share_of_cores(address: str) -> Iterator[None]:
    """A nanny holds its worker to one core. A job gets its share of all the machine's instead."""
    host, slots = get_address_host(address), get_client().nthreads()
    n_jobs = sum(count for other, count in slots.items() if get_address_host(other) == host)
    share = max(1, CPU_COUNT // max(1, n_jobs))
    held = os.environ.get("OMP_NUM_THREADS", "1")
    os.environ["OMP_NUM_THREADS"] = str(share)  # This decides where threadpoolctl sees no BLAS.
    try:
        with threadpool_limits(share):
            yield
    finally:
        os.environ["OMP_NUM_THREADS"] = held

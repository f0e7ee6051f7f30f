import itertools
import threading

import pytest
from PyQt6.QtCore import QObject

from kdviewer.errors import InputError
from kdviewer.gui.runner import Runner, explain_failure
from kdviewer.progress import check_stop


@pytest.fixture
def runner(qapp):
    parent = QObject()
    yield (made := Runner(parent))
    made.close()


def test_an_overtaken_job_delivers_its_step_and_waiting_jobs_are_skipped(runner, qtbot):
    runner._handover.setInterval(10**6)  # However slow the machine, the step ends in time.
    started, release, results = threading.Event(), threading.Event(), []

    def slow():
        started.set()
        release.wait()
        yield from ["first step", "second step"]

    runner.submit(slow, results.append, pytest.fail)
    started.wait()
    for name in "skipped", "newest":
        runner.call(name.__str__, results.append, pytest.fail)
    release.set()

    qtbot.waitUntil(lambda: not runner.busy)
    assert results == ["first step", "newest"]


def test_work_runs_off_the_gui_thread_and_answers_on_it(runner, qtbot):
    threads = []

    runner.call(
        threading.get_ident,
        lambda worker: threads.extend([worker, threading.get_ident()]),
        pytest.fail,
    )

    qtbot.waitUntil(lambda: not runner.busy)
    assert threads[0] != threads[1] == threading.get_ident()


def test_nothing_is_heard_from_a_cancelled_job(runner, qtbot, qapp):
    results = []
    runner.submit(
        itertools.count, lambda count: (results.append(count), runner.cancel()), pytest.fail
    )

    qtbot.waitUntil(lambda: bool(results))
    runner.close()
    qapp.processEvents()

    assert (results, runner.busy) == ([0], False)


def test_only_users_mistakes_are_explained():
    assert explain_failure(InputError("Too small.")) == "Too small."
    with pytest.raises(KeyError):
        explain_failure(KeyError("a bug"))


@pytest.mark.parametrize("cancelled", [True, False])
def test_a_step_that_cannot_be_stopped_does_not_hold_up_the_next_job(cancelled, runner, qtbot):
    started, release, results = threading.Event(), threading.Event(), []
    runner.call(lambda: (started.set(), release.wait()), results.append, pytest.fail)
    started.wait()

    if cancelled:
        runner.cancel()
    runner.call("next".__str__, results.append, pytest.fail)

    qtbot.waitUntil(lambda: not runner.busy)
    release.set()
    runner.close(wait=True)
    qtbot.wait(1)
    assert results == ["next"]


def test_a_replaced_job_is_stopped_within_its_step(runner, qtbot):
    started, ended = threading.Event(), threading.Event()

    def endless():
        started.set()
        try:
            while True:
                check_stop()
        finally:
            ended.set()

    runner.call(endless, pytest.fail, pytest.fail)
    started.wait()
    runner.call(tuple, id, pytest.fail)

    qtbot.waitUntil(lambda: not runner.busy)
    assert ended.wait(300)


def test_a_job_never_runs_far_ahead_of_the_window(runner, qtbot):
    made, leads = [], []

    def count():
        for number in range(500):
            made.append(number)
            yield number

    runner.submit(count, lambda number: leads.append(made[-1] - number), pytest.fail)

    qtbot.waitUntil(lambda: not runner.busy)
    assert len(leads) == 500
    assert max(leads) <= 8

import threading

import pytest
import scipy.linalg  # noqa: F401  (it brings a second BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from kdviewer.core import threads
from kdviewer.core.threads import one_blas_thread, parallel_map, parallel_stream
from kdviewer.progress import Cancellation, Stopped, check_stop


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


needs_blas = pytest.mark.skipif(not blas_threads(), reason="threadpoolctl sees no BLAS")


@needs_blas
@pytest.mark.parametrize("spread", [parallel_map, parallel_stream])
def test_order_is_kept_and_blas_is_left_as_it_was_found(spread):
    assert list(spread(str, range(100))) == list(map(str, range(100)))
    with threadpool_limits(2):
        assert list(spread(blas_threads, range(4))) == [{1}] * 4
        with pytest.raises(ZeroDivisionError):
            list(spread(lambda x: 1 / x, range(-5, 5)))
        assert blas_threads() == {2}


@needs_blas
@pytest.mark.parametrize("spread", [parallel_map, parallel_stream])
def test_the_callers_limit_holds(spread):
    with threadpool_limits(1):
        assert len(set(spread(lambda _: threading.get_ident(), range(200)))) == 1


@needs_blas
def test_a_stream_reads_only_a_little_ahead():
    source = iter(range(10**6))

    with threadpool_limits(2):
        assert next(parallel_stream(str, source)) == "0"

    assert next(source) < 20


@needs_blas
def test_any_thread_can_hold_blas_to_one():
    before, seen = blas_threads(), []
    parallel_map(str, range(4))
    other = threading.Thread(target=lambda: seen.extend(parallel_map(blas_threads, range(4))))

    other.start()
    other.join()

    assert (seen, blas_threads()) == ([{1}] * 4, before)


@pytest.mark.parametrize("spread", [parallel_map, parallel_stream])
def test_stopped_work_ends_before_its_next_item_even_when_nested(spread):
    stop, done = Cancellation(), []

    def inner(item):
        done.append(item)
        stop.ask()

    with threadpool_limits(2), stop.heeded(), pytest.raises(Stopped):
        list(spread(lambda _: list(spread(inner, range(100))), range(100)))

    assert done in ([0], [0, 0])
    assert list(spread(str, range(2))) == ["0", "1"]


def test_ctrl_c_ends_the_items_on_other_threads():
    started, ended = threading.Event(), threading.Event()

    def work(_):
        if threading.current_thread() is threading.main_thread():
            started.wait()
            raise KeyboardInterrupt
        try:
            while True:
                started.set()
                check_stop()
        finally:
            ended.set()

    with threadpool_limits(2), pytest.raises(KeyboardInterrupt):
        parallel_map(work, range(2))

    assert ended.wait(300)


@pytest.mark.parametrize(("asked", "expected"), [("1", 1), ("3", 3), ("", 8), ("0", 8)])
def test_omp_num_threads_holds_with_apples_accelerate(asked, expected, monkeypatch):
    monkeypatch.setattr(threads, "_blas_libraries", lambda _: [])
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)

    with one_blas_thread() as n_threads:
        assert n_threads == expected

"""Stopping from end to end: in the core's loops, in commands, and when the window closes."""

import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from kdviewer.core.sparse import omp
from kdviewer.errors import InputError
from kdviewer.io.formats import write_csv
from kdviewer.pages.catalog import finished_frame, load_page
from kdviewer.progress import Cancellation, Stopped
from kdviewer.workspace.state import State

# A write that is under way, in a call that heeds neither a stop nor Ctrl-C
_STUCK = """
import hashlib, signal, sys, threading
from kdviewer.io.writing import atomic_write

def stuck(then):
    with atomic_write(sys.argv[1]) as file:
        file.write(b"half")
        threading.Timer(0.5, then).start()
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""
_INTERRUPTED = """
from kdviewer import cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
cli.app.command(lambda: stuck(lambda: signal.raise_signal(signal.SIGINT)), name="stuck")
cli.main(["stuck"])
"""
_CLOSED = """
from kdviewer.gui import app
application = app.start_qt()
from PyQt6.QtCore import QMetaObject
from kdviewer.gui.shell.window import Window

def begin(window, *_):
    close = lambda: QMetaObject.invokeMethod(application, "quit")
    window.exports.runner.call(lambda: stuck(close), id, id)

Window.begin = begin
app.run(None, page="kernels")
"""


@pytest.mark.parametrize(
    ("script", "status"), [(_INTERRUPTED, 130), (_CLOSED, 0)], ids=["ctrl-c", "window"]
)
def test_the_process_ends_though_a_call_does_not_and_no_file_is_harmed(script, status, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (path := folder / "result").write_text("earlier")

    ended = subprocess.run([sys.executable, "-c", _STUCK + script, path], timeout=300, check=False)

    assert ended.returncode == status
    assert [each.read_text() for each in folder.iterdir()] == ["earlier"]


def test_costly_signals_are_coded_a_few_at_a_time_with_the_same_result(monkeypatch):
    random = np.random.default_rng(0)
    pursuit = omp.BatchOmp(omp.unit_rows(random.standard_normal((64, 32))))
    signals, stop, counts = random.standard_normal((50, 32)), Cancellation(), []
    whole = pursuit.encode(signals, 8, tol=10).reconstruct(pursuit.atoms)
    monkeypatch.setattr(omp, "_PIECE", 4 * omp.pursuit_cost(64, 0, 8))

    assert np.array_equal(pursuit.encode(signals, 8, tol=10).reconstruct(pursuit.atoms), whole)
    monkeypatch.setattr(pursuit, "_pursue", lambda part, *_: (counts.append(len(part)), stop.ask()))
    with threadpool_limits(1), stop.heeded(), pytest.raises(Stopped):
        pursuit.encode(signals, 8)
    assert sum(counts) <= 4


def test_a_table_is_written_row_by_row_and_can_be_stopped(tmp_path):
    stop, sizes = Cancellation(), []
    (folder := tmp_path / "out").mkdir()

    def rows():
        yield from [["text"]] * 50_000
        sizes.extend(each.stat().st_size for each in folder.iterdir())
        stop.ask()
        yield ["more"]

    with stop.heeded(), pytest.raises(Stopped):
        write_csv(folder / "table.csv", ["Name"], rows())

    assert sizes[0] > 100_000
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("page", "values", "advice"),
    [
        (
            "dictionary",
            {"dictionary.patch_size": 32, "dictionary.n_atoms": 1024, "dictionary.n_nonzero": 1024},
            "Lower Training sparsity",
        ),
        ("dictionary", {"dictionary.n_atoms": 16_384}, "Lower Atoms"),
        ("hkdes", {"words.count": 5000}, "Lower Words"),
    ],
)
def test_a_page_refuses_endless_work_and_says_what_to_lower(page, values, advice):
    with pytest.raises(InputError, match=advice):
        finished_frame(load_page(page), State(page=page).with_values(values).page_inputs)

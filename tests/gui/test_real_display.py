"""The installed command, on an X server, driven from outside."""

import os
import shutil
import subprocess
import sys
import time

import pytest

import kdviewer as kd
from kdviewer.workspace.file import read_settings

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
KDVIEWER = [sys.executable, "-m", "kdviewer"]


def environment(**values):
    unwanted = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    return {name: value for name, value in os.environ.items() if name not in unwanted} | values


@pytest.fixture
def desktop(tmp_path):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-noreset"],
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield environment(
            DISPLAY=f":{server.stdout.readline().strip()}", KDVIEWER_STATE=str(tmp_path)
        )
        server.terminate()


def xdotool(desktop, command):
    subprocess.run(["xdotool", *command.split()], env=desktop, check=True, timeout=120)


def test_work_comes_back_after_a_kill_and_quitting_is_clean(desktop, tmp_path):
    with subprocess.Popen([*KDVIEWER, "show", "--page", "kernels"], env=desktop) as first:
        try:
            xdotool(desktop, "search --sync --onlyvisible --name Untitled windowfocus --sync")
            for _ in range(200):  # Until the page has loaded, and the click on its slider is kept
                xdotool(desktop, "mousemove 1320 188 click 1")
                time.sleep(0.3)
                if copies := list(tmp_path.rglob("*.kdv")):
                    break
        finally:
            first.kill()
    kept = read_settings(copies[0])
    assert kept.gradient.gamma > 5

    with subprocess.Popen(KDVIEWER, env=desktop, stderr=subprocess.PIPE, cwd=tmp_path) as second:
        try:
            for title, keys in (
                (r"Untitled\*", "ctrl+s"),
                ("Save.workspace", "Return"),
                ("astronaut.kdv", "ctrl+q"),
            ):
                xdotool(desktop, f"search --sync --onlyvisible --name {title} windowfocus --sync")
                xdotool(desktop, f"sleep 0.3 key {keys}")
            assert second.wait(120) == 0
        finally:
            second.kill()
        assert b"Traceback" not in second.stderr.read()
    assert list(tmp_path.rglob("*.kdv")) == [tmp_path / "astronaut.kdv"]
    assert read_settings(tmp_path / "astronaut.kdv") == kept


def test_with_no_display_render_is_named():
    command = [*KDVIEWER, kd.photo_path()]

    ended = subprocess.run(command, env=environment(), capture_output=True, text=True)

    assert ended.returncode == 1
    assert "no display" in ended.stderr
    assert "kdviewer render" in ended.stderr

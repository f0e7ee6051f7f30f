"""Copied commands, as the shells of Windows read them."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from kdviewer.features.params import MethodParams
from kdviewer.params.tuning import Holdout
from kdviewer.tuning.commands import experiment_command, windows_line

POWERSHELL = shutil.which("powershell") or shutil.which("pwsh")
FOR_BOTH = ["E:/", "C:/R&D (old)/Bo's; #1", "a=1,2", "@x", r"--groups=^p(\d+)|x", "50%"]
FOR_POWERSHELL = ["C:/$data/Bo's", "a`b", "%PATH%", "“new” & ‘old’"]


@pytest.fixture
def echo(tmp_path, monkeypatch):
    """The words of a command that prints its arguments."""
    (tmp_path / "echo.py").write_text("import sys; print(ascii(sys.argv[1:]))")
    monkeypatch.chdir(tmp_path)
    folder, program = os.path.split(sys.executable)
    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    return [program, "echo.py"]


def test_a_drive_does_not_end_in_a_backslash():
    folder = SimpleNamespace(root=PureWindowsPath("E:\\"), named_table=None)
    data = SimpleNamespace(folder=folder, holdout=Holdout())

    command = experiment_command(data, "size", MethodParams())

    assert command == "kdviewer sweep E:/ --experiment size"


def test_only_a_word_that_a_shell_would_expand_makes_the_line_powershells():
    assert windows_line(["kdviewer", "C:/R&D", "a=1,2"]) == 'kdviewer "C:/R&D" "a=1,2"'
    assert windows_line(["kdviewer", "$Bo's"]) == "& kdviewer '$Bo''s'"
    assert windows_line(["kdviewer", "1%", "2%"]) == "& kdviewer '1%' '2%'"


@pytest.mark.skipif(not POWERSHELL, reason="needs PowerShell")
@pytest.mark.parametrize("words", [FOR_BOTH, FOR_BOTH + FOR_POWERSHELL])
def test_powershell_hands_over_every_word(echo, words, tmp_path):
    if not subprocess.check_output([POWERSHELL, "-NoProfile", "-Command", "1"]):
        pytest.skip("Wine's PowerShell is a stub")
    (script := tmp_path / "line.ps1").write_text(windows_line([*echo, *words]), "utf-8-sig")
    command = [POWERSHELL, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", script]

    assert ast.literal_eval(subprocess.check_output(command, text=True)) == words


@pytest.mark.skipif(os.name != "nt", reason="needs cmd")
def test_cmd_hands_over_every_word(echo):
    printed = subprocess.check_output(windows_line([*echo, *FOR_BOTH]), shell=True, text=True)

    assert ast.literal_eval(printed) == FOR_BOTH

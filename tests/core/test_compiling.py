import os
import subprocess
import sys
from pathlib import Path

import pytest

import kdviewer

FILES = {
    "__init__.py": '"""A package."""',
    "constants.py": "STEP = 1",
    "helpers.py": "import numba\nfrom own.constants import STEP\n"
    "step = numba.njit(lambda x: x + STEP)",
    "loops.py": "from kdviewer.core.compiling import compiled\nfrom own import helpers\n"
    "@compiled()\ndef advance(x):\n    return helpers.step(x)",
    "window.py": "TITLE = 'a'",
}
PROGRAM = """
import own.window
from own.loops import advance
print(advance(1), advance(0.5), advance.stats.cache_hits.total())
"""


@pytest.fixture
def package(tmp_path):
    (tmp_path / "own").mkdir()
    for name, source in FILES.items():
        (tmp_path / "own" / name).write_text(source)
    return tmp_path / "own"


def run(package, **variables):
    """Two results, and how many of their kernels came from the cache."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **variables}
    command = [sys.executable, "-B", "-c", PROGRAM]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


def test_only_edits_to_what_a_kernel_imports_compile_it_again(package):
    assert run(package) == "2 1.5 0"
    (package / "window.py").write_text("TITLE = 'b'")
    assert run(package) == "2 1.5 2"
    (package / "constants.py").write_text("STEP = 2")
    assert run(package) == "3 2.5 0"


def test_damaged_machine_code_is_compiled_again(package):
    run(package)
    cut, zeroed = package.glob("__pycache__/*.nb*")
    cut.write_bytes(cut.read_bytes()[:-4])
    content = zeroed.read_bytes()
    zeroed.write_bytes(content[:500] + bytes(500) + content[1000:])

    assert run(package) == "2 1.5 0"
    assert run(package) == "2 1.5 2"


def test_kernels_run_where_nothing_can_be_written(package):
    (blocked := package / "__pycache__").touch()

    assert run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "2 1.5 0"


def test_no_kernel_uses_numbas_own_cache():
    sources = Path(kdviewer.__file__).parent.rglob("*.py")

    assert [p.name for p in sources if b"cache=True" in p.read_bytes()] == ["compiling.py"]

import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HOMES = {"kdviewer": "kdviewer", "assets": "kdviewer/assets", "sample_data": "kdviewer/sample_data"}


def test_the_wheel_holds_every_file_and_finds_its_samples_and_manual(tmp_path):
    # Building from a copy keeps an earlier build's leftovers out.
    source = tmp_path / "source"
    for folder in *HOMES, "docs":
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    expected = {
        f"{home}/{path.relative_to(source / folder).as_posix()}"
        for folder, home in HOMES.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    manual = (path for path in (source / "docs").rglob("*") if path.suffix in (".md", ".png"))
    expected |= {f"kdviewer/{path.relative_to(source).as_posix()}" for path in manual}

    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, source], check=True)

    installed = tmp_path / "installed"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(installed)
    code = "from kdviewer.io.samples import photo_path; print(photo_path())"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=installed, text=True)
    assert Path(found.strip()).samefile(installed / "kdviewer/sample_data/photos/astronaut.png")
    code = "from kdviewer.gui.manual.text import MANUAL; print(MANUAL)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=installed, text=True)
    assert Path(found.strip()).samefile(installed / "kdviewer/docs")


@pytest.mark.skipif(not shutil.which("readelf") or sys.platform != "linux", reason="reads ELF")
def test_set_up_knows_every_system_library_that_qt_links_to():
    import PyQt6

    qt = Path(PyQt6.__file__).parent / "Qt6"
    modules = "Core", "Gui", "Widgets", "Svg", "DBus", "OpenGL", "XcbQpa", "WaylandClient"
    files = [qt / f"lib/libQt6{module}.so.6" for module in modules]
    files.append(qt / "plugins/platforms/libqxcb.so")
    listing = subprocess.check_output(["readelf", "--dynamic", *files], text=True)
    linked = set(re.findall(r"\(NEEDED\).*\[(lib.*)\]", listing))

    bundled = {path.name for path in (qt / "lib").iterdir()}
    installed = set(runpy.run_path(str(ROOT / ".ci/prepare.py"))["LIBRARIES"].values())
    rest = {name.split(".")[0] for name in linked - bundled - installed}
    # These come with every system, or with a package that is installed.
    assert rest <= {
        "libc",
        "libm",
        "libdl",
        "librt",
        "libpthread",
        "libgcc_s",
        "libstdc++",
        "libz",
        "libxcb",
        "libgthread-2",
    }

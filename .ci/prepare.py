"""Set up what the Makefile needs: `python3 .ci/prepare.py [dev | bench | system]`.

On Debian and Ubuntu it installs missing system packages. Everywhere it installs the project, with
the named extra, into .venv. With nothing to do it is silent and quick. `system` stops before .venv.
"""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
FONTS = Path("/usr/share/fonts")
OLDEST_PYTHON = (3, 11)

# What the PyQt6 wheel's libraries and its X11 and Wayland plugins link to, by Debian package.
LIBRARIES = {
    "libdbus-1-3": "libdbus-1.so.3",
    "libegl1": "libEGL.so.1",
    "libfontconfig1": "libfontconfig.so.1",
    "libfreetype6": "libfreetype.so.6",
    "libgl1": "libGL.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
    "libwayland-client0": "libwayland-client.so.0",
    "libwayland-cursor0": "libwayland-cursor.so.0",
    "libx11-6": "libX11.so.6",
    "libx11-xcb1": "libX11-xcb.so.1",
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-image0": "libxcb-image.so.0",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-randr0": "libxcb-randr.so.0",
    "libxcb-render-util0": "libxcb-render-util.so.0",
    "libxcb-render0": "libxcb-render.so.0",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-shm0": "libxcb-shm.so.0",
    "libxcb-sync1": "libxcb-sync.so.1",
    "libxcb-util1": "libxcb-util.so.1",
    "libxcb-xfixes0": "libxcb-xfixes.so.0",
    "libxcb-xkb1": "libxcb-xkb.so.1",
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
    "libxkbcommon0": "libxkbcommon.so.0",
    "libzstd1": "libzstd.so.1",
}
# The tests drive a real window, and check exports in renderers other than Qt.
TEST_PROGRAMS = {
    "librsvg2-bin": "rsvg-convert",
    "poppler-utils": "pdftoppm",
    "xauth": "xauth",
    "xdotool": "xdotool",
    "xvfb": "Xvfb",
}


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_packages(extra: str) -> list:
    missing = [package for package, library in LIBRARIES.items() if not can_load(library)]
    if not any(FONTS.rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    if not has_environment() and not find_spec("ensurepip"):
        missing.append(f"python3.{sys.version_info.minor}-venv")
    if extra == "dev":
        missing += [package for package, name in TEST_PROGRAMS.items() if not shutil.which(name)]
    return missing


def install_packages(packages: list) -> None:
    """A failure is not the end: the window needs only some of these on any one desktop."""
    install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not sudo or shutil.which("sudo"):
        say(f"Installing system packages{' with sudo' if sudo else ''}: {' '.join(packages)}")
        run([*sudo, "apt-get", "update", "-qq"])
        if run([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *install]):
            return
    say(f"Some system packages are missing. As root, run: {shlex.join(install)}")


def has_environment() -> bool:
    return (VENV / "bin" / "python").exists() and (VENV / "bin" / "pip").exists()


def install_project(extra: str) -> None:
    if not has_environment():
        say("Creating the virtual environment .venv")
        if not run([sys.executable, "-m", "venv", "--clear", str(VENV)]):
            sys.exit("Could not create .venv.")
    # A copy of pyproject.toml records what is installed. Any extra includes the plain project.
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if any(record.read_bytes() == wanted for record in VENV.glob(f"installed-{extra}*.toml")):
        return
    target = f".[{extra}]" if extra else "."
    say(f"Installing Python packages into .venv: pip install -e {shlex.quote(target)}")
    if not run([str(VENV / "bin" / "python"), "-m", "pip", "install", "-q", "-e", target]):
        sys.exit("Could not install the Python packages.")
    (VENV / f"installed-{extra}.toml").write_bytes(wanted)


def run(command: list) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def say(message: str) -> None:
    print(message, flush=True)


def main(extra: str = "") -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"kdviewer needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
            "Name another one, as in: make run PYTHON=python3.12"
        )
    missing = missing_packages(extra) if Path("/etc/debian_version").exists() else []
    if missing:
        install_packages(missing)
    if extra != "system":
        install_project(extra)


if __name__ == "__main__":
    main(*sys.argv[1:])

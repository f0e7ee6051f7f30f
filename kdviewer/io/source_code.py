"""Digests of kdviewer's own source, which tell what other code has computed."""

import hashlib
from pathlib import Path

import kdviewer

_ROOT = Path(kdviewer.__file__).parent


def _digest(*patterns: str) -> str:
    paths = sorted((path for each in patterns for path in _ROOT.glob(each)), key=Path.as_posix)
    source = b"".join(map(Path.read_bytes, paths)).replace(b"\r\n", b"\n")
    return hashlib.sha256(source).hexdigest()[:32]


# Both are taken on import, since an upgrade may replace the files under a running program.
ALL_CODE = _digest("**/*.py")

# The job that scores a trial, and the layers below it. The window and the commands lie above.
SCORING_SOURCES = (
    *(f"{package}/**/*.py" for package in ("core", "features", "io", "lab", "params")),
    *("cache.py", "errors.py", "progress.py", "tuning/jobs.py", "tuning/trials.py"),
)
SCORING_CODE = _digest(*SCORING_SOURCES)

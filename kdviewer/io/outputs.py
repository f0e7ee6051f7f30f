"""Which files an output may replace unasked: only an earlier output of the same kind."""

import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.formats import npz_format
from kdviewer.io.writing import check_writable, refuse_overwriting

# As a PNG's Software, a PDF's Creator or an SVG's title
FIGURE_MARK, EVIDENCE_MARK = "kdviewer", "kdviewer evidence"
_HEAD = 4096  # Bytes


@dataclass(frozen=True)
class Output:
    name: str
    recognises: Callable[[Path], bool]

    def check(
        self,
        path: StrPath,
        inputs: Iterable[StrPath] = (),
        force: bool = False,
        flag: str = "--force",
    ) -> None:
        """Raise unless `path` can be written. Not even `force` replaces an input."""
        check_writable(path)
        refuse_overwriting(path, inputs)
        file = Path(path)
        if not force and file.exists() and file.stat().st_size and not self.recognises(file):
            raise InputError(
                f"{path} exists, and is not {self.name} that kdviewer wrote. "
                f"Name another file, or add {flag} to replace it."
            )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _has_header(pattern: str) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        first = _head(path).decode("utf-8-sig", "replace").partition("\n")[0]
        return re.fullmatch(pattern, first.strip()) is not None

    return recognises


def _has_mark(mark: str) -> Callable[[Path], bool]:
    chunk = b"Software\0" + mark.encode()
    spellings = (
        len(chunk).to_bytes(4) + b"tEXt" + chunk,
        f"<title>{mark}</title>".encode(),
        b"/Creator (\xfe\xff" + mark.encode("utf-16-be") + b")",
    )
    return lambda path: any(spelling in _head(path) for spelling in spellings)


def _holds_descriptors(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {re.sub(r"\d+", "", n) for n in archive.namelist()} == {
                "descriptors_.npy",
                "paths.npy",
            }
    except zipfile.BadZipFile:
        return False


MODEL = Output("a model", lambda path: npz_format(path) == "kdviewer model")
DICTIONARY = Output("a dictionary", lambda path: npz_format(path) == "kdviewer dictionary")
DESCRIPTORS = Output("a file of descriptors", _holds_descriptors)
RESULTS = Output("a table of results", _has_header("(part,)?path,split,truth,label,confidence"))
LABELS = Output("a table of labels", _has_header("path,label,confidence,unfamiliar(,.*)?"))
TRIALS = Output("a table of trials", _has_header("(.*,)?method,balanced_accuracy,std,seconds,.*"))
FIGURE = Output("a figure", _has_mark(FIGURE_MARK))
FIGURE_TABLE = Output(
    "a figure's data", _has_header("Series,.+,.+|Picture,Row,Column,.+|.*,.+,Value")
)
EVIDENCE = Output("a picture of evidence", _has_mark(EVIDENCE_MARK))

"""The decorator of every numba kernel, which keeps machine code on disk for as long as it is right.

numba's own `cache=True` watches only the kernel's file, although helpers and constants from other
files are compiled in. It also trusts what it reads, and fails where it cannot write.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import getsource, ismodule
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_DIGEST_BYTES = 32


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` with these options, cached and free of the GIL."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
        with suppress(RuntimeError, OSError):  # With no folder or no source, each run compiles.
            stored = FunctionCache(function)
            stored._cache_file = _CheckedFiles(
                stored.cache_path, stored._impl.filename_base, _source_digest(function.__module__)
            )
            dispatcher._cache = stored
        return dispatcher

    return decorate


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A file for each signature, which begins with a digest of its content and of the source.

    There is no index, in which two processes could give one file to different signatures.
    """

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((key, data))
        with suppress(OSError), self._open_for_write(self._path(key)) as file:
            file.write(self._digest(content) + content)

    def load(self, key: Any) -> Any:
        with suppress(OSError), open(self._path(key), "rb") as file:  # noqa: PTH123
            digest, content = file.read(_DIGEST_BYTES), file.read()
            if digest == self._digest(content):
                stored_key, data = pickle.loads(content)
                return data if stored_key == key else None
        return None

    def _path(self, key: Any) -> str:
        signature_and_processor = ascii(key[:2]).encode()
        number = int.from_bytes(hashlib.sha256(signature_and_processor).digest()[:5])
        return self._data_path(self._data_name(number))

    def _digest(self, content: bytes) -> bytes:
        return hashlib.sha256(self._source_stamp + numba.__version__.encode() + content).digest()


@cache
def _source_digest(module: str) -> bytes:
    """Of a module, and of all that it imports from its own package, however indirectly."""
    package, sources, waiting = module.partition(".")[0], {}, {module}
    while waiting:
        name = waiting.pop()
        sources[name] = getsource(sys.modules[name])
        imported = re.findall(r"^(?:from|import) ([\w.]+)", sources[name], re.MULTILINE)
        if not hasattr(sys.modules[name], "__path__"):  # A package gains modules as they load.
            imported += [
                each.__name__ for each in vars(sys.modules[name]).values() if ismodule(each)
            ]
        waiting |= {each for each in imported if each.startswith(f"{package}.")} - sources.keys()
    return hashlib.sha256(ascii(sorted(sources.items())).encode()).digest()

"""Kernel descriptors and hierarchical matching pursuit, in the style of scikit-learn."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `--help` and the first window wait for no heavy library.
_HOMES = {
    "InputError": "errors",
    "read_image": "io.image.files",
    "working_image": "io.image.sources",
    "to_grey": "estimators.images",
    "to_rgb": "estimators.images",
    "sample_patches": "estimators.images",
    "photo_path": "io.samples",
    "set_path": "io.samples",
    "finite_kernel": "core.kdes.finite",
    "worst_error": "core.kdes.finite",
    "KernelDescriptor": "estimators.descriptor",
    "EMK": "estimators.emk",
    "HierarchicalDescriptor": "estimators.hierarchy",
    "PixelAttribute": "core.kdes.attributes",
    "sweep": "tuning.api",
    "read_trials": "tuning.study",
    "omp": "estimators.sparse",
    "KSVD": "estimators.sparse",
    "HMP": "estimators.hmp",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kdviewer' has no attribute {name!r}")
    return getattr(import_module(f"kdviewer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

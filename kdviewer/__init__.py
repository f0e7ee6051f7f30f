"""Kernel descriptors and hierarchical matching pursuit, in the style of scikit-learn."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `--help` waits for no heavy library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Dictionaries of atoms as files."""

from dataclasses import dataclass

import numpy as np

from kdviewer.core.arrays import Floats
from kdviewer.errors import InputError
from kdviewer.io import StrPath
from kdviewer.io.formats import read_npz, write_npz
from kdviewer.params.sparse import MAX_ATOMS

FORMAT = "kdviewer dictionary"
VERSION = 1


@dataclass(frozen=True)
class StoredDictionary:
    """Unit atoms as rows. The other fields are None where they are not known."""

    atoms: Floats
    n_nonzero: int | None = None  # The sparsity it was trained for.
    patch_size: int | None = None  # With `channels`, for atoms that are square patches.
    channels: int | None = None

    def __post_init__(self) -> None:
        atoms = self.atoms
        if atoms.dtype != np.float32 or atoms.ndim != 2 or not atoms.size:
            raise InputError(f"atoms must be a float32 matrix, not {atoms.dtype} {atoms.shape}.")
        if len(atoms) > MAX_ATOMS:
            raise InputError(f"There are {len(atoms):,} atoms, and the limit is {MAX_ATOMS:,}.")
        if not np.allclose(np.einsum("ij,ij->i", atoms, atoms), 1, atol=1e-3):
            raise InputError("atoms must be finite and of unit length.")
        for name, value in self.description().items():
            if value is not None and (type(value) is not int or value < 1):
                raise InputError(f"{name} must be a whole number from 1, not {value!r:.60}.")
        size, channels = self.patch_size or 0, self.channels or 0
        if (size or channels) and (channels not in (1, 3) or size**2 * channels != atoms.shape[1]):
            raise InputError(
                f"Atoms of length {atoms.shape[1]} are not grey or RGB patches with "
                f"patch_size {self.patch_size} and channels {self.channels}."
            )

    def description(self) -> dict[str, int | None]:
        return {name: getattr(self, name) for name in _DESCRIPTION}


_DESCRIPTION = ("n_nonzero", "patch_size", "channels")


def write_dictionary(path: StrPath, dictionary: StoredDictionary) -> None:
    write_npz(path, FORMAT, VERSION, dictionary.description(), {"atoms": dictionary.atoms})


def read_dictionary(path: StrPath) -> StoredDictionary:
    description, arrays = read_npz(path, FORMAT, VERSION, max_bytes=2**30)
    try:
        if "atoms" not in arrays:
            raise InputError("It holds no atoms.")
        return StoredDictionary(arrays["atoms"], *map(description.get, _DESCRIPTION))
    except InputError as error:
        raise InputError(f"{path} is not a usable dictionary. {error}") from None

from pathlib import Path

import numpy as np
import pytest

from kdviewer.core.sparse.dct import dct_atoms
from kdviewer.errors import InputError
from kdviewer.io.dictionaries import FORMAT, VERSION, read_dictionary
from kdviewer.io.formats import write_npz

ATOMS = dct_atoms(6, 2, 3)


def test_the_stored_file_opens():
    stored = read_dictionary(Path(__file__).parents[1] / "stored" / "dictionary.npz")

    assert (stored.n_nonzero, stored.patch_size, stored.channels) == (2, 2, 3)
    np.testing.assert_allclose(stored.atoms, ATOMS, atol=1e-6)


@pytest.mark.parametrize(
    ("description", "arrays", "message"),
    [
        ({}, {}, "no atoms"),
        ({}, {"atoms": ATOMS[0]}, "float32 matrix"),
        ({}, {"atoms": ATOMS * 2}, "unit length"),
        ({}, {"atoms": ATOMS * np.nan}, "finite"),
        ({"n_nonzero": "3"}, {"atoms": ATOMS}, "n_nonzero must be"),
        ({"patch_size": 3, "channels": 1}, {"atoms": ATOMS}, "length 12 are not"),
        ({"patch_size": 2}, {"atoms": ATOMS}, "channels None"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, description, arrays, message):
    write_npz(tmp_path / "odd.npz", FORMAT, VERSION, description, arrays)

    with pytest.raises(InputError, match=f"odd.npz is not a usable dictionary.*{message}"):
        read_dictionary(tmp_path / "odd.npz")

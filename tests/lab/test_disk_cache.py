import errno
import os
from pathlib import Path

import numpy as np
import pytest
from folders import read_folder
from tiny_sets import QUICK, write_stripes

from kdviewer.errors import message_for
from kdviewer.features.params import MethodParams
from kdviewer.lab.disk_cache import DiskCache
from kdviewer.lab.training import training_steps
from kdviewer.progress import finish

DAMAGE = {
    "cut": lambda data: data[:-4],
    "emptied": lambda data: b"",
    "lengthened": lambda data: data + bytes(400),
    "zeroed": lambda data: bytes(len(data)),
    "half zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "flipped": lambda data: data[:-30] + bytes([data[-30] ^ 1]) + data[-29:],
}


@pytest.fixture
def cache(tmp_path):
    return DiskCache(tmp_path / "cache")


@pytest.fixture
def train(tmp_path, cache):
    folder, params = read_folder(write_stripes(tmp_path / "set")), MethodParams().updated(QUICK)

    def weights_and_stages():
        stages = set()
        steps = training_steps(folder, "kdes-g", params, cache=cache)
        return finish(steps, lambda step: stages.add(step.stage)).classifier.weights, stages

    return weights_and_stages


def damage_all(cache, damage):
    for path in cache.folder.iterdir():
        path.write_bytes(damage(path.read_bytes()))


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_entries_are_made_again(train, cache, damage):
    good, all_stages = train()
    damage_all(cache, damage)

    weights, stages = train()

    np.testing.assert_equal(weights, good)
    assert stages == all_stages
    assert "Encoding training images" in stages - train()[1]


def test_an_entry_under_another_name_is_not_served(cache):
    cache.keep("a", {"values": np.ones(3)})
    assert cache.arrays("a")["values"].sum() == 3
    (cache.folder / "a.npz").rename(cache.folder / "b.npz")

    assert cache.arrays("b") is None


def test_a_damaged_entry_that_windows_holds_open_is_worked_around(train, cache, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "The file is in use")

    good, _ = train()
    damage_all(cache, DAMAGE["half zeroed"])
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(Path, "unlink", refuse)

    np.testing.assert_equal(train()[0], good)


def test_an_entry_that_is_evicted_at_once_is_written_again(train, monkeypatch):
    evicted = set()

    def replace_and_evict(draft, target):
        os.replace(draft, target)  # noqa: PTH105
        if target not in evicted:
            evicted.add(target)
            target.unlink()
        return target

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_evict)
        weights, _ = train()

    np.testing.assert_equal(weights, train()[0])


def test_a_full_disk_is_explained_and_leaves_nothing(cache):
    with pytest.raises(OSError, match="full") as raised, cache.writing_features("a", 1, id):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert message_for(raised.value).startswith(f"{cache.folder}: The disk is full. Free some")
    assert not list(cache.folder.iterdir())

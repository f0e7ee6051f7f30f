"""A memory as it lies in a model's file."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat

from kdviewer.core.arrays import Arrays
from kdviewer.errors import InputError
from kdviewer.io.formats import located, relative
from kdviewer.lab.familiar.limits import Limits
from kdviewer.lab.familiar.memory import MOST_SKETCHED, Example, Memory
from kdviewer.lab.familiar.sketches import Sketches

CODES = "sketch.codes"
_ARRAYS = {f"sketch.{field.name}": field.name for field in fields(Sketches)}


def memory_arrays(memory: Memory) -> Arrays:
    return {stored: getattr(memory.sketches, name) for stored, name in _ARRAYS.items()}


class StoredMemory(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    limits: Limits
    most_strange: PositiveFloat
    folder: str | None  # Relative to the model's file
    examples: list[tuple[str, str, NonNegativeInt]]  # Name, digest and place of the class

    @classmethod
    def of(cls, memory: Memory, classes: Sequence[Any], holder: Path) -> Self:
        folder = relative(memory.folder, holder) if memory.folder else None
        return cls(
            limits=memory.limits,
            most_strange=memory.most_strange,
            folder=None if folder and Path(folder).is_absolute() else folder,  # On another drive
            examples=[(e.name, e.digest, classes.index(e.label)) for e in memory.examples],
        )

    def restored(self, arrays: Arrays, classes: Sequence[Any], holder: Path) -> Memory:
        sketches = Sketches(*(arrays[stored] for stored in _ARRAYS))
        count, width = sketches.codes.shape
        shapes = sketches.steps.shape, sketches.mean.shape, len(self.examples) or count
        if shapes != ((count,), (width,), count) or count > MOST_SKETCHED:
            raise InputError("its sketches of the training images do not fit together.")
        examples = tuple(Example(name, digest, classes[k]) for name, digest, k in self.examples)
        folder = None if self.folder is None else located(self.folder, holder)
        return Memory(self.limits, sketches, self.most_strange, examples, folder)
